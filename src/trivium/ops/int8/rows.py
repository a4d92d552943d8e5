"""The two ends of every fused kernel: finishing a row of a product, and quantising one."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from trivium.ops.int8 import narrow, simd
from trivium.ops.int8.compiling import inlined
from trivium.ops.int8.scratch import round_up
from trivium.ops.int8.sharing import shared
from trivium.ops.int8.short_sums import (
    MAX_INPUT_LEVEL,
    MAX_INPUT_NORM,
    ROUNDING_SLACK,
    SMALLEST_STEP,
)
from trivium.ops.int8.simd import LANES, Vector, load, load_within, splat, store
from trivium.ops.int8.tiles import BLOCK

_GROUP = 4
"""Rows that a worker takes at once."""


class Quantised(NamedTuple):
    """The input of a linear layer, with its own scale for each token."""

    codes: np.ndarray
    """(tokens, inputs) unsigned bytes"""
    levels: np.ndarray
    """(tokens, blocks) Pairs of 16-bit levels for short sums; otherwise it has no columns."""
    ranges: np.ndarray
    """(tokens, 2) The step between codes, and the value that a zero in the product stands for."""
    smoothing: np.ndarray
    """(2, inputs) The factor and the shift that the layer wants applied first."""


class Unfinished(NamedTuple):
    sums: np.ndarray
    """(tokens, outputs)"""
    ranges: np.ndarray
    columns: np.ndarray
    """(2, outputs and a spare block) The sum of each output's weights, and its bias."""
    width: int
    """Outputs before padding."""


def finishing_columns(totals: Tensor, bias: Tensor) -> Tensor:
    """An `Unfinished`'s `columns`."""
    columns = torch.zeros(2, round_up(len(bias), BLOCK) + BLOCK)
    columns[0, : len(totals)], columns[1, : len(bias)] = totals, bias
    return columns


@inlined
def finish(product: Unfinished, row: int, column: int) -> Vector:
    step, low = product.ranges[row, 0], product.ranges[row, 1]
    shift = load(product.columns, 0, column) * low + load(product.columns, 1, column)
    return load_within(product.sums, row, column) * step + shift


@inlined
def n_groups(matrix: np.ndarray) -> int:
    return -(-len(matrix) // _GROUP)


@inlined
def rows_of(group: int, matrix: np.ndarray) -> range:
    return range(group * _GROUP, min((group + 1) * _GROUP, len(matrix)))


@inlined
def quantise_all(board: np.ndarray, values: np.ndarray, out: Quantised) -> None:
    _quantise_group(board, n_groups(values), values, out)


@shared
def _quantise_group(group: int, worker: int, values: np.ndarray, out: Quantised) -> None:
    for row in rows_of(group, values):
        quantise(values, row, out)


@inlined
def quantise(values: np.ndarray, source_row: int, out: Quantised, offset: int = 0) -> None:
    """Quantise one row of `values`, which is overwritten. Its padding must be finite."""
    row = source_row + offset
    if out.levels.shape[1]:
        _quantise_by_lane(values, source_row, out, row)
        return
    lows, highs = splat(0.0), splat(0.0)
    for k in range(0, out.codes.shape[1], LANES):
        x = _smooth(values, source_row, k, out)
        lows, highs = simd.minimum(lows, x), simd.maximum(highs, x)
    low, high = simd.smallest(lows), simd.largest(highs)
    step = max((high - low) / 255, SMALLEST_STEP)
    out.ranges[row, 0], out.ranges[row, 1] = step, low
    for k in range(0, out.codes.shape[1], LANES):
        code = load(values, source_row, k) * (1 / step) + (0.5 - low / step)
        narrow.store_bytes(out.codes, row, k, code)


@inlined
def _quantise_by_lane(values: np.ndarray, source_row: int, out: Quantised, row: int) -> None:
    """Within the bounds of `short_sums`."""
    coarsest = splat(SMALLEST_STEP)
    for block in range(out.levels.shape[1]):
        peaks, squares = splat(0.0), splat(0.0)
        for k in range(0, BLOCK, LANES):
            x = _smooth(values, source_row, block * BLOCK + k, out)
            peaks, squares = simd.maximum(peaks, x * x), x * x + squares
        for_peak = simd.largest_in_lane(peaks) * (1 / 127**2)
        for_norm = simd.total_in_lane(squares) * (1 / (MAX_INPUT_NORM - ROUNDING_SLACK) ** 2)
        needed = simd.sqrt(simd.maximum(for_peak, for_norm))
        store(out.codes, row, block * BLOCK, needed)  # kept where its codes will go
        coarsest = simd.maximum(coarsest, needed)

    step = simd.largest(coarsest) / MAX_INPUT_LEVEL
    out.ranges[row, 0], out.ranges[row, 1] = step, 0.0
    for block in range(out.levels.shape[1]):
        level = simd.ceil(load(out.codes, row, block * BLOCK) * (1 / step))
        level = simd.minimum(simd.maximum(level, 1.0), float(MAX_INPUT_LEVEL))
        narrow.store_lanes(out.levels, row, block, level)
        factor = (1 / step) / level
        for k in range(0, BLOCK, LANES):
            at = block * BLOCK + k
            narrow.store_bytes(out.codes, row, at, load(values, source_row, at) * factor + 128.5)


@inlined
def _smooth(values: np.ndarray, row: int, column: int, out: Quantised) -> Vector:
    x = load(values, row, column) * load(out.smoothing, 0, column) + load(out.smoothing, 1, column)
    store(values, row, column, x)
    return x
