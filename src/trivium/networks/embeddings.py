"""Lookup tables for tokens and for positions."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from trivium.ops.pytorch import take_rows
from trivium.text.packing import Indices


class Embedding(nn.Module):
    def __init__(self, n_rows: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(n_rows, width))

    def forward(self, ids: Indices) -> Tensor:
        return take_rows(self.weight, ids)


class RelativeBias(nn.Module):
    """T5's attention bias, learnt for buckets of distance (Raffel et al. 2020, section 2.1)."""

    def __init__(self, n_buckets: int, n_heads: int, max_distance: int, *, causal: bool) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(n_buckets, n_heads))
        self.max_distance = max_distance
        self.causal = causal

    def forward(self, reach: int) -> Tensor:
        """(heads, 2 * reach + 1), for keys from `reach` before the query to `reach` after it."""
        offsets = torch.arange(-reach, reach + 1)
        n_buckets = len(self.weight) if self.causal else len(self.weight) // 2
        distance = (-offsets).clamp(min=0) if self.causal else offsets.abs()
        n_exact = n_buckets // 2
        growth = torch.log(distance / n_exact) / math.log(self.max_distance / n_exact)
        far = (n_exact + (growth * (n_buckets - n_exact)).long()).clamp(max=n_buckets - 1)
        buckets = torch.where(distance < n_exact, distance, far)
        if not self.causal:
            buckets += n_buckets * (offsets > 0)
        return take_rows(self.weight, buckets.numpy()).T.contiguous()


def sinusoids(n_positions: int, width: int) -> np.ndarray:
    """(positions, width) Marian's layout: all the sines, then all the cosines."""
    angles = np.arange(n_positions)[:, None] / 10_000 ** (np.arange(0, width, 2) / width)
    return np.hstack([np.sin(angles), np.cos(angles[:, : width // 2])]).astype(np.float32)
