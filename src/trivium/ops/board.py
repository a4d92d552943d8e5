"""Where a stream posts its matrix products, so that idle streams can take part of each."""

import threading
from collections.abc import Callable

import numpy as np

CLOSED = 0
_SIZE = 48
_own = threading.local()

Helper = Callable[[np.ndarray, np.ndarray], None]
"""Works from a board until that is closed, or until the second array's first cell is not zero."""


class Board:
    def __init__(self, on_open: Callable[[], None] = lambda: None) -> None:
        self.cells = np.zeros((1, _SIZE), np.int64)
        self.helper: Helper | None = None
        self._on_open = on_open

    def __enter__(self) -> None:
        _own.board = self

    def __exit__(self, *_: object) -> None:
        self.cells[0, CLOSED] = 1
        del _own.board


def own_cells(helper: Helper) -> np.ndarray:
    """This thread's board, for products that `helper` can help with."""
    board = getattr(_own, "board", None) or Board()
    if board.helper is None:
        board.helper = helper
        board._on_open()
    return board.cells
