"""The layer after a ReLU whose outputs are nearly all zero, as T5's are.

Only the weights of the other inputs are read, and those inputs stay floats.
"""

from typing import NamedTuple, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from trivium.ops.int8 import narrow, scratch, simd
from trivium.ops.int8.compiling import inlined, kernel
from trivium.ops.int8.rows import Unfinished, finish, finishing_columns
from trivium.ops.int8.sharing import own_board, shared
from trivium.ops.int8.short_sums import SMALLEST_STEP
from trivium.ops.int8.simd import LANES, load, splat, store
from trivium.ops.int8.tiles import BLOCK
from trivium.ops.layers import Linear

MAX_DENSITY = 1 / 8
"""An estimate of where a tile becomes faster. At 5%, this takes half of its time on AVX2."""


class SparseLayer(NamedTuple):
    rows: np.ndarray
    """(inputs, outputs) signed bytes"""
    input_scales: np.ndarray
    output_scales: np.ndarray
    columns: np.ndarray
    n_outputs: int

    @classmethod
    def of(cls, layer: Linear, stored: dict[str, Tensor]) -> Self:
        arrays = (scratch.aligned(stored[name].numpy()) for name in cls._fields[:-1])
        return cls._make((*arrays, len(layer.weight)))

    def multiply(self, before_relu: Unfinished) -> Unfinished:
        board, (n_rows, width) = own_board(), before_relu.sums.shape
        out = scratch.matrix("sparse sums", n_rows, self.rows.shape[1])
        places = scratch.matrix("places", board.n_workers, width, np.int64)
        _multiply(board.cells, before_relu, self, places, out)
        return Unfinished(out, before_relu.ranges, self.columns, self.n_outputs)


def quantise_sparse(layer: Linear) -> dict[str, Tensor]:
    """With a scale for each input, and then one for each output."""
    n_outputs, n_inputs = layer.weight.shape
    rows = F.pad(layer.weight.detach().float().T, (0, -n_outputs % BLOCK, 0, -n_inputs % BLOCK))
    input_scales = rows.abs().amax(1, keepdim=True).clamp(min=SMALLEST_STEP)
    rows = rows / input_scales
    output_scales = (rows.abs().amax(0, keepdim=True) / 127).clamp(min=SMALLEST_STEP)
    bias = torch.zeros(n_outputs) if layer.bias is None else layer.bias.detach()
    return {
        "rows": (rows / output_scales).round().to(torch.int8).contiguous(),
        "input_scales": input_scales.view(1, -1),
        "output_scales": output_scales,
        "columns": finishing_columns(torch.zeros(n_outputs), bias),
    }


@kernel
def _multiply(
    board: np.ndarray, x: Unfinished, layer: SparseLayer, places: np.ndarray, out: np.ndarray
) -> None:
    _multiply_row(board, len(out), x, layer, places, out)


@shared
def _multiply_row(
    row: int, worker: int, x: Unfinished, layer: SparseLayer, places: np.ndarray, out: np.ndarray
) -> None:
    n_positive = _find_positive(x, row, layer, places[worker])
    x.ranges[row, 0], x.ranges[row, 1] = 1.0, 0.0
    for k in range(0, out.shape[1], 4 * LANES):
        a = b = c = d = splat(0.0)
        for i in range(n_positive):
            place = places[worker, i]
            value = simd.load_one(x.sums, row, place)
            a = narrow.load_bytes(layer.rows, place, k) * value + a
            b = narrow.load_bytes(layer.rows, place, k + LANES) * value + b
            c = narrow.load_bytes(layer.rows, place, k + 2 * LANES) * value + c
            d = narrow.load_bytes(layer.rows, place, k + 3 * LANES) * value + d
            simd.prefetch(layer.rows, place, k + 8 * LANES)
        for j, sums in enumerate((a, b, c, d)):
            store(out, row, k + j * LANES, sums * load(layer.output_scales, 0, k + j * LANES))


@inlined
def _find_positive(x: Unfinished, row: int, layer: SparseLayer, places: np.ndarray) -> int:
    """Finish and scale the row in place, list where it is positive, and count those places."""
    count = 0
    for first in range(0, x.sums.shape[1], 64):
        bits = 0
        for k in range(first, first + 64, LANES):
            values = finish(x, row, k)
            store(x.sums, row, k, values * load(layer.input_scales, 0, k))
            bits |= simd.lanes_above(values, 0.0) << (k - first)
            simd.prefetch(x.sums, row + 1, k)
        while bits:
            places[count] = place = first + simd.lowest_bit(bits)
            simd.prefetch(layer.rows, place, 0)
            simd.prefetch(layer.rows, place, 64)
            count, bits = count + 1, bits & (bits - 1)
    return count
