"""The atomic operations through which threads share work, without the interpreter."""

import sys
from typing import Any

from llvmlite import ir
from numba import types

from trivium.ops.int8.compiling import inlined
from trivium.ops.int8.emitting import INT32, INT64, address, call, emitted

_YIELD = "SwitchToThread" if sys.platform == "win32" else "sched_yield"
_SPINS_PER_YIELD = 256


def cell(builder: Any, cells: Any, index: Any) -> Any:
    return address(builder, cells, INT64(0), index, INT64)


@emitted(types.int64)
def peek(builder: Any, cells: Any, index: Any) -> Any:
    return builder.load_atomic(cell(builder, cells, index), "acquire", 8)


@emitted(types.int64)
def add(builder: Any, cells: Any, index: Any, amount: Any) -> Any:
    """Gives what the cell held before."""
    return builder.atomic_rmw("add", cell(builder, cells, index), amount, "seq_cst")


@emitted(types.int64)
def _exchange(builder: Any, cells: Any, index: Any, expected: Any, new: Any) -> Any:
    outcome = builder.cmpxchg(cell(builder, cells, index), expected, new, "seq_cst")
    return builder.extract_value(outcome, 0)


@inlined
def claim(cells: Any, index: int) -> bool:
    """Take one from the cell, unless it has run out."""
    while True:
        left = peek(cells, index)
        if left <= 0 or _exchange(cells, index, left, left - 1) == left:
            return left > 0


@emitted()
def wait(builder: Any, n_spins: Any) -> None:
    """Now and then the core is offered up, in case the awaited thread needs it."""
    call(builder, "llvm.x86.sse2.pause", ir.VoidType())
    is_due = builder.icmp_signed("==", builder.srem(n_spins, INT64(_SPINS_PER_YIELD)), INT64(0))
    with builder.if_then(is_due):
        call(builder, _YIELD, INT32)
