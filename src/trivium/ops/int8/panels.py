"""Quantising the weights of a product within the bounds of short sums, in the tile's layout."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from torch import Tensor

from trivium.ops.int8 import narrow, scratch, simd
from trivium.ops.int8.compiling import inlined, kernel
from trivium.ops.int8.short_sums import (
    MAX_INPUT_LEVEL,
    MAX_WEIGHT,
    MAX_WEIGHT_LEVEL,
    MAX_WEIGHT_NORM,
    ROUNDING_SLACK,
    SMALLEST_STEP,
)
from trivium.ops.int8.simd import LANES, Vector, load, splat, store
from trivium.ops.int8.strips import STRIP, Room, Side, gather
from trivium.ops.int8.tiles import BLOCK, SHORT_TILE

_WIDTH = SHORT_TILE.n_outputs
_store_woven = narrow.weaver(_WIDTH)


class Panels(NamedTuple):
    codes: np.ndarray
    """(panels, inputs * outputs in a panel) signed bytes"""
    blocks: np.ndarray
    """(panels, blocks * 2 * outputs in a panel) Pairs of 16-bit seeds, then pairs of levels."""
    scales: np.ndarray
    """(1, outputs)"""

    @classmethod
    def empty(cls, depth: int, n_outputs: int, matrix: Callable[..., np.ndarray]) -> Self:
        width = scratch.round_up(n_outputs, STRIP)
        return cls(
            matrix("panels", width // _WIDTH, depth * _WIDTH, np.int8),
            matrix("blocks", width // _WIDTH, 2 * depth // BLOCK * _WIDTH, np.int32),
            matrix("scales", 1, width),
        )

    @classmethod
    def of(cls, weight: Tensor) -> Self:
        """From (outputs, inputs), in buffers of their own."""
        depth = scratch.round_up(weight.shape[1], BLOCK)
        panels = cls.empty(depth, len(weight), lambda _, *shape: scratch.zeros(*shape))
        _quantise_all(Side.of(weight.T), Room.of(depth), panels)
        return panels


@kernel
def _quantise_all(side: Side, room: Room, out: Panels) -> None:
    for first in range(0, out.scales.shape[1], STRIP):
        gather(side, first, room, True)
        quantise_panels(room, out, first)


@inlined
def quantise_panels(room: Room, out: Panels, first: int) -> None:
    """The strip in `room.down`, which holds the outputs from `first` on."""
    n_blocks, needed = len(room.down) // BLOCK, room.needed_steps
    top = float(min(2**15 // (MAX_INPUT_LEVEL * n_blocks), MAX_WEIGHT_LEVEL))  # totals have 32 bits
    for column in range(0, STRIP, LANES):
        coarsest = splat(SMALLEST_STEP)
        for lane in range(2 * n_blocks):
            step = _needed_step(room.down, lane // 2 * BLOCK + lane % 2 * 2, column)
            store(needed, lane, 0, step)
            coarsest = simd.maximum(coarsest, step)
        store(out.scales, 0, first + column, coarsest * (1 / top))

        panel, per_step = (first + column) // _WIDTH, top / coarsest
        for block in range(n_blocks):
            low = _level(load(needed, 2 * block, 0) * per_step, top)
            high = _level(load(needed, 2 * block + 1, 0) * per_step, top)
            _store_woven(out.blocks, panel, (2 * block + 1) * _WIDTH, low, high)
            _round_block(room.down, block, column, per_step / low, per_step / high, out, panel)


@inlined
def _needed_step(values: np.ndarray, first: int, column: int) -> Vector:
    peaks, squares = splat(0.0), splat(0.0)
    for k in range(first, first + BLOCK, 4):
        a, b = load(values, k, column), load(values, k + 1, column)
        a, b = a * a, b * b
        peaks, squares = simd.maximum(peaks, simd.maximum(a, b)), squares + (a + b)
    for_norm = squares * (1 / (MAX_WEIGHT_NORM - ROUNDING_SLACK) ** 2)
    return simd.sqrt(simd.maximum(peaks * (1 / MAX_WEIGHT**2), for_norm))


@inlined
def _level(needed: Vector, top: float) -> Vector:
    return simd.minimum(simd.maximum(simd.ceil(needed), 1.0), top)


@inlined
def _round_block(
    values: np.ndarray, block: int, column: int, low: Vector, high: Vector, out: Panels, panel: int
) -> None:
    """`low` and `high` are the factors of the two lanes."""
    low_sum, high_sum = splat(0.0), splat(0.0)
    for k in range(block * BLOCK, (block + 1) * BLOCK, 4):
        a = simd.rint(load(values, k, column) * low)
        b = simd.rint(load(values, k + 1, column) * low)
        c = simd.rint(load(values, k + 2, column) * high)
        d = simd.rint(load(values, k + 3, column) * high)
        low_sum, high_sum = low_sum + (a + b), high_sum + (c + d)
        _store_woven(out.codes, panel, k * _WIDTH, a, b, c, d)
    _store_woven(out.blocks, panel, 2 * block * _WIDTH, low_sum * -128.0, high_sum * -128.0)
