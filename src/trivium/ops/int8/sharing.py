"""Work in parts, which a kernel's own thread and any idle streams do together.

The owner takes parts from the front and helpers from the back, so each reads memory in order.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from trivium.ops.board import CLOSED, open_board
from trivium.ops.int8 import atomics
from trivium.ops.int8.compiling import inlined, kernel
from trivium.ops.int8.emitting import INT64, emitted

# A board's cells: parts unclaimed, parts done by helpers, the last part that a helper took, and the
# addresses of a function and its arguments. What is polled has a cache line to itself.
_UNCLAIMED, _HELPED, _LAST, _FUNCTION, _ARGUMENTS = 8, 16, 17, 24, 25
_POSTED = ir.FunctionType(ir.VoidType(), [INT64, INT64, INT64])


def shared(do_part: Callable[..., None]) -> Callable[..., None]:
    """Make `do_part(part, worker, *arguments)` into `do_all(board, n_parts, *arguments)`."""
    post = _poster(inlined(do_part))

    def do_all(board: np.ndarray, n_parts: int, *arguments: Any) -> None:
        if not n_parts:
            return
        post(board, arguments)
        board[0, _HELPED], board[0, _LAST] = 0, n_parts
        atomics.add(board, _UNCLAIMED, n_parts - 1)
        n_own = n_spins = 0
        while not n_own or atomics.claim(board, _UNCLAIMED):
            _do_posted(board, n_own, 0)
            n_own += 1
        while n_own + atomics.peek(board, _HELPED) < n_parts:
            atomics.wait(n_spins := n_spins + 1)

    do_all.__qualname__ = f"all_of{do_part.__qualname__}"  # Numba names machine code by it
    return inlined(do_all)


@kernel
def _help(board: np.ndarray, alarm: np.ndarray, worker: int) -> None:
    n_spins = 0
    while not atomics.peek(board, CLOSED) and not atomics.peek(alarm, 0):
        if atomics.claim(board, _UNCLAIMED):
            # The owner cannot post again until this part is done, so the work is that claimed.
            _do_posted(board, atomics.add(board, _LAST, -1) - 1, worker)
            atomics.add(board, _HELPED, 1)
        else:
            atomics.wait(n_spins := n_spins + 1)


own_board = partial(open_board, _help)


@emitted()
def _do_posted(builder: Any, board: Any, part: Any, worker: Any) -> None:
    cells = (atomics.cell(builder, board, INT64(i)) for i in (_FUNCTION, _ARGUMENTS))
    function, arguments = map(builder.load, cells)
    builder.call(builder.inttoptr(function, _POSTED.as_pointer()), [arguments, part, worker])


def _poster(do_part: Any) -> Any:
    """`post(board, arguments)`. The arguments stay on the stack of the kernel that posts them."""

    @intrinsic
    def post(typing_context: Any, board: Any, arguments: Any) -> Any:
        kinds = (types.int64, types.int64, *arguments)
        do_part.compile(kinds)
        compiled = do_part.overloads[kinds]

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kept = cgutils.alloca_once_value(builder, values[1])
            entry = ir.Function(builder.module, _POSTED, builder.module.get_unique_name("posted"))
            entry.linkage = "internal"
            inner, (place, part, worker) = ir.IRBuilder(entry.append_basic_block()), entry.args
            loaded = inner.load(inner.inttoptr(place, kept.type))
            given = part, worker, *cgutils.unpack_tuple(inner, loaded)
            context.call_internal_no_propagate(inner, compiled.fndesc, compiled.signature, given)
            inner.ret_void()
            context.add_linking_libs([compiled.library])

            cells = context.make_array(board)(context, builder, values[0])
            for index, pointer in ((_FUNCTION, entry), (_ARGUMENTS, kept)):
                cell = atomics.cell(builder, cells, INT64(index))
                builder.store(builder.ptrtoint(pointer, INT64), cell)
            return context.get_dummy_value()

        return types.void(board, arguments), generate

    return post
