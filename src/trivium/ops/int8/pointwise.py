"""Kernels that work on one token at a time. They overwrite the product that they finish."""

import math
from typing import NamedTuple

import numpy as np

from trivium.ops.int8 import simd
from trivium.ops.int8.compiling import inlined, kernel
from trivium.ops.int8.rows import (
    Quantised,
    Unfinished,
    finish,
    n_groups,
    quantise,
    quantise_all,
    rows_of,
)
from trivium.ops.int8.sharing import shared
from trivium.ops.int8.simd import LANES, LOG2_E, Vector, load, splat, store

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
def quantise_rows(board: np.ndarray, values: np.ndarray, out: Quantised) -> None:
    quantise_all(board, values, out)


@kernel
def activate(
    board: np.ndarray, product: Unfinished, a: float, b: float, c: float, gate: int, out: Quantised
) -> None:
    """`gate` is the column where the values to be gated start, or 0."""
    _activate(board, n_groups(product.sums), product, a, b, c, gate, out)


@shared
def _activate(
    group: int, worker: int, product: Unfinished, a: float, b: float, c: float, gate: int,
    out: Quantised,
) -> None:  # fmt: skip
    values, width = product.sums, gate or product.width
    for row in rows_of(group, values):
        # One long loop would wait on its own chain of steps; short ones overlap their turns.
        for k in range(0, width, LANES):
            x = finish(product, row, k)
            simd.store_first(values, row, k, x if a else simd.maximum(x, 0.0), width - k)
        for k in range(0, width if a else 0, LANES):
            simd.prefetch(values, row + 1, k)
            x = _smooth_activation(load(values, row, k), a, b, c)
            simd.store_first(values, row, k, x, width - k)
        for k in range(0, gate, LANES):
            store(values, row, k, load(values, row, k) * finish(product, row, gate + k))
        quantise(values, row, out)


@inlined
def _smooth_activation(x: Vector, a: float, b: float, c: float) -> Vector:
    square = simd.minimum(x * x, 36.0)  # the fit turns round further out, where sigmoid is flat
    argument = x * ((square * (-LOG2_E * c) + -LOG2_E * b) * square + -LOG2_E * a)
    return x / (simd.exp2(simd.minimum(argument, 100.0)) + 1.0)


@kernel
def add_norm(
    board: np.ndarray, product: Unfinished, residual: np.ndarray, norm: NormSettings, out: Quantised
) -> None:
    """Update `residual` in place. A `product` of no width adds nothing; `out` may be empty."""
    _add_norm(board, n_groups(residual), product, residual, norm, out)


@shared
def _add_norm(
    group: int, worker: int, product: Unfinished, residual: np.ndarray, norm: NormSettings,
    out: Quantised,
) -> None:  # fmt: skip
    for row in rows_of(group, residual):
        sums = splat(0.0)
        for k in range(0, norm.width, LANES):
            x = load(residual, row, k)
            if product.width:
                x = x + finish(product, row, k)
            store(residual, row, k, x)
            sums = sums + x
        mean = 0.0 if norm.rms else simd.total(sums) / norm.width

        squares = splat(0.0)
        for k in range(0, norm.width, LANES):
            simd.prefetch(product.sums, row + 1, k)
            x = load(residual, row, k) - mean
            if k + LANES > norm.width:
                x = simd.first_lanes(x, norm.width - k, 0.0)
            squares = x * x + squares
        scale = 1 / np.sqrt(simd.total(squares) / norm.width + norm.eps)

        for k in range(0, norm.width, LANES):
            simd.prefetch(residual, row + 1, k)
            x = (load(residual, row, k) - mean) * scale
            x = x * load(norm.affine, 0, k) + load(norm.affine, 1, k)
            store(product.sums, row, k, x)
            if not norm.pre:
                store(residual, row, k, x)
        if len(out.codes):
            quantise(product.sums, row, out)
