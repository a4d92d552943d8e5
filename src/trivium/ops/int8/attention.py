"""Self-attention, with products of 16-bit integers: each instruction does two steps of a sum.

Queries, keys and values each have one scale for a sequence's head. The 32-bit sums cannot overflow:
the codes of queries and keys are bounded by the head's width, and weights add up to 2 ** 15.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from trivium.ops.int8 import narrow, scratch, simd
from trivium.ops.int8.compiling import inlined, kernel
from trivium.ops.int8.rows import Quantised, Unfinished, finish, quantise_all
from trivium.ops.int8.scratch import round_up
from trivium.ops.int8.sharing import shared
from trivium.ops.int8.short_sums import SMALLEST_STEP
from trivium.ops.int8.simd import LANES, LOG2_E, load, splat, store
from trivium.ops.int8.softmax import add_bias, exponentiate
from trivium.ops.interface import Heads

_ROWS = 6
"""Queries handled at once: their sums fill 12 registers."""
_MAX_CODE = 32_000.0
_store_woven = narrow.weaver(LANES)


class Workspace(NamedTuple):
    """Each array has a matrix for every worker. All but `floats` and `scores` hold pairs."""

    floats: np.ndarray
    queries: np.ndarray
    keys: np.ndarray
    keys_across: np.ndarray
    values: np.ndarray
    scores: np.ndarray
    weights: np.ndarray

    @classmethod
    @scratch.remembered
    def of(cls, heads: Heads, longest: int, n_workers: int) -> Self:
        n_keys, width = round_up(longest, LANES), round_up(heads.width, LANES)
        n_pairs = round_up(width // 2, LANES)
        shapes = (
            (n_keys + _ROWS, width),
            (n_keys + _ROWS, n_pairs),
            (n_keys, n_pairs),
            (n_pairs, n_keys + 16),  # + 16 avoids cache set conflicts
            (n_keys // 2, width),
            (_ROWS, n_keys + LANES),
            (_ROWS, n_keys // 2),
        )
        named = zip(cls._fields, shapes, strict=True)
        return cls(*(scratch.matrices(name, n_workers, *shape) for name, shape in named))


@kernel
def attend(
    board: np.ndarray, qkv: Unfinished, starts: np.ndarray, lengths: np.ndarray, heads: Heads,
    bias: np.ndarray, space: Workspace, out: Quantised,
) -> None:  # fmt: skip
    """The results take the place of the queries, and are quantised from there."""
    _attend(board, len(lengths) * heads.count, qkv, starts, lengths, heads, bias, space)
    quantise_all(board, qkv.sums, out)


@shared
def _attend(
    part: int, worker: int, qkv: Unfinished, starts: np.ndarray, lengths: np.ndarray, heads: Heads,
    bias: np.ndarray, space: Workspace,
) -> None:  # fmt: skip
    """One head of one sequence."""
    sequence, head = divmod(part, heads.count)
    start, length, width = starts[sequence], lengths[sequence], heads.width
    column, stride = head * width, heads.count * width
    floats, queries, keys = space.floats[worker], space.queries[worker], space.keys[worker]
    keys_across, values = space.keys_across[worker], space.values[worker]
    scores, weights = space.scores[worker], space.weights[worker]

    max_code = min(math.sqrt(2**31 / width) - 1, _MAX_CODE)
    query_step = _unpack(qkv, start, length, column, width, floats) / max_code
    _pair_along(floats, length, 1 / query_step, queries)
    key_step = _unpack(qkv, start, length, stride + column, width, floats) / max_code
    _pair_along(floats, length, 1 / key_step, keys)
    for j in range(0, length, LANES):
        for k in range(0, keys.shape[1], LANES):
            simd.transpose(keys, j, k, keys_across)
    value_step = _unpack(qkv, start, length, 2 * stride + column, width, floats) / _MAX_CODE
    _pair_down(floats, length, 1 / value_step, values)

    scale, upcoming = query_step * key_step * heads.scale * LOG2_E, -width if worker else width
    for first in range(0, length, _ROWS):
        n_rows = min(_ROWS, length - first)
        for j in range(0, length, LANES):
            _multiply(queries, first, keys_across, j, width, scale, scores)
        for i in range(n_rows):
            _prefetch(qkv.sums, start + first + i, column + upcoming, width, stride)
            add_bias(scores, i, length, bias, head, first + i)
        exponentiate(scores, n_rows, length)
        for i in range(n_rows):
            share = scores[i, -1] * np.float32(_MAX_CODE)
            for j in range(0, length, LANES):
                narrow.store_shorts(weights, i, j // 2, load(scores, i, j) * share)
        for k in range(0, width, LANES):
            _multiply(weights, 0, values, k, length, value_step / _MAX_CODE, floats)
            for i in range(n_rows):
                x = load(floats, i, k)
                simd.store_first(qkv.sums, start + first + i, column + k, x, width - k)


@inlined
def _unpack(
    qkv: Unfinished, start: int, length: int, column: int, width: int, floats: np.ndarray
) -> float:
    """Finish a head into `floats`, with zeros past its width, and give the largest magnitude."""
    squares = splat(SMALLEST_STEP)
    for i in range(length):
        for k in range(0, width, LANES):
            x = finish(qkv, start + i, column + k)
            if k + LANES > width:
                x = simd.first_lanes(x, width - k, 0.0)
            store(floats, i, k, x)
            squares = simd.maximum(squares, x * x)
    return math.sqrt(simd.largest(squares))


@inlined
def _prefetch(sums: np.ndarray, row: int, column: int, width: int, stride: int) -> None:
    """One token's query, key and value, for the head that this worker will do next."""
    for first in range(column, column + 3 * stride, stride):
        for k in range(first, first + width, 16):
            simd.prefetch(sums, row, k)


@inlined
def _pair_along(floats: np.ndarray, length: int, factor: float, pairs: np.ndarray) -> None:
    for i in range(length):
        for k in range(0, floats.shape[1], LANES):
            narrow.store_shorts(pairs, i, k // 2, load(floats, i, k) * factor)


@inlined
def _pair_down(floats: np.ndarray, length: int, factor: float, pairs: np.ndarray) -> None:
    for i in range(0, length, 2):
        below = min(i + 1, length - 1)  # past the end, it meets a weight of zero
        for k in range(0, floats.shape[1], LANES):
            a, b = load(floats, i, k) * factor, load(floats, below, k) * factor
            _store_woven(pairs, i // 2, k, simd.rint(a), simd.rint(b))


@inlined
def _multiply(
    left: np.ndarray, row: int, right: np.ndarray, column: int, depth: int, scale: float,
    out: np.ndarray,
) -> None:  # fmt: skip
    """Six rows of `left` times one vector of columns of `right`, into the first rows of `out`."""
    a = b = c = d = e = f = splat(0.0)
    for k in range(np.uint64((depth + 1) // 2)):
        x = load(right, k, column)
        a = narrow.add_pair_products(a, x, simd.load_one(left, row, k))
        b = narrow.add_pair_products(b, x, simd.load_one(left, row + 1, k))
        c = narrow.add_pair_products(c, x, simd.load_one(left, row + 2, k))
        d = narrow.add_pair_products(d, x, simd.load_one(left, row + 3, k))
        e = narrow.add_pair_products(e, x, simd.load_one(left, row + 4, k))
        f = narrow.add_pair_products(f, x, simd.load_one(left, row + 5, k))
    store(out, 0, column, narrow.as_floats(a) * scale)
    store(out, 1, column, narrow.as_floats(b) * scale)
    store(out, 2, column, narrow.as_floats(c) * scale)
    store(out, 3, column, narrow.as_floats(d) * scale)
    store(out, 4, column, narrow.as_floats(e) * scale)
    store(out, 5, column, narrow.as_floats(f) * scale)
