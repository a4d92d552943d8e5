"""Vectors to and from numbers of 8 and 16 bits, and the product of pairs of the latter."""

from typing import Any

from llvmlite import ir

from trivium.ops import cpu
from trivium.ops.int8.emitting import (
    FLOATS,
    INT8,
    INT16,
    INT32,
    INT64,
    INTS,
    LANES,
    ROUNDER,
    VECTOR,
    call,
    emitted,
    joined,
    read,
    write,
)

_HALVES = ir.VectorType(ir.HalfType(), LANES)


@emitted(VECTOR)
def load_halves(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    return builder.fpext(read(builder, _HALVES, matrix, row, column), FLOATS)


@emitted()
def store_halves(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> None:
    write(builder, builder.fptrunc(vector, _HALVES), matrix, row, column)


@emitted(VECTOR)
def load_bytes(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    return builder.sitofp(read(builder, ir.VectorType(INT8, LANES), matrix, row, column), FLOATS)


@emitted()
def store_bytes(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> None:
    """Store values in [0, 256), rounded down."""
    whole = builder.trunc(builder.fptosi(vector, INTS), ir.VectorType(INT8, LANES))
    write(builder, whole, matrix, row, column)


@emitted()
def store_shorts(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> None:
    """Store the nearest 16-bit integers. In a matrix of 32-bit cells they make pairs."""
    bits = builder.bitcast(builder.fadd(vector, ROUNDER, flags=("contract",)), INTS)
    write(builder, builder.trunc(bits, ir.VectorType(INT16, LANES)), matrix, row, column)


@emitted(VECTOR)
def add_pair_products(builder: Any, totals: Any, left: Any, right: Any) -> Any:
    """The lanes of `totals` hold 32-bit integers, and those of the others pairs of 16-bit ones."""
    is_wide = "avx512bw" in cpu.features()
    name, size = ("avx512.pmaddw.d.512", 32) if is_wide else ("avx2.pmadd.wd", 16)
    shorts = [builder.bitcast(x, ir.VectorType(INT16, 2 * LANES)) for x in (left, right)]
    registers = []
    for first in range(0, 2 * LANES, size):
        lanes = ir.VectorType(INT32, size)(list(range(first, first + size)))
        operands = (builder.shuffle_vector(x, x, lanes) for x in shorts)
        result = ir.VectorType(INT32, size // 2)
        registers.append(call(builder, f"llvm.x86.{name}", result, *operands))
    sums = builder.add(builder.bitcast(totals, INTS), joined(builder, registers))
    return builder.bitcast(sums, FLOATS)


@emitted(VECTOR)
def as_floats(builder: Any, totals: Any) -> Any:
    """The values of the integers that `add_pair_products` made."""
    return builder.sitofp(builder.bitcast(totals, INTS), FLOATS)


def weaver(width: int) -> Any:
    """`store(matrix, row, column, *vectors)`, for two or four vectors of whole numbers.

    Each lane's numbers share 32 bits, and every `width` lanes go to the next row.
    """

    def emit(builder: Any, matrix: Any, row: Any, column: Any, *vectors: Any) -> None:
        bits, woven = 32 // len(vectors), INTS(None)
        for i, vector in enumerate(vectors):
            field = builder.and_(builder.fptosi(vector, INTS), INTS(2**bits - 1))
            woven = builder.or_(woven, builder.shl(field, INTS(i * bits)))
        for i in range(LANES // width):
            lanes = ir.VectorType(INT32, width)(list(range(i * width, (i + 1) * width)))
            part = builder.shuffle_vector(woven, woven, lanes)
            write(builder, part, matrix, builder.add(row, INT64(i)), column)

    return emitted()(emit)


@emitted()
def store_lanes(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> None:
    """Store the values of the two lanes of `simd.total_in_lane` as 16-bit integers."""
    whole = builder.fptosi(vector, INTS)
    pair = builder.shuffle_vector(whole, whole, ir.VectorType(INT32, 2)([0, 2]))
    write(builder, builder.trunc(pair, ir.VectorType(INT16, 2)), matrix, row, column)
