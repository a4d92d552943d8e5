"""The processes that `torchrun` started, or this one alone."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TypeVar

from trivium.errors import TriviumError

T = TypeVar("T")
R = TypeVar("R")

_ITEMS_PER_TURN = 1024


@dataclass(frozen=True)
class Processes:
    rank: int = 0
    count: int = 1

    @classmethod
    def launched(cls) -> "Processes":
        if "LOCAL_RANK" not in os.environ:
            return cls()
        return cls(int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1)))

    @property
    def is_first(self) -> bool:
        """The first process alone writes files and messages."""
        return not self.rank

    def gather(self, own: T) -> list[T]:
        """Every process's value, by rank."""
        if self.count == 1:
            return [own]
        import torch.distributed

        everyone = [own] * self.count
        torch.distributed.all_gather_object(everyone, own)
        return everyone

    def total(self, own: float) -> float:
        return sum(self.gather(own))

    def on_first(self, work: Callable[[], T]) -> T:
        """Do `work` in the first process. All get its result, or its error."""
        return self._together(work if self.is_first else lambda: None)[0]

    def map(self, predict: Callable[[Iterable[T]], Iterable[R]], items: Iterable[T]) -> Iterator[R]:
        """Like `predict(items)`, which gives one result each, with the work shared out."""
        if self.count == 1:
            yield from predict(items)
            return
        unread = iter(items)
        while turn := list(islice(unread, _ITEMS_PER_TURN * self.count)):
            size = -(-len(turn) // self.count)
            own = turn[self.rank * size : (self.rank + 1) * size]
            yield from chain.from_iterable(self._together(lambda: list(predict(own))))  # noqa: B023

    def _together(self, work: Callable[[], Any]) -> list[Any]:
        """An error in one process is raised in all, or the others would wait for ever."""
        try:
            outcome = work()
        except TriviumError as error:
            outcome = error
        outcomes = self.gather(outcome)
        for outcome in outcomes:
            if isinstance(outcome, TriviumError):
                raise outcome
        return outcomes


@contextmanager
def joined(device: str = "cpu") -> Iterator[Processes]:
    processes = Processes.launched()
    if processes.count == 1:
        yield processes
        return
    import torch.distributed

    if device != "cpu":
        torch.cuda.set_device(device)
    is_ours = not torch.distributed.is_initialized()
    if is_ours:
        torch.distributed.init_process_group("gloo" if device == "cpu" else "cpu:gloo,cuda:nccl")
    try:
        yield processes
    finally:
        if is_ours:
            torch.distributed.destroy_process_group()
