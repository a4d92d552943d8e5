"""A decoder's own kernels. Its tables hold float16, since reading them is the main cost."""

import numpy as np

from trivium.ops.int8 import narrow, simd
from trivium.ops.int8.compiling import inlined, kernel
from trivium.ops.int8.rows import Quantised, Unfinished, finish, quantise
from trivium.ops.int8.sharing import shared
from trivium.ops.int8.simd import LANES, LOG2_E, Vector, load, splat, store
from trivium.ops.int8.softmax import add_bias, exponentiate
from trivium.ops.interface import Heads, Lookup

_HALVES_IN_LINE = 32
_NEGLIGIBLE = np.float32(20)
"""Logits this far below the best add about 0.01% at most to the total of a vocabulary of 50,000."""


@kernel
def remember(product: Unfinished, first: int, width: int, table: np.ndarray, at: int) -> None:
    for row in range(len(product.sums)):
        narrow.store_halves(table, at + row, width, splat(0.0))  # the last head reads this far
        for k in range(0, width, LANES):
            simd.prefetch(product.sums, row + 2, first + k)
            narrow.store_halves(table, at + row, k, finish(product, row, first + k))


@kernel
def attend_to(
    board: np.ndarray, queries: Unfinished, table: np.ndarray, lookup: Lookup, heads: Heads,
    bias: np.ndarray, room: np.ndarray, out: Quantised,
) -> None:  # fmt: skip
    """`room` is (workers, 2 * heads, a vector more than the keys or a head's width)."""
    _attend_to(board, len(lookup.counts), queries, table, lookup, heads, bias, room, out)


@shared
def _attend_to(
    query: int, worker: int, queries: Unfinished, table: np.ndarray, lookup: Lookup, heads: Heads,
    bias: np.ndarray, room: np.ndarray, out: Quantised,
) -> None:  # fmt: skip
    """The result takes the place of the query, and is quantised from there."""
    n_heads, width, scale = heads
    by_head, scores, count = room[worker], room[worker][n_heads:], lookup.counts[query]
    for head in range(n_heads):
        for k in range(0, width, LANES):
            x = finish(queries, query, head * width + k) * (scale * LOG2_E)
            store(by_head, head, k, simd.first_lanes(x, width - k, 0.0))

    following = max(query - 1, 0) if worker else min(query + 1, len(lookup.counts) - 1)
    for j in range(0, count, 4):
        rows, upcoming = _four(lookup, query, j), _four(lookup, following, j)
        for head in range(n_heads):
            _prefetch(table, upcoming, head * width, width)
            a = b = c = d = splat(0.0)
            for k in range(0, width, LANES):
                x, keys = load(by_head, head, k), _load(table, rows, head * width + k)
                a, b, c, d = keys[0] * x + a, keys[1] * x + b, keys[2] * x + c, keys[3] * x + d
            scores[head, j], scores[head, j + 1] = simd.total(a), simd.total(b)
            scores[head, j + 2], scores[head, j + 3] = simd.total(c), simd.total(d)

    for head in range(n_heads):
        add_bias(scores, head, count, bias, head, count - 1)
    exponentiate(scores, n_heads, count)
    for head in range(n_heads):
        share = scores[head, -1]
        for j in range(0, count, LANES):
            store(scores, head, j, load(scores, head, j) * share)

    for j in range(0, count, 4):
        rows, upcoming = _four(lookup, query, j), _four(lookup, following, j)
        for head in range(n_heads):
            first = (n_heads + head) * width
            _prefetch(table, upcoming, first, width)
            wa, wb = scores[head, j], scores[head, j + 1]
            wc, wd = scores[head, j + 2], scores[head, j + 3]
            for k in range(0, width, LANES):
                a, b, c, d = _load(table, rows, first + k)
                sums = load(by_head, head, k) if j else splat(0.0)
                store(by_head, head, k, a * wa + (b * wb + (c * wc + (d * wd + sums))))

    for head in range(n_heads):
        for k in range(0, width, LANES):
            x = load(by_head, head, k)
            simd.store_first(queries.sums, query, head * width + k, x, width - k)
    quantise(queries.sums, query, out)


@inlined
def _four(lookup: Lookup, query: int, j: int) -> tuple[int, ...]:
    """A query's rows from the `j`th on. Past the end its last is repeated, and gets no weight."""
    rows, last = lookup.rows[query], lookup.counts[query] - 1
    return (
        rows[min(j, last)],
        rows[min(j + 1, last)],
        rows[min(j + 2, last)],
        rows[min(j + 3, last)],
    )


@inlined
def _load(table: np.ndarray, rows: tuple[int, ...], column: int) -> tuple[Vector, ...]:
    a, b = narrow.load_halves(table, rows[0], column), narrow.load_halves(table, rows[1], column)
    c, d = narrow.load_halves(table, rows[2], column), narrow.load_halves(table, rows[3], column)
    return a, b, c, d


@inlined
def _prefetch(table: np.ndarray, rows: tuple[int, ...], first: int, width: int) -> None:
    for k in range(first, first + width, _HALVES_IN_LINE):
        for row in rows:
            simd.prefetch(table, row, k)


@kernel
def best_tokens(board: np.ndarray, logits: Unfinished, scores: np.ndarray, ids: np.ndarray) -> None:
    """The top of each row's log-softmax."""
    _best_tokens(board, len(scores), logits, scores, ids)


@shared
def _best_tokens(
    row: int, worker: int, logits: Unfinished, scores: np.ndarray, ids: np.ndarray
) -> None:
    last, finished = scores.shape[1] - 1, logits.sums
    for rank in range(last + 1):
        scores[row, rank], ids[row, rank] = -np.inf, 0
    for k in range(0, logits.width, LANES):
        x = finish(logits, row, k)
        if k + LANES > logits.width:
            x = simd.first_lanes(x, logits.width - k, -1e30)
        store(finished, row, k, x)
        if simd.lanes_above(x, scores[row, last]):
            for token in range(k, min(k + LANES, logits.width)):
                _insert(scores, ids, row, finished[row, token], token)

    peak, sums = scores[row, 0], splat(0.0)
    for k in range(0, logits.width, LANES):
        simd.prefetch(finished, row - 1 if worker else row + 1, k)
        x = load(finished, row, k)
        if simd.lanes_above(x, peak - _NEGLIGIBLE):
            sums = sums + simd.exp2((x - peak) * LOG2_E)
    normaliser = peak + np.log(simd.total(sums))
    for rank in range(last + 1):
        scores[row, rank] -= normaliser


@inlined
def _insert(scores: np.ndarray, ids: np.ndarray, row: int, score: float, token: int) -> None:
    rank = scores.shape[1] - 1
    if score > scores[row, rank]:
        while rank and score > scores[row, rank - 1]:
            scores[row, rank], ids[row, rank] = scores[row, rank - 1], ids[row, rank - 1]
            rank -= 1
        scores[row, rank], ids[row, rank] = score, token
