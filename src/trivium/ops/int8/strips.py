"""Copying a strip of a float matrix to where it can be quantised, whichever way it lies."""

from typing import NamedTuple, Self

import numpy as np
from torch import Tensor

from trivium.ops.int8 import scratch, simd
from trivium.ops.int8.compiling import inlined
from trivium.ops.int8.simd import LANES
from trivium.ops.int8.tiles import BLOCK

STRIP = 64
"""Rows of a product's left side, or columns of its right, that a thread takes at once."""


class Side(NamedTuple):
    values: np.ndarray
    inputs_down: bool
    """Whether the axis that the product sums over is the first."""

    @classmethod
    def of(cls, by_input: Tensor) -> Self:
        by_input = by_input.detach()
        if by_input.T.is_contiguous():
            return cls(by_input.T.numpy(), False)
        return cls(by_input.contiguous().numpy(), True)


class Room(NamedTuple):
    """One thread's buffers. A strip's rows have a spare vector, against cache set conflicts."""

    down: np.ndarray
    """(inputs, strip)"""
    across: np.ndarray
    """(strip, inputs)"""
    needed_steps: np.ndarray

    @classmethod
    def of(cls, depth: int, worker: int = 0) -> Self:
        return cls(
            scratch.matrix(f"down {worker}", depth, STRIP + LANES),
            scratch.matrix(f"across {worker}", STRIP, depth + LANES),
            scratch.matrix(f"steps {worker}", 2 * depth // BLOCK, LANES),
        )


@inlined
def gather(side: Side, first: int, room: Room, inputs_down: bool) -> None:
    """Fill `room.down`, or else `room.across`, with zeros for what lies outside the matrix."""
    if side.inputs_down:
        _copy(side.values, 0, first, room.down)
    else:
        _copy(side.values, first, 0, room.across)
    if side.inputs_down != inputs_down:
        source, target = (room.across, room.down) if inputs_down else (room.down, room.across)
        for k in range(0, len(room.down), LANES):
            for i in range(0, STRIP, LANES):
                row, column = (i, k) if inputs_down else (k, i)
                simd.transpose(source, row, column, target)


@inlined
def _copy(source: np.ndarray, row: int, column: int, target: np.ndarray) -> None:
    width = target.shape[1] - LANES
    ahead = 1 + 1024 // width
    for i in range(len(target)):
        is_real = row + i < len(source)
        for j in range(0, width, LANES):
            simd.prefetch(source, row + i + ahead, column + j)
            x = simd.load_within(source, row + i, column + j) if is_real else simd.splat(0.0)
            simd.store(target, i, j, x)
