"""A run's output folder: the best model, the checkpoint, the recipe and the metrics."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import filelock
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from trivium.checkpoints.checkpoint import OWN_FILE
from trivium.checkpoints.saving import MODEL_FILES, write_description
from trivium.errors import InputError, TrainingError
from trivium.files.atomic import move_into_place, replacing
from trivium.training.objective import Objective
from trivium.training.recipe import Recipe
from trivium.training.state import Record, State

RUN_FORMAT = 1
RUN, CHECKPOINT, METRICS = "run.json", "checkpoint.safetensors", "metrics.jsonl"
RECIPE, CURVES = "recipe.toml", "curves.png"
_LOCK, _DRAFTS = ".lock", ".drafts"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = filelock.FileLock(path / _LOCK, blocking=False)

    def inspect(self, *, resume: bool, overwrite: bool) -> dict[str, Any]:
        """The `run.json` of the run to resume, or nothing for a new run."""
        if resume and overwrite:
            raise InputError("give --resume or --overwrite, not both")
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file; --out must be a folder")
        has_run = (self.path / RUN).exists()
        if resume and has_run:
            return read_run(self.path)
        if not overwrite and any(file.name != _LOCK for file in self.path.glob("*")):
            advice = "--resume to go on with its run, " if has_run else ""
            raise InputError(f"{self.path} is not empty; give {advice}--overwrite or another --out")
        return {}

    def acquire(self) -> None:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            raise InputError(f"another run is writing to {self.path}") from None
        except OSError as error:
            raise InputError(f"cannot write to {self.path}: {error.strerror}") from error
        for draft in self.path.glob(".*.part"):  # left by a run that was killed
            draft.unlink()

    def release(self) -> None:
        if self._lock.is_locked:
            self._lock.release()
            (self.path / _LOCK).unlink(missing_ok=True)

    def begin(self, asked: Recipe, objective: Objective) -> None:
        """An older model stays until the new run has one to put in its place."""
        run = {
            "format": RUN_FORMAT,
            "task": asked.task,
            "metric": objective.metric,
            "identity": objective.identity,
            "asked": asked.asked,
            "recipe": objective.recipe.model_dump(),
        }
        with self._writing("the run's description"):
            for name in (CHECKPOINT, METRICS, CURVES):
                (self.path / name).unlink(missing_ok=True)
            self._write(RUN, json.dumps(run, indent=2))
            self._write(RECIPE, objective.recipe.to_toml())

    def finish(self, state: State) -> None:
        with self._writing("the run's description"):
            result = {"best": state.best, "steps": state.step, "seconds": state.seconds}
            self._write(RUN, json.dumps(read_run(self.path) | {"result": result}, indent=2))
            (self.path / CHECKPOINT).unlink(missing_ok=True)

    def save_metrics(self, records: list[Record]) -> None:
        with self._writing(METRICS):
            self._write(METRICS, "".join(json.dumps(record) + "\n" for record in records))

    def save_model(self, objective: Objective, record: Record) -> None:
        drafts = self.path / _DRAFTS
        shutil.rmtree(drafts, ignore_errors=True)
        try:
            with self._writing("the model"):
                drafts.mkdir()
                own = objective.save(drafts, record["scores"])
                recipe = objective.recipe
                write_description(drafts, recipe.task, recipe.model_dump(), record, own)
                new = sorted(drafts.iterdir(), key=lambda file: file.name == OWN_FILE)
                stale = {file.name for kind in MODEL_FILES for file in self.path.glob(kind)}
                for file in new:
                    move_into_place(file, self.path / file.name)
                for name in stale - {file.name for file in new}:
                    (self.path / name).unlink()
        finally:
            shutil.rmtree(drafts, ignore_errors=True)

    def save_checkpoint(self, state: State, tensors: dict[str, Tensor]) -> None:
        with (
            self._writing("a checkpoint"),
            replacing(self.path / CHECKPOINT, durable=True) as draft,
        ):
            save_file(tensors, draft, {"state": json.dumps(asdict(state))})

    def load_checkpoint(self) -> tuple[State, dict[str, Tensor]]:
        """A fresh state if the run stopped before its first checkpoint."""
        path = self.path / CHECKPOINT
        if not path.exists():
            return State(), {}
        try:
            with safe_open(path, "pt") as file:
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                return State(**json.loads(file.metadata()["state"])), tensors
        except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged; --overwrite starts the run again") from error

    def _write(self, name: str, text: str) -> None:
        with replacing(self.path / name) as draft:
            draft.write_text(text, encoding="utf-8")

    @contextmanager
    def _writing(self, what: str) -> Iterator[None]:
        try:
            yield
        except (OSError, SafetensorError) as error:
            raise TrainingError(
                f"cannot write {what} to {self.path}: {getattr(error, 'strerror', None) or error}. "
                "What was saved before is intact; make room, and go on with --resume"
            ) from error


def read_run(folder: Path) -> dict[str, Any]:
    try:
        run = json.loads((folder / RUN).read_bytes())
        is_newer = run["format"] > RUN_FORMAT
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} holds no training run: it has no readable {RUN}") from error
    if is_newer:
        raise InputError(f"the run in {folder} was made by a newer Trivium; upgrade to open it")
    return run


def read_metrics(folder: Path) -> list[Record]:
    try:
        return [json.loads(line) for line in (folder / METRICS).read_bytes().splitlines()]
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} has no readable {METRICS}") from error
