"""Writing LLVM IR for kernels to call, and the vector type that it works on."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from trivium.ops import cpu

LANES = 32 if "avx512f" in cpu.features() else 16
"""A vector is two registers wide, which gives the CPU two independent chains of work."""
INT8, INT16, INT32, INT64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
FLOATS, INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(INT32, LANES)
ROUNDER = FLOATS(1.5 * 2**23)
"""Adding this leaves the nearest integer in the low bits."""


class _VectorType(types.Type):
    pass


VECTOR = _VectorType("vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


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
            return value if kind is VECTOR else context.cast(builder, value, kind, types.int64)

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


def read(builder: Any, kind: Any, matrix: Any, row: Any, column: Any) -> Any:
    return builder.load(address(builder, matrix, row, column, kind), align=1)


def write(builder: Any, value: Any, matrix: Any, row: Any, column: Any) -> None:
    builder.store(value, address(builder, matrix, row, column, value.type), align=1)


def joined(builder: Any, parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    half, count = len(parts) // 2, len(parts) * parts[0].type.count
    low, high = joined(builder, parts[:half]), joined(builder, parts[half:])
    return builder.shuffle_vector(low, high, ir.VectorType(INT32, count)(list(range(count))))


def emit_prefetch(builder: Any, pointer: Any, *, to_write: bool = False) -> None:
    """Ask for a cache line; one that will be read goes only as far as the second level."""
    line = builder.bitcast(pointer, INT8.as_pointer())
    hints = INT32(int(to_write)), INT32(3 if to_write else 2), INT32(1)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), line, *hints)
