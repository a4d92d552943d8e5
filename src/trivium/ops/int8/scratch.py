"""Buffers that each thread reuses, so that they stay in its caches and cost no page faults."""

import threading

import numpy as np
from numpy.typing import DTypeLike

_CACHE_LINE = 64
_ROW_MULTIPLE = 16
_buffers = threading.local()


def round_up(n: int, multiple: int) -> int:
    return -(-n // multiple) * multiple


def zeros(n_rows: int, n_columns: int, dtype: DTypeLike = np.float32) -> np.ndarray:
    """A new matrix that starts on a cache line."""
    size = n_rows * n_columns * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    return np.ndarray((n_rows, n_columns), dtype, raw, -raw.ctypes.data % _CACHE_LINE)


def aligned(source: np.ndarray) -> np.ndarray:
    """The array itself if it starts on a cache line, or else a copy that does."""
    if source.flags.c_contiguous and not source.ctypes.data % _CACHE_LINE:
        return source
    copy = zeros(1, source.size, source.dtype).reshape(source.shape)
    copy[:] = source
    return copy


def matrix(name: str, n_rows: int, n_columns: int, dtype: DTypeLike = np.float32) -> np.ndarray:
    """This thread's buffer `name`, holding whatever its last use left. A name has one dtype."""
    buffer = _buffers.__dict__.get(name)
    size = (n_rows + _ROW_MULTIPLE) * n_columns
    if buffer is None or len(buffer) < size:
        buffer = _buffers.__dict__[name] = zeros(1, size, dtype)[0]
    return buffer[: n_rows * n_columns].reshape(n_rows, n_columns)


def with_spare_rows(view: np.ndarray) -> np.ndarray:
    """A `matrix`, grown into its spare room to a multiple of 16 rows."""
    shape = round_up(len(view), _ROW_MULTIPLE), view.shape[1]
    return np.lib.stride_tricks.as_strided(view, shape)
