"""A network that is ready to run, and the batching that keeps every stream busy."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from trivium.errors import TriviumError
from trivium.ops import Ops
from trivium.runtime.streams import Run, streams
from trivium.text.packing import Batch, Tokens, group_by_length

T = TypeVar("T")
R = TypeVar("R")
Job = tuple[T, Sequence[Tokens]]
"""Anything that the caller wants back, and the sequences to run for it."""

_BATCHES_PER_ROUND = 12
"""For each stream. More sort better; fewer give the first result sooner."""
_GPU_BATCH_FACTOR = 16


@dataclass(frozen=True, eq=False)
class Engine:
    network: Any
    ops: Ops
    precision: str
    device: str
    n_threads: int

    def logits(self, jobs: Iterable[Job[T]]) -> Iterator[tuple[T, list[np.ndarray]]]:
        """For an encoder: (positions read, labels) logits for each sequence of each job."""
        return self.map(self._batch_logits, jobs, batch_tokens=640)

    def map(
        self,
        run: Callable[[list[Tokens]], Iterable[tuple[int, R]]],
        jobs: Iterable[Job[T]],
        *,
        batch_tokens: int,
    ) -> Iterator[tuple[T, list[R]]]:
        """Run all sequences in batches of similar length, and yield the jobs in order.

        One round runs while the next is prepared and the last is consumed. Calls whose `run` is
        equal may share batches.
        """
        batch_tokens *= 1 if self.device == "cpu" else _GPU_BATCH_FACTOR
        running: deque[_Round] = deque()
        caller = object()
        try:
            try:
                for some in _rounds(jobs, batch_tokens * _BATCHES_PER_ROUND * self._n_streams):
                    running.append(self._start(caller, run, some, batch_tokens, alone=not running))
                    if len(running) > 1:
                        yield from running[0].results()
                        running.popleft()
            except TriviumError:
                yield from _drain(running)  # a bad input does not cost the results before it
                raise
            yield from _drain(running)
        finally:
            for unwanted in running:
                unwanted.cancel()

    @property
    def _n_streams(self) -> int:
        return self.n_threads if self.device == "cpu" else 1

    def _start(
        self, caller: object, run: Run, jobs: list[Job], batch_tokens: int, *, alone: bool
    ) -> "_Round":
        sequences = [tokens for _, own in jobs for tokens in own]
        lengths = [len(tokens.ids) for tokens in sequences]
        share = max(len(lengths) // self._n_streams, 1) * max(lengths, default=0)
        batches = group_by_length(lengths, max_tokens=min(batch_tokens, share))
        wide = alone and len(batches) == 1 and self.ops.uses_torch_threads
        pool = streams(1, self.n_threads) if wide else streams(self._n_streams, 1)
        futures = [
            pool.submit(caller, run, [sequences[i] for i in b], batch_tokens) for b in batches
        ]
        return _Round(jobs, batches, futures)

    def _batch_logits(self, sequences: list[Tokens]) -> Iterable[tuple[int, np.ndarray]]:
        batch = Batch.pack(sequences)
        logits = self.network(self.ops, batch).cpu().numpy()
        return enumerate(np.split(logits, np.searchsorted(batch.read, batch.packing.starts[1:])))


@dataclass
class _Round:
    jobs: list[Job]
    batches: list[list[int]]
    futures: list[Future[Any]]

    def results(self) -> Iterator[tuple[Any, list[Any]]]:
        outputs: dict[int, Any] = {}
        for batch, future in zip(self.batches, self.futures, strict=True):
            outputs.update(zip(batch, future.result(), strict=True))
        first = 0
        for label, sequences in self.jobs:
            yield label, [outputs[i] for i in range(first, first + len(sequences))]
            first += len(sequences)

    def cancel(self) -> None:
        for future in self.futures:
            future.cancel()


def _drain(running: Iterable[_Round]) -> Iterator[tuple[Any, list[Any]]]:
    for started in running:
        yield from started.results()


def _rounds(jobs: Iterable[Job[T]], n_tokens: int) -> Iterator[list[Job[T]]]:
    some: list[Job[T]] = []
    size = 0
    try:
        for job in jobs:
            some.append(job)
            size += sum(len(tokens.ids) for tokens in job[1]) or 1
            if size >= n_tokens:
                yield some
                some, size = [], 0
    except TriviumError:
        yield some
        raise
    yield some
