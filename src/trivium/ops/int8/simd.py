"""A vector of floats for Numba, so that kernels state their vector code and don't hope for it.

Loads and stores take a C-contiguous matrix, a row and a column, and check no bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import overload

from trivium.ops.int8.emitting import (
    FLOATS,
    INT8,
    INT32,
    INT64,
    INTS,
    LANES,
    ROUNDER,
    VECTOR,
    address,
    call,
    emit_prefetch,
    emitted,
    joined,
    read,
    repeat,
    write,
)

LOG2_E = math.log2(math.e)
Vector = Any
_FAST = ("nnan", "nsz", "contract", "reassoc")


def _mask(builder: Any, count: Any) -> Any:
    limit = repeat(builder, builder.trunc(count, INT32), LANES)
    return builder.icmp_signed("<", INTS(list(range(LANES))), limit)


@emitted(VECTOR)
def splat(builder: Any, value: Any) -> Any:
    return value


@emitted(VECTOR)
def load(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    return read(builder, FLOATS, matrix, row, column)


def _whole_or_masked(builder: Any, count: Any) -> Any:
    """The two arms of a branch. Masks cost much on AVX2, so they are kept for the last vector."""
    return builder.if_else(builder.icmp_signed(">=", count, INT64(LANES)), likely=True)


@emitted(VECTOR)
def load_within(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Like `load`, with zeros for what lies past the end of the row."""
    left = builder.sub(builder.extract_value(matrix.shape, 1), column)
    pointer = address(builder, matrix, row, column, FLOATS)
    slot, name = cgutils.alloca_once(builder, FLOATS), f"llvm.masked.load.v{LANES}f32.p0"
    with _whole_or_masked(builder, left) as (whole, masked):
        with whole:
            builder.store(builder.load(pointer, align=1), slot)
        with masked:
            arguments = pointer, INT32(1), _mask(builder, left), FLOATS(None)
            builder.store(call(builder, name, FLOATS, *arguments), slot)
    return builder.load(slot)


@emitted()
def store_first(builder: Any, matrix: Any, row: Any, column: Any, vector: Any, count: Any) -> None:
    """Like `store`, for no more than `count` lanes."""
    pointer = address(builder, matrix, row, column, FLOATS)
    with _whole_or_masked(builder, count) as (whole, masked):
        with whole:
            builder.store(vector, pointer, align=1)
        with masked:
            arguments = vector, pointer, INT32(1), _mask(builder, count)
            call(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), *arguments)


@emitted(VECTOR)
def load_one(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    """One element, in every lane."""
    return repeat(builder, read(builder, ir.FloatType(), matrix, row, column), LANES)


@emitted()
def store(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> None:
    write(builder, vector, matrix, row, column)


@emitted()
def transpose(builder: Any, source: Any, row: Any, column: Any, target: Any) -> None:
    """Copy the square at (row, column) of `source`, transposed, to (column, row) of `target`."""
    # Loads put rows four apart side by side, so the shuffles are the cheap ones within 128 bits.
    four = ir.VectorType(ir.FloatType(), 4)
    orders = [
        INTS([i // 4 * 4 + s + i % 4 // 2 + i % 2 * LANES for i in range(LANES)]) for s in (0, 2)
    ]
    for first in range(0, LANES, 4):
        at = builder.add(column, INT64(first))
        fours = [read(builder, four, source, builder.add(row, INT64(i)), at) for i in range(LANES)]
        lines = [joined(builder, fours[i::4]) for i in range(4)]
        for _ in range(2):  # two perfect shuffles transpose four by four
            pairs = zip(lines[:2], lines[2:], strict=True)
            lines = [builder.shuffle_vector(a, b, order) for a, b in pairs for order in orders]
        for i, line in enumerate(lines):
            write(builder, line, target, builder.add(at, INT64(i)), row)


@emitted()
def prefetch(builder: Any, matrix: Any, row: Any, column: Any) -> None:
    emit_prefetch(builder, address(builder, matrix, row, column, INT8))


@emitted(VECTOR)
def first_lanes(builder: Any, vector: Any, count: Any, filler: Any) -> Any:
    """The first `count` lanes of `vector`, and `filler` in the rest."""
    return builder.select(_mask(builder, count), vector, filler)


@emitted(types.int64)
def lanes_above(builder: Any, vector: Any, limit: Any) -> Any:
    """A bit for each lane."""
    bits = builder.bitcast(builder.fcmp_ordered(">", vector, limit), ir.IntType(LANES))
    return builder.zext(bits, INT64)


@emitted(types.int64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, cgutils.true_bit)


def _in_lane(combine: Callable[..., Any]) -> Any:
    """Combine the elements that share a 16-bit sum: 0 and 1 of every four, or 2 and 3."""

    def emit(builder: Any, vector: Any) -> Any:
        for distance in (d for d in (16, 8, 4, 1) if d < LANES):
            order = INTS([i ^ distance for i in range(LANES)])
            vector = combine(builder, vector, builder.shuffle_vector(vector, vector, order))
        return vector

    return emitted(VECTOR)(emit)


@emitted(VECTOR)
def exp2(builder: Any, x: Any) -> Any:
    """2 ** x to five digits, for x up to 126. A floor keeps clear of slow, subnormal numbers."""
    x = call(builder, f"llvm.maxnum.v{LANES}f32", FLOATS, x, FLOATS(-60.0), fastmath=_FAST)
    shifted = builder.fadd(x, ROUNDER)
    fraction = builder.fsub(x, builder.fsub(shifted, ROUNDER))
    power = FLOATS(0.00957010)
    for coefficient in (0.05591786, 0.24024745, 0.69312181, 0.99999926):
        power = call(builder, f"llvm.fma.v{LANES}f32", FLOATS, power, fraction, FLOATS(coefficient))
    exponent = builder.shl(builder.bitcast(shifted, INTS), INTS(23))
    return builder.bitcast(builder.add(builder.bitcast(power, INTS), exponent), FLOATS)


def _elementwise(name: str) -> Callable[..., Any]:
    return lambda b, *xs: call(b, f"llvm.{name}.v{LANES}f32", FLOATS, *xs, fastmath=_FAST)


def _across(name: str, *start: Any) -> Any:
    full_name = f"llvm.vector.reduce.{name}.v{LANES}f32"
    return emitted(types.float32)(
        lambda b, x: call(b, full_name, ir.FloatType(), *start, x, fastmath=_FAST)
    )


maximum, minimum, sqrt, ceil, rint = (
    emitted(VECTOR)(_elementwise(name)) for name in ("maxnum", "minnum", "sqrt", "ceil", "rint")
)
largest_in_lane, total_in_lane = _in_lane(_elementwise("maxnum")), _in_lane(ir.IRBuilder.fadd)
largest, smallest, total = _across("fmax"), _across("fmin"), _across("fadd", ir.FloatType()(0))


def _define_operator(python_operator: Any, instruction: str) -> None:
    apply = emitted(VECTOR)(lambda b, x, y: getattr(b, instruction)(x, y, flags=("contract",)))

    @overload(python_operator, jit_options={"forceinline": True})
    def _(x, y):  # type: ignore[no-untyped-def]  # Numba wants both signatures the same
        return (lambda x, y: apply(x, y)) if VECTOR in (x, y) else None


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _instruction)
