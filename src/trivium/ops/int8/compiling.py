"""How kernels are compiled, and where the machine code is kept."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

from trivium.files.cache import cache_path

# Numba notices a change only in a kernel's own file, not in the helpers that it inlines.
SOURCES = tuple(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_FOLDER = str(cache_path("kernels", SOURCES))

# Kernels never allocate, so they can do without reference counts (`_nrt`).
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that Python calls. It runs without the GIL."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    host_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _FOLDER
    with suppress(RuntimeError):  # nowhere to write
        compiled.enable_caching()
    numba.config.CACHE_DIR = host_folder
    return compiled


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that only kernels call."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
