"""`Ops` for int8: it finds the buffers and the weights, and the kernels do the rest."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from trivium.ops.board import Board
from trivium.ops.int8 import attention, decoding, pointwise, scratch
from trivium.ops.int8.products import Multiplier, Multiply
from trivium.ops.int8.rows import Quantised, Unfinished
from trivium.ops.int8.scratch import round_up
from trivium.ops.int8.sharing import own_board
from trivium.ops.int8.simd import LANES
from trivium.ops.int8.sparse import SparseLayer
from trivium.ops.int8.tiles import BLOCK
from trivium.ops.interface import Activation, Candidates, Heads, Lookup
from trivium.ops.layers import Linear, Norm
from trivium.text.packing import Indices, Packing

_EMPTY = np.zeros((0, 0), np.float32)
_NO_INPUT = Quantised(np.zeros((0, 0), np.uint8), np.zeros((0, 0), np.int32), _EMPTY, _EMPTY)


class _Layer(NamedTuple):
    multiply: Multiply
    smoothing: np.ndarray
    columns: np.ndarray
    n_outputs: int


class Int8Ops:
    """Runs one network, given the quantised form of each of its linear layers."""

    max_pass_tokens = 640

    def __init__(
        self,
        network: nn.Module,
        quantised: Mapping[str, dict[str, Tensor]],
        multiplier: Multiplier,
    ) -> None:
        self._short_sums = multiplier.short_sums
        self.uses_torch_threads = multiplier.uses_torch_threads
        # Helpers would spin through a library's products, in the way of its own threads.
        self._board: Callable[[], Board] = Board if self.uses_torch_threads else own_board
        self._layers: dict[Linear, _Layer] = {}
        self._sparse: dict[Linear, SparseLayer] = {}
        for name, module in network.named_modules():
            if isinstance(module, Linear) and "rows" in quantised[name]:
                self._sparse[module] = SparseLayer.of(module, quantised[name])
            elif isinstance(module, Linear):
                self._layers[module] = _bind(module, quantised[name], multiplier)
        self._norms = {m: _norm_settings(m) for m in network.modules() if isinstance(m, Norm)}

    def enter(
        self, embedded: Tensor, norm: Norm | None, *, into: Linear
    ) -> tuple[np.ndarray, Quantised]:
        n_rows, width = embedded.shape
        residual = scratch.matrix("residual", n_rows, round_up(width, BLOCK))
        residual[:, :width], residual[:, width:] = embedded.numpy(), 0
        copy = scratch.matrix("sums", *residual.shape)
        copy[:] = residual
        if norm is not None:
            return self.add_norm(Unfinished(copy, _EMPTY, _EMPTY, 0), residual, norm, into=into)
        out = self._input(n_rows, into)
        pointwise.quantise_rows(self._board().cells, copy, out)
        return residual, out

    def linear(self, x: Quantised | Unfinished, layer: Linear) -> Unfinished:
        if isinstance(x, Unfinished):
            return self._sparse[layer].multiply(x)
        bound = self._layers[layer]
        sums = bound.multiply(x.codes, x.levels)
        return Unfinished(sums, x.ranges, bound.columns, bound.n_outputs)

    def activate(
        self, product: Unfinished, activation: Activation, *, gated: bool, into: Linear
    ) -> Quantised | Unfinished:
        if into in self._sparse:
            return product  # its own kernel applies the ReLU
        out = self._input(len(product.sums), into)
        gate = product.width // 2 if gated else 0
        arguments = pointwise.SIGMOID_ARGUMENTS[activation]
        pointwise.activate(self._board().cells, product, *arguments, gate, out)
        return out

    def add_norm(
        self, product: Unfinished, residual: np.ndarray, norm: Norm, *, into: Linear
    ) -> tuple[np.ndarray, Quantised]:
        out = self._input(len(residual), into)
        pointwise.add_norm(self._board().cells, product, residual, self._norms[norm], out)
        return residual, out

    def leave(self, product: Unfinished, residual: np.ndarray, norm: Norm) -> Tensor:
        settings = self._norms[norm]._replace(pre=False)
        pointwise.add_norm(self._board().cells, product, residual, settings, _NO_INPUT)
        return torch.from_numpy(residual[:, : settings.width].copy())

    def attend(
        self, qkv: Unfinished, packing: Packing, heads: Heads, bias: Tensor | None, *, into: Linear
    ) -> Quantised:
        out, board = self._input(len(qkv.sums), into), self._board()
        space = attention.Workspace.of(heads, packing.longest, board.n_workers)
        attention.attend(
            board.cells, qkv, packing.starts, packing.lengths, heads, _bias_array(bias), space, out
        )
        return out

    def keep_rows(
        self, residual: np.ndarray, x: Quantised, rows: Indices
    ) -> tuple[np.ndarray, Quantised]:
        def kept(matrix: np.ndarray) -> np.ndarray:
            matrix[: len(rows)] = matrix[rows]
            return matrix[: len(rows)]

        return kept(residual), Quantised(kept(x.codes), kept(x.levels), kept(x.ranges), *x[3:])

    def remember(
        self, product: Unfinished, columns: range, table: np.ndarray | None, *, at: int, room: int
    ) -> np.ndarray:
        if table is None or at + len(product.sums) > len(table):
            grown = scratch.empty(room, len(columns) + 32, np.uint16)  # a line to spare
            if table is not None:
                grown[:at] = table[:at]
            table = grown
        decoding.remember(product, columns.start, len(columns), table, at)
        return table

    def attend_to(
        self,
        queries: Unfinished,
        table: np.ndarray,
        lookup: Lookup,
        heads: Heads,
        bias: Tensor | None,
        *,
        into: Linear,
    ) -> Quantised:
        out, board = self._input(len(queries.sums), into), self._board()
        width = round_up(max(lookup.rows.shape[1], heads.width), LANES) + LANES
        room = scratch.matrices("scores", board.n_workers, 2 * heads.count, width)
        decoding.attend_to(board.cells, queries, table, lookup, heads, _bias_array(bias), room, out)
        return out

    def best_tokens(self, logits: Unfinished, k: int) -> Candidates:
        shape = len(logits.sums), min(k, logits.width)
        scores, ids = np.empty(shape, np.float32), np.empty(shape, np.int64)
        decoding.best_tokens(self._board().cells, logits, scores, ids)
        return scores, ids

    def _input(self, n_rows: int, layer: Linear) -> Quantised:
        # One buffer serves all layers: kernels finish a row before they quantise it again.
        smoothing = self._layers[layer].smoothing
        return Quantised(*_input_rows(n_rows, smoothing.shape[1], self._short_sums), smoothing)


@scratch.remembered
def _input_rows(
    n_rows: int, width: int, short_sums: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return (
        scratch.matrix("codes", n_rows, width, np.uint8),
        scratch.matrix("levels", n_rows, width // BLOCK * short_sums, np.int32),
        scratch.matrix("ranges", n_rows, 2),
    )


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


def _bias_array(bias: Tensor | None) -> np.ndarray:
    return _EMPTY if bias is None else bias.numpy()
