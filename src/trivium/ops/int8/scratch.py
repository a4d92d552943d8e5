"""Buffers that each thread reuses, so that they stay in its caches and cost no page faults."""

import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

P = ParamSpec("P")
T = TypeVar("T")

_CACHE_LINE = 64
_ROW_MULTIPLE = 16
_MAX_VIEWS = 1000


class _Own(threading.local):
    def __init__(self) -> None:
        self.buffers: dict[str, np.ndarray] = {}
        self.views: dict[object, Any] = {}


_own = _Own()


def round_up(n: int, multiple: int) -> int:
    return -(-n // multiple) * multiple


def zeros(n_rows: int, n_columns: int, dtype: DTypeLike = np.float32) -> np.ndarray:
    """A new matrix that starts on a cache line."""
    return _on_cache_line(np.zeros, n_rows, n_columns, dtype)


def empty(n_rows: int, n_columns: int, dtype: DTypeLike) -> np.ndarray:
    """Like `zeros`, but rows that are never written take no memory."""
    return _on_cache_line(np.empty, n_rows, n_columns, dtype)


def _on_cache_line(
    new: Callable[..., np.ndarray], n_rows: int, n_columns: int, dtype: DTypeLike
) -> np.ndarray:
    size = n_rows * n_columns * np.dtype(dtype).itemsize
    raw = new(size + _CACHE_LINE, np.uint8)
    return np.ndarray((n_rows, n_columns), dtype, raw, -raw.ctypes.data % _CACHE_LINE)


def aligned(source: np.ndarray) -> np.ndarray:
    """The array itself if it starts on a cache line, or else a copy that does."""
    if source.flags.c_contiguous and not source.ctypes.data % _CACHE_LINE:
        return source
    copy = zeros(1, source.size, source.dtype).reshape(source.shape)
    copy[:] = source
    return copy


def remembered(make: Callable[P, T]) -> Callable[P, T]:
    """Keep views of this thread's buffers: making one takes as long as a kernel on one token."""

    def kept(*arguments: Any) -> Any:
        views = _own.views
        if (found := views.get((make, arguments))) is None:
            if len(views) > _MAX_VIEWS:
                views.clear()
            found = views[make, arguments] = cast(Any, make)(*arguments)
        return found

    return cast(Callable[P, T], kept)


@remembered
def matrix(name: str, n_rows: int, n_columns: int, dtype: DTypeLike = np.float32, /) -> np.ndarray:
    """This thread's buffer `name`, holding whatever its last use left. A name has one dtype."""
    size, buffers = (n_rows + _ROW_MULTIPLE) * n_columns, _own.buffers
    if name not in buffers or len(buffers[name]) < size:
        buffers[name] = zeros(1, size, dtype)[0]
        _own.views.clear()
    return buffers[name][: n_rows * n_columns].reshape(n_rows, n_columns)


@remembered
def matrices(name: str, count: int, n_rows: int, n_columns: int) -> np.ndarray:
    return matrix(name, count * n_rows, n_columns).reshape(count, n_rows, n_columns)


def with_spare_rows(view: np.ndarray) -> np.ndarray:
    """A `matrix`, grown into its spare room to a multiple of 16 rows."""
    shape = round_up(len(view), _ROW_MULTIPLE), view.shape[1]
    return np.lib.stride_tricks.as_strided(view, shape)
