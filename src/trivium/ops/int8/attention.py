"""Attention kernels, in float32.

Vectors may run past the end of a head. What they read there is finite and never used, and what
they write is overwritten by the next head or multiplied by zero.
"""

from typing import NamedTuple, Self

import numpy as np

from trivium.ops.int8 import scratch, simd
from trivium.ops.int8.compiling import inlined, kernel
from trivium.ops.int8.pointwise import LOG2_E
from trivium.ops.int8.rows import Quantised, Unfinished, finish, quantise
from trivium.ops.int8.scratch import round_up
from trivium.ops.int8.simd import LANES, load, splat, store
from trivium.ops.int8.tiles import BLOCK
from trivium.ops.interface import Heads

_ROWS = 6
"""Queries handled at once: their sums fill 12 registers."""


class Workspace(NamedTuple):
    n_heads: int
    head_width: int
    scale: float
    queries: np.ndarray
    keys: np.ndarray
    keys_across: np.ndarray
    values: np.ndarray
    scores: np.ndarray
    attended: np.ndarray

    @classmethod
    def of(cls, heads: Heads, longest: int) -> Self:
        n_keys, width = round_up(longest, LANES), round_up(heads.width, LANES)
        n_queries = max(longest + _ROWS, heads.count)
        return cls(
            heads.count,
            heads.width,
            heads.scale * LOG2_E,
            scratch.matrix("queries", n_queries, width),
            scratch.matrix("keys", n_keys, width),
            scratch.matrix("keys across", width, n_keys + 16),  # + 16 avoids cache set conflicts
            scratch.matrix("values", n_keys, width),
            scratch.matrix("scores", max(_ROWS, heads.count), n_keys),
            scratch.matrix("attended", n_queries, round_up(heads.total_width, BLOCK) + LANES),
        )


@kernel
def attend(
    qkv: Unfinished, lengths: np.ndarray, bias: np.ndarray, space: Workspace, out: Quantised
) -> None:
    start = 0
    for length in lengths:
        for head in range(space.n_heads):
            _unpack_head(qkv, start, length, head, space)
            for first in range(0, length, _ROWS):
                for j in range(0, length, LANES):
                    _multiply(
                        space.queries, first, space.keys_across, j, space.head_width,
                        space.scores, 0, j,
                    )  # fmt: skip
                for i in range(min(_ROWS, length - first)):
                    _softmax(space.scores, i, length, bias, head, first + i)
                for k in range(0, space.head_width, LANES):
                    column = head * space.head_width + k
                    _multiply(
                        space.scores, 0, space.values, k, length, space.attended, first, column
                    )
        for i in range(length):
            quantise(space.attended, i, out, start + i)
        start += length


@inlined
def _unpack_head(qkv: Unfinished, start: int, length: int, head: int, space: Workspace) -> None:
    width = space.n_heads * space.head_width
    for i in range(length):
        for k in range(0, space.head_width, LANES):
            column = head * space.head_width + k
            store(space.queries, i, k, finish(qkv, start + i, column) * space.scale)
            store(space.keys, i, k, finish(qkv, start + i, width + column))
            store(space.values, i, k, finish(qkv, start + i, 2 * width + column))
    for j in range(0, length, LANES):
        for k in range(0, space.head_width, LANES):
            simd.transpose(space.keys, j, k, space.keys_across)


@inlined
def _multiply(
    left: np.ndarray, row: int, right: np.ndarray, column: int, depth: int,
    out: np.ndarray, out_row: int, out_column: int,
) -> None:  # fmt: skip
    """Six rows of `left` times one vector of columns of `right`."""
    a = b = c = d = e = f = splat(0.0)
    for k in range(np.uint64(depth)):
        x = load(right, k, column)
        a = x * simd.load_one(left, row, k) + a
        b = x * simd.load_one(left, row + 1, k) + b
        c = x * simd.load_one(left, row + 2, k) + c
        d = x * simd.load_one(left, row + 3, k) + d
        e = x * simd.load_one(left, row + 4, k) + e
        f = x * simd.load_one(left, row + 5, k) + f
    store(out, out_row, out_column, a)
    store(out, out_row + 1, out_column, b)
    store(out, out_row + 2, out_column, c)
    store(out, out_row + 3, out_column, d)
    store(out, out_row + 4, out_column, e)
    store(out, out_row + 5, out_column, f)


@inlined
def _softmax(
    scores: np.ndarray, row: int, length: int, bias: np.ndarray, head: int, position: int
) -> None:
    """In place, on base-2 scores. An empty `bias` adds nothing."""
    origin = bias.shape[1] // 2 - position
    peaks = splat(-1e30)
    for j in range(0, length, LANES):
        x = load(scores, row, j)
        if len(bias):
            x = simd.load_within(bias, head, origin + j) * LOG2_E + x
        x = simd.first_lanes(x, length - j, -1e30)
        store(scores, row, j, x)
        peaks = simd.maximum(peaks, x)
    peak, sums = simd.largest(peaks), splat(0.0)
    for j in range(0, length, LANES):
        # The floor keeps later products clear of subnormal numbers, which are very slow.
        x = simd.exp2(simd.maximum(load(scores, row, j) - peak, -60.0))
        store(scores, row, j, x)
        sums = sums + x
    share = 1 / simd.total(sums)
    for j in range(0, length, LANES):
        store(scores, row, j, load(scores, row, j) * share)


@kernel
def attend_to(
    queries: Unfinished, table: np.ndarray, column: int, rows: np.ndarray, counts: np.ndarray,
    bias: np.ndarray, space: Workspace, out: Quantised,
) -> None:  # fmt: skip
    width = space.n_heads * space.head_width
    for query in range(len(counts)):
        count = counts[query]
        for head in range(space.n_heads):
            for k in range(0, space.head_width, LANES):
                x = finish(queries, query, head * space.head_width + k) * space.scale
                store(space.queries, head, k, simd.first_lanes(x, space.head_width - k, 0.0))

        for j in range(count):
            row, upcoming = rows[query, j], rows[query, min(j + 3, count - 1)]
            for head in range(space.n_heads):
                sums = splat(0.0)
                for k in range(0, space.head_width, LANES):
                    at = column + head * space.head_width + k
                    sums = simd.load_halves(table, row, at) * load(space.queries, head, k) + sums
                    simd.prefetch(table, upcoming, at)
                    simd.prefetch(table, row, at + width)
                space.scores[head, j] = simd.total(sums)

        for head in range(space.n_heads):
            _softmax(space.scores, head, count, bias, head, count - 1)
            for k in range(0, space.head_width, LANES):
                at, sums = head * space.head_width + k, splat(0.0)
                for j in range(count):
                    value = simd.load_halves(table, rows[query, j], column + width + at)
                    sums = value * simd.load_one(space.scores, head, j) + sums
                store(space.attended, 0, at, sums)
        quantise(space.attended, 0, out, query)
