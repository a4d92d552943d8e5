"""Training a model for any job, and finding a learning rate for it."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trivium.api.check import DocumentsGiven
from trivium.api.objectives import TrainingData
from trivium.api.recipes import load_recipe
from trivium.errors import InputError
from trivium.files.lines import FileName
from trivium.files.memory import Data
from trivium.settings import Device, Precision, Settings, Task, require_positive
from trivium.training.batches import with_enough_steps
from trivium.training.clock import Clock
from trivium.training.folder import CURVES, RunFolder, read_metrics, read_run
from trivium.training.learner import Learner
from trivium.training.loop import Loop
from trivium.training.machine import claimed
from trivium.training.plots import plot_curves, plot_range_test
from trivium.training.range_test import RangeTest, range_test
from trivium.training.state import State
from trivium.training.watching import Watcher


@dataclass(frozen=True)
class Run:
    """A finished run. It can be given wherever a model is wanted."""

    folder: Path
    scores: dict[str, Any]
    """Of the saved model, on dev."""
    best_step: int
    """0 if the starting model was not beaten."""
    steps: int
    seconds: float

    def __fspath__(self) -> str:
        return str(self.folder)


def train(
    task: Task,
    data: Data,
    *,
    out: FileName,
    dev: Data | None = None,
    documents: DocumentsGiven = None,
    recipe: FileName | None = None,
    resume: bool = False,
    overwrite: bool = False,
    encoding: str = "utf-8",
    columns: Mapping[str, str] | None = None,
    device: Device = "auto",
    precision: Precision = "auto",
    threads: int | None = None,
    quiet: bool = False,
    started: float | None = None,
    **changes: Any,
) -> Run:
    """Train on `data`, and keep the model that is best on `dev` in the folder `out`.

    Without `dev`, a tenth of the data is held out; `dev="none"` trains on all of it. `changes`
    are keys of the recipe, such as `model`, `epochs`, `minutes`, `seed` and `column`. `minutes`
    count from `started`, a reading of `time.monotonic`, or else from this call.
    """
    started = started or time.monotonic()
    asked, folder = load_recipe(task, recipe, **changes), RunFolder(Path(out).expanduser())
    if asked.model and Path(asked.model).expanduser().resolve() == folder.path.resolve():
        raise InputError("--out is the folder of the starting model; choose another")
    with claimed(Settings(device, precision, threads)) as machine:
        on_first = machine.processes.on_first
        watcher = Watcher(quiet=quiet or not machine.processes.is_first)
        earlier = on_first(lambda: folder.inspect(resume=resume, overwrite=overwrite))
        if earlier:  # a key that only one of the two commands gave must have had this value anyway
            before, now = earlier["recipe"] | earlier["asked"], asked.model_dump() | asked.asked
            keys = sorted({*earlier["asked"], *asked.asked})
            _require_same({key: before.get(key) for key in keys}, now, "the recipe's `{}`")
        settled = asked.changed(earlier.get("recipe", {}))
        given = TrainingData.open(task, data, dev, documents, encoding, columns)
        objective = given.objective(settled, machine)
        _require_same(earlier.get("identity", {}), objective.identity, "the {}")
        if "result" in earlier:
            watcher.say(f"The run in {folder.path} has already finished")
            return _result(folder.path)
        if machine.processes.is_first and not quiet and not earlier:
            objective.notes += given.summary(objective.recipe)
        objective.recipe = with_enough_steps(
            objective.recipe, objective.lengths, epochs_fixed=changes.get("epochs") is not None
        )
        on_first(folder.acquire)
        try:
            if not earlier:
                on_first(lambda: folder.begin(asked, objective))
            best = _run(Learner(objective, machine), folder, watcher, started).best
            assert best is not None
            curves = {folder.path.name: on_first(lambda: read_metrics(folder.path))}
            on_first(lambda: plot_curves(curves, objective.metric, folder.path / CURVES))
        finally:
            folder.release()
        watcher.finished(best, objective.metric, folder.path)
    return _result(folder.path)


def find_lr(
    task: Task,
    data: Data,
    *,
    documents: DocumentsGiven = None,
    recipe: FileName | None = None,
    steps: int = 100,
    plot: FileName | None = None,
    encoding: str = "utf-8",
    columns: Mapping[str, str] | None = None,
    device: Device = "auto",
    precision: Precision = "auto",
    threads: int | None = None,
    quiet: bool = False,
    **changes: Any,
) -> RangeTest:
    """Train for a moment at ever higher rates, suggest one, and draw the losses to `plot`."""
    require_positive("steps", steps)
    asked = load_recipe(task, recipe, **changes)
    with claimed(Settings(device, precision, threads)) as machine:
        objective = TrainingData.open(task, data, "none", documents, encoding, columns).objective(
            asked, machine
        )
        objective.recipe = with_enough_steps(objective.recipe, objective.lengths, epochs_fixed=True)
        watcher = Watcher(quiet=quiet or not machine.processes.is_first)
        result = range_test(Learner(objective, machine), watcher, steps)
        if plot is not None and machine.processes.is_first:
            plot_range_test(result.rates, result.losses, result.suggestion, Path(plot))
    return result


def _run(learner: Learner, folder: RunFolder, watcher: Watcher, started: float) -> State:
    state, tensors = folder.load_checkpoint()
    learner.restore(tensors)
    del tensors
    watcher.starting(learner, state.step)
    Loop(learner, state, folder, watcher, Clock(started, state.seconds)).run()
    return state


def _require_same(before: dict[str, Any], now: dict[str, Any], what: str) -> None:
    for key, value in before.items():
        if now.get(key) != value:
            raise InputError(
                f"cannot resume: {what.format(key)} has changed since the run began. "
                "Repeat the first command with --resume, or start again with --overwrite"
            )


def _result(folder: Path) -> Run:
    result = read_run(folder)["result"]
    best = result["best"]
    return Run(folder, best["scores"], best["step"], result["steps"], result["seconds"])
