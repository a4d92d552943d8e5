"""A vector of floats for Numba, so that kernels state their vector code and don't hope for it.

A vector is two registers wide, which gives the CPU two independent chains of work. Loads and
stores take a C-contiguous matrix, a row and a column, and check no bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from trivium.ops import cpu

LANES = 32 if "avx512f" in cpu.features() else 16
LOG2_E = math.log2(math.e)
Vector = Any

INT8, INT16, INT32, INT64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_HALVES = ir.VectorType(ir.HalfType(), LANES)
_INTS = ir.VectorType(INT32, LANES)
_ROUNDER = _FLOATS(1.5 * 2**23)
"""Adding this leaves the nearest integer in the low bits."""
_FAST = ("nnan", "nsz", "contract", "reassoc")


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType("vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def emitted(result: Any = types.void) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *arguments)`, which writes LLVM IR, callable from kernels.

    Integers arrive as i64, floats as vectors, and arrays as Numba's array structures.
    """

    def decorate(emit: Callable[..., Any]) -> Any:
        def convert(context: Any, builder: Any, kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                assert kind.layout == "C"
                return context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Float):
                return repeat(builder, context.cast(builder, value, kind, types.float32), LANES)
            return value if kind is _VECTOR else context.cast(builder, value, kind, types.int64)

        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            pairs = zip(signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True)
            value = emit(builder, *(convert(context, builder, *pair) for pair in pairs))
            return context.get_dummy_value() if result is types.void else value

        def declare(typing_context: Any, *arguments: Any) -> Any:
            return result(types.StarArgTuple.from_types(arguments)), generate

        return intrinsic(declare)

    return decorate


def call(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments, **flags)


def repeat(builder: Any, value: Any, count: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, count)(None), value, INT32(0))
    return builder.shuffle_vector(one, one, ir.VectorType(INT32, count)(None))


def address(builder: Any, matrix: Any, row: Any, column: Any, kind: Any) -> Any:
    offset = builder.add(builder.mul(row, builder.extract_value(matrix.shape, 1)), column)
    return builder.bitcast(builder.gep(matrix.data, [offset]), kind.as_pointer())


def _read(builder: Any, kind: Any, matrix: Any, row: Any, column: Any) -> Any:
    return builder.load(address(builder, matrix, row, column, kind), align=1)


def _write(builder: Any, value: Any, matrix: Any, row: Any, column: Any) -> None:
    builder.store(value, address(builder, matrix, row, column, value.type), align=1)


def _mask(builder: Any, count: Any) -> Any:
    limit = repeat(builder, builder.trunc(count, INT32), LANES)
    return builder.icmp_signed("<", _INTS(list(range(LANES))), limit)


@emitted(_VECTOR)
def splat(builder: Any, value: Any) -> Any:
    return value


@emitted(_VECTOR)
def load(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    return _read(builder, _FLOATS, matrix, row, column)


def _whole_or_masked(builder: Any, count: Any) -> Any:
    """The two arms of a branch. Masks cost much on AVX2, so they are kept for the last vector."""
    return builder.if_else(builder.icmp_signed(">=", count, INT64(LANES)), likely=True)


@emitted(_VECTOR)
def load_within(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Like `load`, with zeros for what lies past the end of the row."""
    left = builder.sub(builder.extract_value(matrix.shape, 1), column)
    pointer = address(builder, matrix, row, column, _FLOATS)
    slot, name = cgutils.alloca_once(builder, _FLOATS), f"llvm.masked.load.v{LANES}f32.p0"
    with _whole_or_masked(builder, left) as (whole, masked):
        with whole:
            builder.store(builder.load(pointer, align=1), slot)
        with masked:
            arguments = pointer, INT32(1), _mask(builder, left), _FLOATS(None)
            builder.store(call(builder, name, _FLOATS, *arguments), slot)
    return builder.load(slot)


@emitted()
def store_first(builder: Any, matrix: Any, row: Any, column: Any, vector: Any, count: Any) -> None:
    """Like `store`, for no more than `count` lanes."""
    pointer = address(builder, matrix, row, column, _FLOATS)
    with _whole_or_masked(builder, count) as (whole, masked):
        with whole:
            builder.store(vector, pointer, align=1)
        with masked:
            arguments = vector, pointer, INT32(1), _mask(builder, count)
            call(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), *arguments)


@emitted(_VECTOR)
def load_one(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    """One element, in every lane."""
    return repeat(builder, _read(builder, ir.FloatType(), matrix, row, column), LANES)


@emitted()
def store(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> None:
    _write(builder, vector, matrix, row, column)


@emitted(_VECTOR)
def load_halves(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    return builder.fpext(_read(builder, _HALVES, matrix, row, column), _FLOATS)


@emitted()
def store_halves(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> None:
    _write(builder, builder.fptrunc(vector, _HALVES), matrix, row, column)


@emitted(_VECTOR)
def load_bytes(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    return builder.sitofp(_read(builder, ir.VectorType(INT8, LANES), matrix, row, column), _FLOATS)


@emitted()
def store_bytes(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> None:
    """Store values in [0, 256), rounded down."""
    whole = builder.trunc(builder.fptosi(vector, _INTS), ir.VectorType(INT8, LANES))
    _write(builder, whole, matrix, row, column)


@emitted()
def store_shorts(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> None:
    """Store the nearest 16-bit integers. In a matrix of 32-bit cells they make pairs."""
    bits = builder.bitcast(builder.fadd(vector, _ROUNDER, flags=("contract",)), _INTS)
    _write(builder, builder.trunc(bits, ir.VectorType(INT16, LANES)), matrix, row, column)


@emitted(_VECTOR)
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
    sums = builder.add(builder.bitcast(totals, _INTS), _joined(builder, registers))
    return builder.bitcast(sums, _FLOATS)


@emitted(_VECTOR)
def as_floats(builder: Any, totals: Any) -> Any:
    """The values of the integers that `add_pair_products` made."""
    return builder.sitofp(builder.bitcast(totals, _INTS), _FLOATS)


def weaver(width: int) -> Any:
    """`store(matrix, row, column, *vectors)`, for two or four vectors of whole numbers.

    Each lane's numbers share 32 bits, and every `width` lanes go to the next row.
    """

    def emit(builder: Any, matrix: Any, row: Any, column: Any, *vectors: Any) -> None:
        bits, woven = 32 // len(vectors), _INTS(None)
        for i, vector in enumerate(vectors):
            field = builder.and_(builder.fptosi(vector, _INTS), _INTS(2**bits - 1))
            woven = builder.or_(woven, builder.shl(field, _INTS(i * bits)))
        for i in range(LANES // width):
            lanes = ir.VectorType(INT32, width)(list(range(i * width, (i + 1) * width)))
            part = builder.shuffle_vector(woven, woven, lanes)
            _write(builder, part, matrix, builder.add(row, INT64(i)), column)

    return emitted()(emit)


@emitted()
def transpose(builder: Any, source: Any, row: Any, column: Any, target: Any) -> None:
    """Copy the square at (row, column) of `source`, transposed, to (column, row) of `target`."""
    # Loads put rows four apart side by side, so the shuffles are the cheap ones within 128 bits.
    four = ir.VectorType(ir.FloatType(), 4)
    orders = [
        _INTS([i // 4 * 4 + s + i % 4 // 2 + i % 2 * LANES for i in range(LANES)]) for s in (0, 2)
    ]
    for first in range(0, LANES, 4):
        at = builder.add(column, INT64(first))
        fours = [_read(builder, four, source, builder.add(row, INT64(i)), at) for i in range(LANES)]
        lines = [_joined(builder, fours[i::4]) for i in range(4)]
        for _ in range(2):  # two perfect shuffles transpose four by four
            pairs = zip(lines[:2], lines[2:], strict=True)
            lines = [builder.shuffle_vector(a, b, order) for a, b in pairs for order in orders]
        for i, line in enumerate(lines):
            _write(builder, line, target, builder.add(at, INT64(i)), row)


def _joined(builder: Any, parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    half, count = len(parts) // 2, len(parts) * parts[0].type.count
    low, high = _joined(builder, parts[:half]), _joined(builder, parts[half:])
    return builder.shuffle_vector(low, high, ir.VectorType(INT32, count)(list(range(count))))


def emit_prefetch(builder: Any, pointer: Any, *, write: bool = False) -> None:
    """Ask for a cache line; one that will be read goes only as far as the second level."""
    line = builder.bitcast(pointer, INT8.as_pointer())
    hints = INT32(int(write)), INT32(3 if write else 2), INT32(1)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), line, *hints)


@emitted()
def prefetch(builder: Any, matrix: Any, row: Any, column: Any) -> None:
    emit_prefetch(builder, address(builder, matrix, row, column, INT8))


@emitted(_VECTOR)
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
            order = _INTS([i ^ distance for i in range(LANES)])
            vector = combine(builder, vector, builder.shuffle_vector(vector, vector, order))
        return vector

    return emitted(_VECTOR)(emit)


@emitted()
def store_lanes(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> None:
    """Store the values of the two lanes of `_in_lane` as 16-bit integers."""
    whole = builder.fptosi(vector, _INTS)
    pair = builder.shuffle_vector(whole, whole, ir.VectorType(INT32, 2)([0, 2]))
    _write(builder, builder.trunc(pair, ir.VectorType(INT16, 2)), matrix, row, column)


@emitted(_VECTOR)
def exp2(builder: Any, x: Any) -> Any:
    """2 ** x to five digits, for x up to 126. A floor keeps clear of slow, subnormal numbers."""
    x = call(builder, f"llvm.maxnum.v{LANES}f32", _FLOATS, x, _FLOATS(-60.0), fastmath=_FAST)
    shifted = builder.fadd(x, _ROUNDER)
    fraction = builder.fsub(x, builder.fsub(shifted, _ROUNDER))
    power = _FLOATS(0.00957010)
    for coefficient in (0.05591786, 0.24024745, 0.69312181, 0.99999926):
        power = call(
            builder, f"llvm.fma.v{LANES}f32", _FLOATS, power, fraction, _FLOATS(coefficient)
        )
    exponent = builder.shl(builder.bitcast(shifted, _INTS), _INTS(23))
    return builder.bitcast(builder.add(builder.bitcast(power, _INTS), exponent), _FLOATS)


def _elementwise(name: str) -> Callable[..., Any]:
    return lambda b, *xs: call(b, f"llvm.{name}.v{LANES}f32", _FLOATS, *xs, fastmath=_FAST)


def _across(name: str, *start: Any) -> Any:
    full_name = f"llvm.vector.reduce.{name}.v{LANES}f32"
    return emitted(types.float32)(
        lambda b, x: call(b, full_name, ir.FloatType(), *start, x, fastmath=_FAST)
    )


maximum, minimum, sqrt, ceil, rint = (
    emitted(_VECTOR)(_elementwise(name)) for name in ("maxnum", "minnum", "sqrt", "ceil", "rint")
)
largest_in_lane, total_in_lane = _in_lane(_elementwise("maxnum")), _in_lane(ir.IRBuilder.fadd)
largest, smallest, total = _across("fmax"), _across("fmin"), _across("fadd", ir.FloatType()(0))


def _define_operator(python_operator: Any, instruction: str) -> None:
    apply = emitted(_VECTOR)(lambda b, x, y: getattr(b, instruction)(x, y, flags=("contract",)))

    @overload(python_operator, jit_options={"forceinline": True})
    def _(x, y):  # type: ignore[no-untyped-def]  # Numba wants both signatures the same
        return (lambda x, y: apply(x, y)) if _VECTOR in (x, y) else None


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _instruction)
