"""Trivium's own product: tiles in the order that suits the caches."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload

from trivium.ops.int8.compiling import inlined, kernel
from trivium.ops.int8.sharing import shared
from trivium.ops.int8.tiles import SHORT_TILE, Tile

TILES = {
    "avx512-vnni": Tile(n_rows=6, n_registers=4, lanes=16),
    "avx-vnni": Tile(n_rows=6, n_registers=2, lanes=8),
    "avx2": SHORT_TILE,
}
_CODES_IN_CACHE = 200_000
"""Bytes of input rows that stay in the second-level cache while the panels pass."""


def product_kernel(name: str) -> Callable[..., None]:
    """`product(board, codes, levels, panels, blocks, scales, out)`"""
    which = list(TILES).index(name)  # a plain constant, which Numba can cache by

    def product(
        board: Any, codes: Any, levels: Any, panels: Any, blocks: Any, scales: Any, out: Any
    ) -> None:
        n_passes, stride = passes(len(codes), codes.shape[1], _HEIGHTS[which])
        n_parts = n_passes * len(panels)
        _multiply(which, board, n_parts, stride, codes, levels, panels, blocks, scales, out)

    return kernel(product)


@inlined
def passes(n_rows: int, depth: int, height: int) -> tuple[int, int]:
    """The number of passes whose codes each fit in the cache, and the rows in one."""
    n_passes = 1 + n_rows * depth // _CODES_IN_CACHE
    return n_passes, -(-n_rows // (n_passes * height)) * height


def _shared_product(name: str) -> Callable[..., None]:
    multiply, height = TILES[name].intrinsic(), TILES[name].n_rows

    def multiply_part(
        part: int, worker: int, stride: int, codes: np.ndarray, levels: np.ndarray,
        panels: np.ndarray, blocks: np.ndarray, scales: np.ndarray, out: np.ndarray,
    ) -> None:  # fmt: skip
        """One panel of weights, for the rows of one pass."""
        first, panel = part // len(panels) * stride, part % len(panels)
        ahead = panel - 1 if worker else panel + 1
        for tile, row in enumerate(range(first, min(first + stride, len(codes)), height)):
            n, turn = min(height, len(codes) - row), (ahead, tile, stride // height)
            multiply(row, n, codes, levels, panels, blocks, panel, scales, out, *turn)

    multiply_part.__qualname__ = f"_{name}_product"
    return shared(multiply_part)


_PRODUCTS = list(map(_shared_product, TILES))
_HEIGHTS = tuple(tile.n_rows for tile in TILES.values())


def _multiply(which: int, *arguments: Any) -> None:
    raise NotImplementedError("only kernels call this")


@overload(_multiply, prefer_literal=True, jit_options={"_nrt": False, "forceinline": True})
def _(which, *arguments):  # type: ignore[no-untyped-def]  # Numba wants both signatures the same
    """Chosen at compile time: the other tiles may use instructions that this CPU lacks."""
    chosen = _PRODUCTS[which.literal_value]
    return lambda which, *arguments: chosen(*arguments)
