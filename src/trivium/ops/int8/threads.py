"""Running kernels on PyTorch's threads, which spin between operations and would starve others."""

import ctypes
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch

_Callback = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64, ctypes.c_void_p)


@cache
def _parallel_for() -> Any:
    """From PyTorch's stable C interface, `torch/csrc/stable/c/shim.h`."""
    files = Path(torch.__file__).with_name("lib").glob("*torch_cpu.*")
    [library] = (file for file in files if file.suffix in (".so", ".dylib", ".dll"))
    function = ctypes.CDLL(str(library)).torch_parallel_for
    function.argtypes = [*[ctypes.c_int64] * 3, _Callback, ctypes.c_void_p]
    return function


def on_every_thread(work: Callable[[int], None]) -> None:
    """Call `work` once with each number below `torch.get_num_threads()`."""
    failures: list[BaseException] = []
    waiting = set(range(torch.get_num_threads()))

    def run(first: int, end: int, _: object) -> None:
        try:
            for worker in range(first, end):
                work(worker)
                waiting.remove(worker)
        except BaseException as failure:  # ctypes would print it and go on
            failures.append(failure)

    _parallel_for()(0, len(waiting), 1, _Callback(run), None)
    if waiting:
        raise failures[0] if failures else RuntimeError("a product was left unfinished")
