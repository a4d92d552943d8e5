"""Each contender lives in a process of its own, apart from the others' threads and settings."""

import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, Protocol

from trivium.files.cache import cache_path
from trivium.text.packing import Tokens

Run = Callable[[list[Any]], list[Any]]


@dataclass(frozen=True)
class Work:
    task: str
    folder: Path
    n_threads: int
    sequences: list[Tokens]
    """What the network must read, for the peers."""
    lone: bool
    """Inputs come one at a time, and each may use every core."""
    beam: int = 1
    references: dict[bytes, list[int]] | None = None
    """If given, what the translation of each source's ids is forced to be."""


class Engine(Protocol):
    @property
    def name(self) -> str: ...

    def convert(self, work: Work, folder: Path) -> None: ...

    def set_ups(self, work: Work, folder: Path) -> Iterator[tuple[str, Run]]: ...


class Contender:
    def __init__(self, engine: Engine, work: Work, inputs: list[Any], sample: list[Any]) -> None:
        """Convert the model, and find the engine's fastest set-up on `sample`."""
        self.engine, self.inputs, self._lone = engine, inputs, work.lone
        self.seconds = float("inf")
        self._outputs: list[Any] = []
        folder = cache_path("benchmarks", engine.name, work.folder)
        if not (folder / "done").exists():
            folder.mkdir(parents=True, exist_ok=True)
            with own_process() as converter:
                converter.submit(_convert, engine, work, folder).result()
            (folder / "done").touch()
        self._process = own_process()
        self._process.submit(_load, engine, work, folder).result()
        self.tune(sample)

    def tune(self, sample: list[Any]) -> None:
        self.set_up, self.tuned_seconds = self._process.submit(_tune, sample, self._lone).result()

    def take_turn(self) -> None:
        seconds, self._outputs = self._process.submit(
            _timed, self.set_up, self.inputs, self._lone
        ).result()
        self.seconds = min(self.seconds, seconds)

    def finish(self) -> list[Any]:
        """Stop, and give the last turn's outputs."""
        self._process.shutdown()
        return self._outputs


def own_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _convert(engine: Engine, work: Work, folder: Path) -> None:
    with (folder / "convert.log").open("w") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
        engine.convert(work, folder)


_set_ups: dict[str, Run] = {}


def _load(engine: Engine, work: Work, folder: Path) -> None:
    _set_ups.update(engine.set_ups(work, folder))


def _tune(sample: list[Any], lone: bool) -> tuple[str, float]:
    seconds = {}
    for name, run in _set_ups.items():
        run(sample[::8])
        seconds[name] = _timed(name, sample, lone)[0]
    return min(seconds.items(), key=lambda item: item[1])


def _timed(set_up: str, inputs: list[Any], lone: bool) -> tuple[float, list[Any]]:
    if lone:
        seconds, outputs = zip(*(_timed(set_up, [one], False) for one in inputs), strict=True)
        return median(seconds), [output for [output] in outputs]
    start = time.perf_counter()
    outputs = _set_ups[set_up](inputs)
    return time.perf_counter() - start, outputs
