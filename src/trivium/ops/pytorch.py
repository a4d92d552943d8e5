"""The operations in plain PyTorch: the reference, and the path for training, GPUs and any CPU."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from trivium.ops import cpu
from trivium.ops.dropout import NO_DROPOUT, Dropout
from trivium.ops.int8_training import Int8Linear, int8_product, suits_int8
from trivium.ops.interface import Activation, Candidates, Heads, Lookup
from trivium.ops.layers import Linear, Norm
from trivium.text.packing import Indices, Packing

_SHORT_SEQUENCE = 96
ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "gelu": F.gelu,
    "gelu_tanh": partial(F.gelu, approximate="tanh"),
    "relu": F.relu,
    "silu": F.silu,
}


@dataclass
class TorchOps:
    """Products run in `dtype`, or the large ones with `int8` through that.

    The residual stream and the norms are always float32.
    """

    dtype: torch.dtype = torch.float32
    dropout: Dropout = NO_DROPOUT
    attention_dropout: Dropout = NO_DROPOUT
    int8: bool = False
    uses_torch_threads = True
    max_pass_tokens = 1 << 20

    def enter(self, embedded: Tensor, norm: Norm | None, *, into: Linear) -> tuple[Tensor, Tensor]:
        if norm is not None and norm.pre:
            return _branch(self.dropout(embedded), norm)
        x = self.dropout(embedded if norm is None else _branch(embedded, norm)[1])
        return x, x

    def linear(self, x: Tensor, layer: Linear) -> Tensor:
        return self.affine(x, layer.weight, layer.bias)

    def affine(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        if self.int8 and suits_int8(len(x), x.shape[1], len(weight)):
            return Int8Linear.apply(x, weight, bias)
        bias = None if bias is None else bias.to(self.dtype)
        x, weight = x.to(self.dtype), weight.to(self.dtype)
        is_cpu_inference = x.is_cpu and not torch.is_grad_enabled()
        if self.dtype == torch.float32 and is_cpu_inference and cpu.prefers_onednn_floats():
            return F.linear(x.to_mkldnn(), weight, bias).to_dense()
        return F.linear(x, weight, bias)

    def multiply(self, left: Tensor, right: Tensor) -> Tensor:
        """`left @ right`, with no gradient."""
        if self.int8 and suits_int8(len(left), len(right), right.shape[1]):
            return int8_product(left, right)
        return left.to(self.dtype) @ right.to(self.dtype)

    def activate(
        self, product: Tensor, activation: Activation, *, gated: bool, into: Linear
    ) -> Tensor:
        if gated:
            gate, value = product.chunk(2, dim=-1)
            return ACTIVATIONS[activation](gate) * value
        return ACTIVATIONS[activation](product)

    def add_norm(
        self, product: Tensor, residual: Tensor, norm: Norm, *, into: Linear | None
    ) -> tuple[Tensor, Tensor]:
        return _branch(residual + self.dropout(product), norm)

    def leave(self, product: Tensor, residual: Tensor, norm: Norm) -> Tensor:
        return self.add_norm(product, residual, norm, into=None)[1]

    def attend(
        self, qkv: Tensor, packing: Packing, heads: Heads, bias: Tensor | None, *, into: Linear
    ) -> Tensor:
        query, key, value = _by_head(qkv, packing, heads)
        attended = self._attention(query, key, value, packing.mask[:, None], bias, heads)
        return unpadded(attended, packing)

    def attend_behind(
        self, qkv: Tensor, packing: Packing, heads: Heads, bias: Tensor | None
    ) -> Tensor:
        """For training a decoder: each token sees itself and those before it."""
        query, key, value = _by_head(qkv, packing, heads)
        visible = np.tri(packing.longest, dtype=bool)[None]
        return unpadded(self._attention(query, key, value, visible, bias, heads), packing)

    def attend_across(
        self, queries: Tensor, packing: Packing, memory: Tensor, source: Packing, heads: Heads
    ) -> Tensor:
        """For training a decoder: each token sees the keys and values of its whole source."""
        [query], (key, value) = _by_head(queries, packing, heads), _by_head(memory, source, heads)
        attended = self._attention(query, key, value, source.mask[:, None], None, heads)
        return unpadded(attended, packing)

    def keep_rows(self, residual: Tensor, x: Tensor, rows: Indices) -> tuple[Tensor, Tensor]:
        return take_rows(residual, rows), take_rows(x, rows)

    def remember(
        self, product: Tensor, columns: range, table: Tensor | None, *, at: int, room: int
    ) -> Tensor:
        new, end = product[:, columns.start : columns.stop], at + len(product)
        if table is None:
            return new
        if end > len(table):  # not to `room` at once, since unused rows take a GPU's memory too
            table = torch.cat([table[:at], table.new_empty(end, table.shape[1])])
        table[at:end] = new
        return table

    def attend_to(
        self,
        queries: Tensor,
        table: Tensor,
        lookup: Lookup,
        heads: Heads,
        bias: Tensor | None,
        *,
        into: Linear,
    ) -> Tensor:
        query = queries[:, : heads.total_width].unflatten(-1, (heads.count, 1, heads.width))
        found = take_rows(table, lookup.rows)
        key, value = found.unflatten(-1, (2, heads.count, heads.width)).permute(2, 0, 3, 1, 4)
        real = np.arange(lookup.rows.shape[1]) < lookup.counts[:, None]
        return self._attention(query, key, value, real[:, None], bias, heads)[:, 0]

    def best_tokens(self, logits: Tensor, k: int) -> Candidates:
        best = logits.float().log_softmax(-1).topk(min(k, logits.shape[-1]))
        return best.values.cpu().numpy(), best.indices.cpu().numpy()

    def _attention(
        self, query: Tensor, key: Tensor, value: Tensor, visible: np.ndarray,
        bias: Tensor | None, heads: Heads,
    ) -> Tensor:  # fmt: skip
        """(batch, heads, tokens, width) each -> (batch, queries, heads * width).

        `visible` broadcasts to (batch, queries, keys).
        """
        mask = torch.from_numpy(visible).to(query.device)[:, None]
        if bias is not None:
            keys = torch.arange(key.shape[2], device=bias.device)
            offsets = keys - keys[-query.shape[2] :, None] + bias.shape[1] // 2
            mask = torch.where(mask, bias[:, offsets].to(query.dtype), -torch.inf)
        rate = self.attention_dropout.rate
        # The fused CPU kernel has no dropout, and its backward pass is slow on short sequences.
        if query.is_cpu and (rate or (query.requires_grad and key.shape[2] <= _SHORT_SEQUENCE)):
            scores = (query * heads.scale) @ key.mT
            scores = scores.where(mask, -torch.inf) if bias is None else scores + mask
            attended = self.attention_dropout(scores.softmax(-1)) @ value
        else:
            attended = F.scaled_dot_product_attention(
                query, key, value, mask, dropout_p=rate, scale=heads.scale
            )
        return attended.transpose(1, 2).flatten(2)


def take_rows(matrix: Tensor, rows: Indices) -> Tensor:
    """`matrix[rows]`, by the fastest of PyTorch's ways to do it."""
    index = torch.from_numpy(rows.ravel()).to(matrix.device)
    return matrix.index_select(0, index).unflatten(0, rows.shape)


def _branch(x: Tensor, norm: Norm) -> tuple[Tensor, Tensor]:
    if norm.rms:
        normed = F.rms_norm(x, x.shape[-1:], norm.weight, norm.eps)
    else:
        normed = F.layer_norm(x, x.shape[-1:], norm.weight, norm.bias, norm.eps)
    return x if norm.pre else normed, normed


def _by_head(packed: Tensor, packing: Packing, heads: Heads) -> list[Tensor]:
    """The queries, keys or values that lie side by side, each (batch, heads, tokens, width)."""
    parts = take_rows(packed, packing.rows).unflatten(-1, (-1, heads.count, heads.width))
    return [part.transpose(1, 2) for part in parts.unbind(2)]


def unpadded(padded: Tensor, packing: Packing) -> Tensor:
    """(sequences, longest, width) -> (tokens, width)"""
    return take_rows(padded.flatten(0, 1), np.flatnonzero(packing.mask))
