"""`Ops` for int8: it finds the buffers and the weights, and the kernels do the rest."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from trivium.ops.int8 import attention, pointwise, scratch
from trivium.ops.int8.products import Multiplier, Multiply
from trivium.ops.int8.rows import Quantised, Unfinished
from trivium.ops.int8.scratch import round_up
from trivium.ops.int8.simd import LANES
from trivium.ops.int8.tiles import BLOCK
from trivium.ops.interface import Activation, Candidates, Heads, Lookup
from trivium.ops.layers import Linear, Norm
from trivium.text.packing import Indices, Packing

_EMPTY = np.zeros((0, 0), np.float32)
_NO_PRODUCT = Unfinished(_EMPTY, _EMPTY, _EMPTY, 0)
_NO_INPUT = Quantised(
    np.zeros((0, 0), np.uint8), np.zeros((0, 0), np.int32), _EMPTY, _EMPTY, _EMPTY
)


class _Layer(NamedTuple):
    multiply: Multiply
    smoothing: np.ndarray
    columns: np.ndarray
    n_outputs: int


class Int8Ops:
    """Runs one network, given what `quantise_layer` made of each of its linear layers."""

    def __init__(
        self,
        network: nn.Module,
        quantised: Mapping[str, dict[str, Tensor]],
        multiplier: Multiplier,
    ) -> None:
        self._short_sums = multiplier.short_sums
        self.uses_torch_threads = multiplier.uses_torch_threads
        self._layers = {
            module: _bind(module, quantised[name], multiplier)
            for name, module in network.named_modules()
            if isinstance(module, Linear)
        }
        self._norms = {m: _norm_settings(m) for m in network.modules() if isinstance(m, Norm)}

    def enter(
        self, embedded: Tensor, norm: Norm | None, *, into: Linear
    ) -> tuple[np.ndarray, Quantised]:
        n_rows, width = embedded.shape
        residual = scratch.matrix("residual", n_rows, round_up(width, BLOCK))
        residual[:, :width], residual[:, width:] = embedded.numpy(), 0
        if norm is not None:
            return self.add_norm(_NO_PRODUCT, residual, norm, into=into)
        out = self._input(n_rows, into)
        pointwise.quantise_rows(residual, _work(width), out)
        return residual, out

    def linear(self, x: Quantised, layer: Linear) -> Unfinished:
        bound = self._layers[layer]
        sums = bound.multiply(x.codes, x.levels)
        return Unfinished(sums, x.ranges, bound.columns, bound.n_outputs)

    def activate(
        self, product: Unfinished, activation: Activation, *, gated: bool, into: Linear
    ) -> Quantised:
        out = self._input(len(product.sums), into)
        gate = product.width // 2 if gated else 0
        arguments = pointwise.SIGMOID_ARGUMENTS[activation]
        pointwise.activate(product, *arguments, gate, _work(product.width), out)
        return out

    def add_norm(
        self, product: Unfinished, residual: np.ndarray, norm: Norm, *, into: Linear
    ) -> tuple[np.ndarray, Quantised]:
        out = self._input(len(residual), into)
        pointwise.add_norm(product, residual, self._norms[norm], _work(residual.shape[1]), out)
        return residual, out

    def leave(self, product: Unfinished, residual: np.ndarray, norm: Norm) -> Tensor:
        settings = self._norms[norm]._replace(pre=False)
        pointwise.add_norm(product, residual, settings, _work(settings.width), _NO_INPUT)
        return torch.from_numpy(residual[:, : settings.width].copy())

    def attend(
        self, qkv: Unfinished, packing: Packing, heads: Heads, bias: Tensor | None, *, into: Linear
    ) -> Quantised:
        out = self._input(len(qkv.sums), into)
        space = attention.Workspace.of(heads, packing.longest)
        attention.attend(qkv, packing.lengths, _bias_array(bias), space, out)
        return out

    def keep_rows(
        self, residual: np.ndarray, x: Quantised, rows: Indices
    ) -> tuple[np.ndarray, Quantised]:
        def kept(matrix: np.ndarray) -> np.ndarray:
            matrix[: len(rows)] = matrix[rows]
            return matrix[: len(rows)]

        return kept(residual), Quantised(kept(x.codes), kept(x.levels), kept(x.ranges), *x[3:])

    def remember(
        self, product: Unfinished, *, skip: int, table: np.ndarray | None, at: int
    ) -> np.ndarray:
        """Tables hold float16, since decoding is limited by how fast they can be read."""
        end = at + len(product.sums)
        if table is None or end > len(table):
            grown = scratch.zeros(max(end, 4 * at), product.width - skip + LANES, np.uint16)
            if table is not None:
                grown[:at] = table[:at]
            table = grown
        pointwise.remember(product, skip, table, at)
        return table

    def attend_to(
        self,
        queries: Unfinished,
        table: np.ndarray,
        lookup: Lookup,
        heads: Heads,
        bias: Tensor | None,
        *,
        column: int,
        into: Linear,
    ) -> Quantised:
        out = self._input(len(queries.sums), into)
        space = attention.Workspace.of(heads, lookup.rows.shape[1])
        attention.attend_to(
            queries, table, column, lookup.rows, lookup.counts, _bias_array(bias), space, out
        )
        return out

    def best_tokens(self, logits: Unfinished, k: int) -> Candidates:
        shape = len(logits.sums), min(k, logits.width)
        scores, ids = np.empty(shape, np.float32), np.empty(shape, np.int64)
        pointwise.best_tokens(logits, _work(logits.width), scores, ids)
        return scores, ids

    def _input(self, n_rows: int, layer: Linear) -> Quantised:
        # One buffer serves all layers: kernels finish a row before they quantise it again.
        smoothing = self._layers[layer].smoothing
        codes = scratch.matrix("codes", n_rows, smoothing.shape[1], np.uint8)
        n_blocks = smoothing.shape[1] // BLOCK if self._short_sums else 0
        levels = scratch.matrix("levels", n_rows, n_blocks, np.int32)
        ranges, room = scratch.matrix("ranges", n_rows, 2), scratch.matrix("steps", n_blocks, LANES)
        return Quantised(codes, levels, ranges, smoothing, room)


def _bind(layer: Linear, stored: dict[str, Tensor], multiplier: Multiplier) -> _Layer:
    multiply = multiplier.bind(stored, stored["scales"])
    smoothing, columns = (
        scratch.aligned(stored[name].numpy()) for name in ("smoothing", "columns")
    )
    return _Layer(multiply, smoothing, columns, len(layer.weight))


def _norm_settings(norm: Norm) -> pointwise.NormSettings:
    width = len(norm.weight)
    affine = scratch.zeros(2, round_up(width, BLOCK))
    affine[0, :width] = norm.weight.detach().numpy()
    if norm.bias is not None:
        affine[1, :width] = norm.bias.detach().numpy()
    return pointwise.NormSettings(affine, width, norm.eps, norm.rms, norm.pre)


def _work(width: int) -> np.ndarray:
    return scratch.matrix("work", 1, round_up(width, BLOCK))


def _bias_array(bias: Tensor | None) -> np.ndarray:
    return _EMPTY if bias is None else bias.numpy()
