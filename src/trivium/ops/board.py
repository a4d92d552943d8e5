"""Where a stream posts the work of each kernel, so that idle streams can take parts of it."""

import threading
from collections.abc import Callable

import numpy as np

CLOSED = 0
_SIZE = 32
_own = threading.local()

Helper = Callable[[np.ndarray, np.ndarray, int], None]
"""Works from a board, under a worker's number, until that is closed or the alarm is not zero."""


class Board:
    def __init__(self, n_workers: int = 1, on_open: Callable[[], None] = lambda: None) -> None:
        """The owner is worker 0, and each helper takes a number from `vacancies`."""
        self.cells = np.zeros((1, _SIZE), np.int64)
        self.n_workers = n_workers
        self.vacancies = list(range(n_workers - 1, 0, -1))
        self.helper: Helper | None = None
        self._on_open = on_open

    def __enter__(self) -> None:
        _own.board = self

    def __exit__(self, *_: object) -> None:
        self.cells[0, CLOSED] = 1
        del _own.board


def open_board(helper: Helper) -> Board:
    """This thread's board, now open to helpers."""
    board = getattr(_own, "board", None) or Board()
    if board.helper is None:
        board.helper = helper
        board._on_open()
    return board
