"""The innermost loop of the int8 product: a few rows by one panel of outputs, in registers.

Activations are unsigned bytes. Weights are signed, in panels of shape (inputs / 4, outputs, 4),
so one instruction multiplies four inputs of a row by the weights of a register's worth of outputs.
"""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from trivium.ops.int8.emitting import (
    INT8,
    INT16,
    INT32,
    INT64,
    address,
    call,
    emit_prefetch,
    emitted,
    repeat,
)

BLOCK = 128
"""Inputs that are summed in 16 bits before widening. Every width is padded to a multiple of it."""


@dataclass(frozen=True)
class Tile:
    n_rows: int
    n_registers: int
    lanes: int
    """32-bit sums in a register."""
    short_sums: bool = False

    @property
    def n_outputs(self) -> int:
        return self.n_registers * self.lanes

    def intrinsic(self) -> Any:
        """`multiply(row, n_rows, codes, levels, panels, blocks, panel, scales, out, *turn)`.

        `turn` is the next panel, this tile's number, and the number of tiles. The first tiles each
        fetch a share of that panel meanwhile.
        """

        @emitted()
        def multiply(builder: Any, row: Any, n_rows: Any, *rest: Any) -> None:
            for height in range(1, self.n_rows + 1):
                with builder.if_then(builder.icmp_signed("==", n_rows, INT64(height))):
                    rows = [builder.add(row, INT64(i)) for i in range(height)]
                    _Writer(self, builder, rows, *rest).write()

        return multiply


SHORT_TILE = Tile(n_rows=5, n_registers=2, lanes=8, short_sums=True)


@dataclass
class _Writer:
    tile: Tile
    builder: Any
    rows: list[Any]
    codes: Any
    levels: Any
    panels: Any
    blocks: Any
    panel: Any
    scales: Any
    out: Any
    next_panel: Any
    number: Any
    n_tiles: Any

    def write(self) -> None:
        builder, tile = self.builder, self.tile
        ints, floats = ir.VectorType(INT32, tile.lanes), ir.VectorType(ir.FloatType(), tile.lanes)
        first = builder.mul(self.panel, INT64(tile.n_outputs))
        columns = [builder.add(first, INT64(i * tile.lanes)) for i in range(tile.n_registers)]
        cells = [(row, column) for row in self.rows for column in columns]
        for cell in cells:
            emit_prefetch(builder, address(builder, self.out, *cell, INT8), to_write=True)

        n_inputs = builder.extract_value(self.codes.shape, 1)
        n_steps = builder.udiv(n_inputs, INT64(4))
        sharers = call(builder, "llvm.umin.i64", INT64, self.n_tiles, INT64(4))
        self._pace = builder.udiv(INT64(4 * tile.n_outputs), sharers)  # bytes in a step
        number = call(builder, "llvm.umin.i64", INT64, self.number, INT64(3))
        fetched = builder.mul(number, builder.mul(n_steps, self._pace))
        self._share = address(builder, self.panels, self.next_panel, fetched, INT8)

        sums = [cgutils.alloca_once_value(builder, ints(None)) for _ in cells]
        if tile.short_sums:
            with cgutils.for_range(builder, builder.udiv(n_inputs, INT64(BLOCK))) as loop:
                self._add_block(sums, loop.index)
        else:
            with cgutils.for_range(builder, n_steps) as loop:
                self._add_step(sums, loop.index)

        for (row, column), slot in zip(cells, sums, strict=True):
            scale = builder.load(address(builder, self.scales, INT64(0), column, floats), align=1)
            value = builder.fmul(builder.sitofp(builder.load(slot), floats), scale)
            builder.store(value, address(builder, self.out, row, column, floats), align=1)

    def _add_step(self, sums: list[Any], step: Any) -> None:
        """Add four inputs to every sum."""
        builder, lanes = self.builder, self.tile.lanes
        ints = ir.VectorType(INT32, lanes)
        offset = builder.mul(step, INT64(4 * self.tile.n_outputs))
        base = address(builder, self.panels, self.panel, offset, ints)
        weights = [
            builder.load(builder.gep(base, [INT64(i)]), align=1)
            for i in range(self.tile.n_registers)
        ]
        emit_prefetch(builder, builder.gep(self._share, [builder.mul(step, self._pace)]))
        slots = iter(sums)
        for row in self.rows:
            four = address(builder, self.codes, row, builder.mul(step, INT64(4)), INT32)
            inputs = repeat(builder, builder.load(four, align=1), lanes)
            for weight in weights:
                slot = next(slots)
                builder.store(self._multiply_add(builder.load(slot), inputs, weight), slot)

    def _multiply_add(self, total: Any, inputs: Any, weights: Any) -> Any:
        builder = self.builder
        if not self.tile.short_sums:
            name = f"llvm.x86.avx512.vpdpbusd.{32 * self.tile.lanes}"
            return call(builder, name, total.type, total, inputs, weights)
        operands = (builder.bitcast(x, ir.VectorType(INT8, 32)) for x in (inputs, weights))
        return builder.add(total, call(builder, "llvm.x86.avx2.pmadd.ub.sw", total.type, *operands))

    def _add_block(self, sums: list[Any], block: Any) -> None:
        """Sum a block in 16 bits, with wrap-around, and widen once. See `short_sums.py`."""
        builder = self.builder
        shorts, ints = ir.VectorType(INT16, 16), ir.VectorType(INT32, 8)
        offset = builder.mul(block, INT64(2 * self.tile.n_outputs))
        base, n = address(builder, self.blocks, self.panel, offset, shorts), self.tile.n_registers
        seeds = [builder.load(builder.gep(base, [INT64(i)]), align=1) for i in range(n)]
        partial = [cgutils.alloca_once_value(builder, seed) for _ in self.rows for seed in seeds]
        first_step = builder.mul(block, INT64(BLOCK // 4))
        with cgutils.for_range(builder, INT64(BLOCK // 4)) as loop:
            self._add_step(partial, builder.add(first_step, loop.index))
        cells = zip(sums, partial, strict=True)
        for row in self.rows:
            pair = builder.load(address(builder, self.levels, row, block, INT32))
            own = builder.bitcast(repeat(builder, pair, 8), shorts)
            for i, (slot, short) in enumerate(islice(cells, n), n):
                level = builder.mul(own, builder.load(builder.gep(base, [INT64(i)]), align=1))
                wide = call(builder, "llvm.x86.avx2.pmadd.wd", ints, builder.load(short), level)
                builder.store(builder.add(builder.load(slot), wide), slot)
