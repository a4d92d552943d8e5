"""The two ends of every fused kernel: finishing a row of a product, and quantising one."""

from typing import NamedTuple

import numpy as np

from trivium.ops.int8 import simd
from trivium.ops.int8.compiling import inlined
from trivium.ops.int8.short_sums import MAX_INPUT_NORM, ROUNDING_SLACK
from trivium.ops.int8.simd import LANES, Vector, load, load_within, splat, store
from trivium.ops.int8.tiles import BLOCK

_SMALLEST_STEP = 1e-20


class Quantised(NamedTuple):
    """The input of a linear layer, with its own scale for each token."""

    codes: np.ndarray
    """(tokens, inputs) unsigned bytes"""
    ranges: np.ndarray
    """(tokens, 2) The step between codes, and the value that a zero in the product stands for."""
    smoothing: np.ndarray
    """(2, inputs) The factor and the shift that the layer wants applied first."""
    short_sums: bool


class Unfinished(NamedTuple):
    sums: np.ndarray
    """(tokens, outputs)"""
    ranges: np.ndarray
    columns: np.ndarray
    """(2, outputs) The sum of each output's weights, and its bias."""
    width: int
    """Outputs before padding."""


@inlined
def finish(product: Unfinished, row: int, column: int) -> Vector:
    step, low = product.ranges[row, 0], product.ranges[row, 1]
    shift = load_within(product.columns, 0, column) * low + load_within(product.columns, 1, column)
    return load_within(product.sums, row, column) * step + shift


@inlined
def quantise(values: np.ndarray, source_row: int, out: Quantised, row: int) -> None:
    """Quantise one row of `values`, which is overwritten. Its padding must be finite."""
    width = out.codes.shape[1]
    lows, highs = splat(0.0), splat(0.0)
    for k in range(0, width, LANES):
        x = load(values, source_row, k) * load(out.smoothing, 0, k) + load(out.smoothing, 1, k)
        store(values, source_row, k, x)
        lows, highs = simd.minimum(lows, x), simd.maximum(highs, x)
    low, high = simd.smallest(lows), simd.largest(highs)

    if out.short_sums:
        norm = _largest_lane_norm(values, source_row, width)
        step = max(max(high, -low) / 127, norm / (MAX_INPUT_NORM - ROUNDING_SLACK), _SMALLEST_STEP)
        low, zero_code = 0.0, 128.0
    else:
        step = max((high - low) / 255, _SMALLEST_STEP)
        zero_code = -low / step
    out.ranges[row, 0], out.ranges[row, 1] = step, low
    for k in range(0, width, LANES):
        code = load(values, source_row, k) * (1 / step) + (zero_code + 0.5)
        simd.store_bytes(out.codes, row, k, code)


@inlined
def _largest_lane_norm(values: np.ndarray, row: int, width: int) -> float:
    worst = splat(0.0)
    for block in range(0, width, BLOCK):
        squares = splat(0.0)
        for k in range(0, BLOCK, LANES):
            x = load(values, row, block + k)
            squares = x * x + squares
        squares = simd.sum_by_quarter(squares)
        worst = simd.maximum(worst, squares + simd.swap_pairs(squares))
    return np.sqrt(simd.largest(worst))
