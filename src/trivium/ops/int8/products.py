"""The int8 matrix product, the one part of the fast path that differs between CPUs."""

import os
from collections.abc import Callable
from functools import cache
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from trivium.errors import InputError
from trivium.ops import cpu
from trivium.ops.int8 import scratch
from trivium.ops.int8.sharing import own_board
from trivium.ops.int8.tiled import TILES, product_kernel

Multiply = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Unsigned codes and their levels -> float32 sums times each output's scale (rows, outputs)."""


class Multiplier(Protocol):
    name: str
    uses_torch_threads: bool
    short_sums: bool
    """Whether both sides must keep the bounds of `short_sums`; codes then count from 128."""

    def arrange(self, codes: Tensor) -> dict[str, Tensor]:
        """Lay out int8 weights (outputs, inputs) to be stored. Short sums use `panels.py`."""

    def bind(self, stored: dict[str, Tensor], scales: Tensor) -> Multiply: ...


class TileMultiplier:
    """Trivium's own product, for VNNI and for AVX2."""

    uses_torch_threads = False

    def __init__(self, name: str) -> None:
        self.name = name
        self.tile = TILES[name]
        self.short_sums = self.tile.short_sums
        self._kernel = product_kernel(name)

    def arrange(self, codes: Tensor) -> dict[str, Tensor]:
        panels = codes.view(-1, self.tile.n_outputs, codes.shape[1] // 4, 4).transpose(1, 2)
        no_blocks = torch.zeros(1, 1, dtype=torch.int32)
        return {"panels": panels.flatten(1).contiguous(), "blocks": no_blocks}

    def bind(self, stored: dict[str, Tensor], scales: Tensor) -> Multiply:
        arrays = (
            scratch.aligned(stored["panels"].numpy()),
            scratch.aligned(stored["blocks"].numpy()),
        )
        scale_row = scratch.aligned(scales[None].numpy())

        def multiply(codes: np.ndarray, levels: np.ndarray) -> np.ndarray:
            out = scratch.matrix("sums", len(codes), scale_row.size)
            self._kernel(own_board().cells, codes, levels, *arrays, scale_row, out)
            return out

        return multiply


class OneDnnMultiplier:
    """oneDNN's product, through PyTorch's private operators. It is the way to reach AMX."""

    name = "onednn"
    uses_torch_threads, short_sums = True, False

    def arrange(self, codes: Tensor) -> dict[str, Tensor]:
        return {"codes": codes}

    def bind(self, stored: dict[str, Tensor], scales: Tensor) -> Multiply:
        packed = torch.ops.onednn.qlinear_prepack(stored["codes"], None)
        zero_points = torch.zeros(len(scales), dtype=torch.int64)
        settings: tuple[object, ...] = (None, 1.0, 0, torch.float32, "none", [], "")

        def multiply(codes: np.ndarray, levels: np.ndarray) -> np.ndarray:
            # oneDNN compiles anew for every shape, so the row count is rounded up.
            padded = torch.from_numpy(scratch.with_spare_rows(codes))
            out = torch.ops.onednn.qlinear_pointwise.default(
                padded, 1.0, 0, packed, scales, zero_points, *settings
            )
            return out.numpy()[: len(codes)]

        return multiply

    def is_exact(self) -> bool:
        """False where oneDNN is held to AVX2, whose sums saturate, or the operators changed."""
        weights = torch.full((64, 64), 127, dtype=torch.int8)
        codes = scratch.matrix("codes", 1, 64, np.uint8)
        codes[:] = 255
        try:
            sums = self.bind(self.arrange(weights), torch.ones(64))(codes, codes[:, :0])
        except (AttributeError, RuntimeError, TypeError):
            return False
        return bool((sums == 64 * 127 * 255).all())


@cache
def available_multipliers() -> dict[str, Multiplier]:
    """Every product that is exact on this CPU, fastest first."""
    needs = {"avx512-vnni": "avx512vnni", "avx-vnni": "avxvnni", "avx2": "avx2"}
    found: list[Multiplier] = [TileMultiplier(n) for n in needs if needs[n] in cpu.features()]
    if (library := OneDnnMultiplier()).is_exact():
        found.insert(0 if "amx-int8" in cpu.features() else len(found), library)
    return {multiplier.name: multiplier for multiplier in found}


def choose_multiplier() -> Multiplier:
    available = available_multipliers()
    name = os.environ.get("TRIVIUM_INT8_KERNEL") or next(iter(available))
    if name not in available:
        raise InputError(f"TRIVIUM_INT8_KERNEL is {name}; this CPU runs {', '.join(available)}")
    return available[name]
