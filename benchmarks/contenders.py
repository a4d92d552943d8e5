"""Each contender lives in a process of its own, so that its peak memory is its own."""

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
    beam: int = 1
    lone: bool = False
    """Inputs come one at a time, and each may use every core."""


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
        self.outputs: list[Any] = []
        folder = cache_path("benchmarks", engine.name, work.folder)
        if not (folder / "done").exists():
            folder.mkdir(parents=True, exist_ok=True)
            with _process() as converter:
                converter.submit(_convert, engine, work, folder).result()
            (folder / "done").touch()
        with _process() as tuner:  # trying large batches must not count as its memory
            self.set_up = tuner.submit(_tune, engine, work, folder, sample).result()
        self._process = _process()
        self._process.submit(_start, engine, work, folder, self.set_up, sample).result()

    def take_turn(self) -> None:
        seconds, self.outputs = self._process.submit(_timed, self.inputs, self._lone).result()
        self.seconds = min(self.seconds, seconds)

    def finish(self) -> float | None:
        """Stop, and give the peak memory in MB where the system tells it."""
        with self._process:
            return self._process.submit(_peak_megabytes).result()


def _process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _convert(engine: Engine, work: Work, folder: Path) -> None:
    with (folder / "convert.log").open("w") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
        engine.convert(work, folder)


def _tune(engine: Engine, work: Work, folder: Path, sample: list[Any]) -> str:
    seconds = {}
    for name, run in engine.set_ups(work, folder):
        run(sample[::4])
        seconds[name] = _timed(sample, work.lone, run)[0]
    return min(seconds, key=seconds.__getitem__)


_chosen: list[Run] = []


def _start(engine: Engine, work: Work, folder: Path, set_up: str, sample: list[Any]) -> None:
    _chosen.append(next(run for name, run in engine.set_ups(work, folder) if name == set_up))
    _chosen[0](sample)


def _timed(inputs: list[Any], lone: bool, run: Run | None = None) -> tuple[float, list[Any]]:
    if lone:
        seconds, outputs = zip(*(_timed([one], False, run) for one in inputs), strict=True)
        return median(seconds), [output for [output] in outputs]
    start = time.perf_counter()
    outputs = (run or _chosen[0])(inputs)
    return time.perf_counter() - start, outputs


def _peak_megabytes() -> float | None:
    status = Path("/proc/self/status")  # getrusage would include the parent's peak
    if not status.exists():
        return None
    return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024
