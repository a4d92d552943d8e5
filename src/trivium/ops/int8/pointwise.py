"""Kernels that work on one token at a time. `work` is a scratch row as wide as the data."""

import math
from typing import NamedTuple

import numpy as np

from trivium.ops.int8 import simd
from trivium.ops.int8.compiling import inlined, kernel
from trivium.ops.int8.rows import Quantised, Unfinished, finish, quantise
from trivium.ops.int8.simd import LANES, Vector, load, splat, store

LOG2_E = math.log2(math.e)

# A smooth activation is x * sigmoid(x * (a + b * x**2 + c * x**4)). For GELU that is a fit, within
# 3e-5; for the others it is their definition. All zeros stands for ReLU.
SIGMOID_ARGUMENTS = {
    "gelu": (1.59501577, 7.40112920e-2, -7.03033577e-4),
    "gelu_tanh": (2 * math.sqrt(2 / math.pi), 2 * math.sqrt(2 / math.pi) * 0.044715, 0.0),
    "silu": (1.0, 0.0, 0.0),
    "relu": (0.0, 0.0, 0.0),
}


class NormSettings(NamedTuple):
    affine: np.ndarray
    """(2, padded width) Gain and bias."""
    width: int
    eps: float
    rms: bool
    pre: bool


@kernel
def quantise_rows(values: np.ndarray, work: np.ndarray, out: Quantised) -> None:
    for row in range(len(values)):
        for k in range(0, values.shape[1], LANES):
            store(work, 0, k, load(values, row, k))
        quantise(work, 0, out, row)


@kernel
def activate(
    product: Unfinished, a: float, b: float, c: float, gate: int, work: np.ndarray, out: Quantised
) -> None:
    """`gate` is the column where the values to be gated start, or 0."""
    for row in range(len(product.sums)):
        for k in range(0, gate or product.width, LANES):
            x = finish(product, row, k)
            x = _smooth_activation(x, a, b, c) if a else simd.maximum(x, 0.0)
            store(work, 0, k, x * finish(product, row, gate + k) if gate else x)
        quantise(work, 0, out, row)


@inlined
def _smooth_activation(x: Vector, a: float, b: float, c: float) -> Vector:
    square = simd.minimum(x * x, 36.0)  # the fit turns round further out, where sigmoid is flat
    argument = x * ((square * (-LOG2_E * c) + -LOG2_E * b) * square + -LOG2_E * a)
    return x / (simd.exp2(simd.minimum(argument, 100.0)) + 1.0)


@kernel
def add_norm(
    product: Unfinished, residual: np.ndarray, norm: NormSettings, work: np.ndarray, out: Quantised
) -> None:
    """Update `residual` in place. An empty `product` adds nothing; an empty `out` stays empty."""
    for row in range(len(residual)):
        sums = splat(0.0)
        for k in range(0, norm.width, LANES):
            x = load(residual, row, k)
            if len(product.sums):
                x = x + finish(product, row, k)
            store(residual, row, k, x)
            sums = sums + x
        mean = 0.0 if norm.rms else simd.total(sums) / norm.width

        squares = splat(0.0)
        for k in range(0, norm.width, LANES):
            x = simd.first_lanes(load(residual, row, k) - mean, norm.width - k, 0.0)
            squares = x * x + squares
        scale = 1 / np.sqrt(simd.total(squares) / norm.width + norm.eps)

        for k in range(0, norm.width, LANES):
            x = (load(residual, row, k) - mean) * scale
            x = x * load(norm.affine, 0, k) + load(norm.affine, 1, k)
            store(work, 0, k, x)
            if not norm.pre:
                store(residual, row, k, x)
        if len(out.codes):
            quantise(work, 0, out, row)


@kernel
def remember(product: Unfinished, skip: int, table: np.ndarray, at: int) -> None:
    for row in range(len(product.sums)):
        for k in range(0, product.width - skip, LANES):
            simd.store_halves(table, at + row, k, finish(product, row, skip + k))


@kernel
def best_tokens(logits: Unfinished, work: np.ndarray, scores: np.ndarray, ids: np.ndarray) -> None:
    """The top of each row's log-softmax, without ever writing the rest."""
    last = scores.shape[1] - 1
    for row in range(len(scores)):
        for rank in range(last + 1):
            scores[row, rank], ids[row, rank] = -np.inf, 0
        for k in range(0, logits.width, LANES):
            x = simd.first_lanes(finish(logits, row, k), logits.width - k, -1e30)
            store(work, 0, k, x)
            if simd.largest(x) > scores[row, last]:
                for token in range(k, min(k + LANES, logits.width)):
                    _insert(scores, ids, row, work[0, token], token)

        peak, sums = scores[row, 0], splat(0.0)
        for k in range(0, logits.width, LANES):
            sums = sums + simd.exp2((load(work, 0, k) - peak) * LOG2_E)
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
