"""Trivium's own product: tiles in the order that suits the caches, shared with idle streams."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import carray
from numba.extending import overload

from trivium.ops.board import CLOSED, Helper
from trivium.ops.int8 import sharing
from trivium.ops.int8.compiling import inlined, kernel
from trivium.ops.int8.tiles import SHORT_TILE, Tile

TILES = {
    "avx512-vnni": Tile(n_rows=6, n_registers=4, lanes=16),
    "avx-vnni": Tile(n_rows=6, n_registers=2, lanes=8),
    "avx2": SHORT_TILE,
}
_CODES_IN_CACHE = 400_000
"""Bytes of input rows that stay in the second-level cache while the panels pass."""

# A board's cells: parts unclaimed, parts done by helpers, the last part that a helper took, and
# then the address and shape of each array. What is polled has a cache line to itself.
_UNCLAIMED, _HELPED, _LAST, _ARRAYS = 8, 16, 17, 24


def product_kernels(name: str) -> tuple[Callable[..., None], Helper]:
    """`product(board, codes, levels, panels, blocks, scales, out)`, and its helper.

    The owner takes parts from the front and helpers from the back, so each reads weights in order.
    """
    which = list(TILES).index(name)  # a plain constant, which Numba can cache by

    def product(
        board: Any, codes: Any, levels: Any, panels: Any, blocks: Any, scales: Any, out: Any
    ) -> None:
        _post(board, 0, codes), _post(board, 1, levels), _post(board, 2, panels)
        _post(board, 3, blocks), _post(board, 4, scales), _post(board, 5, out)
        n_parts = _n_passes(codes) * len(panels)
        board[0, _HELPED], board[0, _LAST] = 0, n_parts
        sharing.add(board, _UNCLAIMED, n_parts)
        part = n_spins = 0
        while sharing.claim(board, _UNCLAIMED):
            _multiply_part(which, part, 1, codes, levels, panels, blocks, scales, out)
            part += 1
        while part + sharing.peek(board, _HELPED) < n_parts:
            sharing.wait(n_spins := n_spins + 1)

    def helper(board: Any, alarm: Any) -> None:
        n_spins = 0
        while not sharing.peek(board, CLOSED) and not sharing.peek(alarm, 0):
            if not sharing.claim(board, _UNCLAIMED):
                sharing.wait(n_spins := n_spins + 1)
                continue
            # The owner cannot post again until this part is done, so the arrays are those claimed.
            codes = carray(_data(board, 0), _shape(board, 0), np.uint8)
            levels = carray(_data(board, 1), _shape(board, 1), np.int32)
            panels = carray(_data(board, 2), _shape(board, 2), np.int8)
            blocks = carray(_data(board, 3), _shape(board, 3), np.int32)
            scales = carray(_data(board, 4), _shape(board, 4), np.float32)
            out = carray(_data(board, 5), _shape(board, 5), np.float32)
            part = sharing.add(board, _LAST, -1) - 1
            _multiply_part(which, part, -1, codes, levels, panels, blocks, scales, out)
            sharing.add(board, _HELPED, 1)

    return kernel(product), kernel(helper, makes_views=True)


@inlined
def _post(board: np.ndarray, slot: int, matrix: np.ndarray) -> None:
    at = _ARRAYS + 3 * slot
    board[0, at] = matrix.ctypes.data
    board[0, at + 1], board[0, at + 2] = matrix.shape


@inlined
def _data(board: np.ndarray, slot: int) -> Any:
    return sharing.pointer(board[0, _ARRAYS + 3 * slot])


@inlined
def _shape(board: np.ndarray, slot: int) -> tuple[int, int]:
    return board[0, _ARRAYS + 3 * slot + 1], board[0, _ARRAYS + 3 * slot + 2]


@inlined
def _n_passes(codes: np.ndarray) -> int:
    return 1 + codes.size // _CODES_IN_CACHE


def _part_function(tile: Tile) -> Callable[..., None]:
    multiply, height = tile.intrinsic(), tile.n_rows

    @inlined
    def multiply_part(
        part: int, direction: int, codes: np.ndarray, levels: np.ndarray, panels: np.ndarray,
        blocks: np.ndarray, scales: np.ndarray, out: np.ndarray,
    ) -> None:  # fmt: skip
        """One panel of weights, for the rows of one pass."""
        stride = -(-len(codes) // (_n_passes(codes) * height)) * height
        first, panel = part // len(panels) * stride, part % len(panels)
        for row in range(first, min(first + stride, len(codes)), height):
            # Each of a panel's first four tiles fetches a quarter of the next panel.
            quarter = min((row - first) // height, 3)
            ahead = (4 * (panel + direction) + quarter) * panels.shape[1] // 4
            n = min(height, len(codes) - row)
            multiply(row, n, codes, levels, panels, blocks, panel, scales, out, ahead)

    return multiply_part


_PART_FUNCTIONS = [_part_function(tile) for tile in TILES.values()]


def _multiply_part(which: int, *arguments: Any) -> None:
    raise NotImplementedError("only kernels call this")


@overload(_multiply_part, prefer_literal=True, jit_options={"_nrt": False, "forceinline": True})
def _(which, *arguments):  # type: ignore[no-untyped-def]  # Numba wants both signatures the same
    """Chosen at compile time: the other tiles may use instructions that this CPU lacks."""
    chosen = _PART_FUNCTIONS[which.literal_value]
    return lambda which, *arguments: chosen(*arguments)
