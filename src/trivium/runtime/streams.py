"""One single-threaded stream per core, each with its own batch: faster than sharing one batch.

Callers take turns, so a long document holds up a short request for one batch at most. Small batches
that are waiting for the same network run as one, and nothing ever waits for company. A stream
with no batch of its own takes part of another's int8 kernels, so a lone request uses many cores.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch

from trivium.ops.board import Board
from trivium.text.packing import Tokens

_MAX_WORKERS = 16
"""On one batch. Every stream keeps working memory for each of them."""

T = TypeVar("T")
Run = Callable[[list[Tokens]], Iterable[tuple[int, Any]]]
"""Gives each sequence's index and its output, in any order."""


class _Batch(NamedTuple):
    run: Run
    sequences: list[Tokens]
    max_tokens: int
    future: Future[Sequence[Any]]


class Streams:
    """All the models of a process share these."""

    def __init__(self, n_streams: int, threads_each: int) -> None:
        self._waiting: dict[object, deque[_Batch]] = {}
        self._boards: list[Board] = []
        self._n_streams, self._lock = n_streams, threading.Lock()
        self._alarm = np.zeros((1, 1), np.int64)  # calls helpers back while any batch waits
        host_threads, everyone = torch.get_num_threads(), threading.Barrier(n_streams)

        def set_up() -> None:
            torch.get_num_threads()  # or the thread's first operation would adopt the global count
            torch.set_num_threads(threads_each)
            torch.set_grad_enabled(False)
            everyone.wait()

        self._pool = ThreadPoolExecutor(n_streams, thread_name_prefix="trivium")
        for started in [self._pool.submit(set_up) for _ in range(n_streams)]:
            started.result()
        # The count is kept per thread, but the last one set is also the default for new threads.
        torch.set_num_threads(host_threads)

    def call(self, work: Callable[[], T]) -> T:
        return self._pool.submit(work).result()

    def submit(
        self, caller: object, run: Run, sequences: list[Tokens], max_tokens: int
    ) -> Future[Sequence[Any]]:
        batch = _Batch(run, sequences, max_tokens, Future())
        with self._lock:
            self._waiting.setdefault(caller, deque()).append(batch)
            self._alarm[:] = 1
        self._pool.submit(self._serve)
        return batch.future

    def _serve(self) -> None:
        with self._lock:
            taken = self._take()
            board = Board(min(self._n_streams, _MAX_WORKERS), self._call_for_help)
            self._alarm[:] = len(self._waiting)
            self._boards.append(board)
        with board:
            _run([batch for batch in taken if batch.future.set_running_or_notify_cancel()])
        with self._lock:
            self._boards.remove(board)
        self._help()

    def _call_for_help(self) -> None:
        with suppress(RuntimeError):  # the interpreter is exiting
            for _ in range(0 if self._waiting else self._n_streams - len(self._boards)):
                self._pool.submit(self._help)

    def _help(self) -> None:
        with self._lock:
            board = next((one for one in self._boards if one.helper and one.vacancies), None)
            if not board or not board.helper or self._waiting:
                return
            worker = board.vacancies.pop()
        board.helper(board.cells, self._alarm, worker)
        with self._lock:
            board.vacancies.append(worker)

    def _take(self) -> list[_Batch]:
        """The next caller's batch, and those of the callers after it that fit beside it."""
        taken: list[_Batch] = []
        lengths: list[int] = []
        for caller, own in list(self._waiting.items()):
            more = lengths + [len(tokens.ids) for tokens in own[0].sequences]
            fits = max(sum(more), max(more) * len(more) // 2) <= own[0].max_tokens
            if not taken or (fits and own[0].run == taken[0].run):
                taken.append(own.popleft())
                lengths = more
                del self._waiting[caller]
                if own:
                    self._waiting[caller] = own  # at the back
        return taken


def _run(batches: list[_Batch]) -> None:
    """A batch is handed back as soon as its own sequences are done."""
    owners = [(batch, i) for batch in batches for i in range(len(batch.sequences))]
    outputs: dict[Future[Any], dict[int, Any]] = {batch.future: {} for batch in batches}
    try:
        sequences = [batch.sequences[i] for batch, i in owners]
        for index, output in batches[0].run(sequences) if batches else ():
            batch, i = owners[index]
            (own := outputs[batch.future])[i] = output
            if len(own) == len(batch.sequences):
                batch.future.set_result([own[i] for i in range(len(own))])
    except BaseException as error:
        for batch in (batch for batch in batches if not batch.future.done()):
            if len(batches) == 1:
                batch.future.set_exception(error)
            else:
                _run([batch])  # so that only the one at fault fails


_all: dict[tuple[int, int, int], Streams] = {}
_starting = threading.Lock()


def streams(n_streams: int, threads_each: int) -> Streams:
    key = os.getpid(), n_streams, threads_each  # a forked child inherits no threads
    with _starting:
        if key not in _all:
            _all[key] = Streams(n_streams, threads_each)
        return _all[key]
