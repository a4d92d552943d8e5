"""The softmax of rows of attention scores, which are in base 2."""

import numpy as np

from trivium.ops.int8 import simd
from trivium.ops.int8.compiling import inlined
from trivium.ops.int8.simd import LANES, LOG2_E, load, splat, store


@inlined
def add_bias(
    scores: np.ndarray, row: int, length: int, bias: np.ndarray, head: int, position: int
) -> None:
    """For the query at `position`. An empty `bias` adds nothing."""
    origin = bias.shape[1] // 2 - position
    for j in range(0, length if len(bias) else 0, LANES):
        x = simd.load_within(bias, head, origin + j)
        store(scores, row, j, x * LOG2_E + load(scores, row, j))


@inlined
def exponentiate(scores: np.ndarray, n_rows: int, length: int) -> None:
    """In place. The last column, which must be spare, gets what each row is to be multiplied by.

    Each step is done for all rows before the next, so that their waits overlap.
    """
    last, spare = (length - 1) // LANES * LANES, scores.shape[1] - 1
    for row in range(n_rows):
        peaks = simd.first_lanes(load(scores, row, last), length - last, -1e30)
        store(scores, row, last, peaks)
        for j in range(0, last, LANES):
            peaks = simd.maximum(peaks, load(scores, row, j))
        scores[row, spare] = simd.largest(peaks)
    for row in range(n_rows):
        peak, sums = scores[row, spare], splat(0.0)
        for j in range(0, length, LANES):
            x = simd.exp2(load(scores, row, j) - peak)
            store(scores, row, j, x)
            sums = sums + x
        scores[row, spare] = np.float32(1) / simd.total(sums)
