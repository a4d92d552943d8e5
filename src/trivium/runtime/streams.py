"""One single-threaded stream per core, each with its own batch: faster than sharing one batch."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import torch

T = TypeVar("T")

_pools: dict[tuple[int, int, int], ThreadPoolExecutor] = {}
_starting = threading.Lock()


def submit(work: Callable[[], T], *, n_streams: int, threads_each: int) -> Future[T]:
    """Run `work` without gradients, on a pool that all models of this process share."""
    key = os.getpid(), n_streams, threads_each  # a forked child inherits no threads
    with _starting:
        if key not in _pools:
            _pools[key] = _start(n_streams, threads_each)
    return _pools[key].submit(torch.no_grad()(work))


def _start(n_streams: int, threads_each: int) -> ThreadPoolExecutor:
    host_threads = torch.get_num_threads()
    everyone = threading.Barrier(n_streams)

    def set_up() -> None:
        torch.get_num_threads()  # or the thread's first operation would adopt the global count
        torch.set_num_threads(threads_each)
        everyone.wait()

    pool = ThreadPoolExecutor(n_streams, thread_name_prefix="trivium")
    for started in [pool.submit(set_up) for _ in range(n_streams)]:
        started.result()
    # The count is kept per thread, but the last one set is also the default for new threads.
    torch.set_num_threads(host_threads)
    return pool
