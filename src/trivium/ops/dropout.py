"""Dropout. PyTorch draws a mask on one CPU core, which can take a fifth of a training step."""

from dataclasses import dataclass
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

_POOL_SIZE = 1 << 23


@dataclass(frozen=True)
class Dropout:
    """On a CPU, each mask is a stretch, at a random place, of one long mask drawn beforehand."""

    rate: float = 0.0

    def __call__(self, x: Tensor) -> Tensor:
        if not self.rate:
            return x
        if not x.is_cpu or 2 * x.numel() > _POOL_SIZE:
            return F.dropout(x, self.rate)
        start = int(torch.randint(_POOL_SIZE - x.numel(), ()))
        return x * _pool(self.rate, x.dtype)[start : start + x.numel()].view(x.shape)


NO_DROPOUT = Dropout()


@cache
def _pool(rate: float, dtype: torch.dtype) -> Tensor:
    scale = torch.tensor(1 / (1 - rate), dtype=dtype)
    # The share kept follows the scale as `dtype` rounds it, so that the mean is exactly 1.
    kept = torch.rand(_POOL_SIZE, generator=torch.Generator().manual_seed(0)) < 1 / float(scale)
    return kept * scale
