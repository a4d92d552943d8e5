"""Training against tuned `transformers`: the same network, learnt weights, batches and dropout."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.outcomes import Outcome
from benchmarks.peers.training import TunedTransformers, padded
from benchmarks.workloads import EWT_TRAIN
from trivium.api.objectives import TrainingData
from trivium.api.recipes import load_recipe
from trivium.settings import Settings
from trivium.training.batches import plan_epoch
from trivium.training.learner import Learner
from trivium.training.machine import Machine, claimed


class Run(NamedTuple):
    file: str
    n_steps: int
    keys: dict[str, Any]


_MARIAN = {"width": 192, "encoder_layers": 3, "decoder_layers": 2, "pieces": 4000}
RUNS = {
    "tag": Run(EWT_TRAIN, 3, {"model": "google-bert/bert-base-multilingual-cased"}),
    "answer": Run("squad/dev-v1.1.json.gz", 8, {"model": "sentence-transformers/all-MiniLM-L6-v2"}),
    "translate": Run(
        "multi30k/train", 20, {"source": "fr", "target": "en", "optimiser": "adamw", **_MARIAN}
    ),
}
_RATE, _ROUNDS = 1e-5, 3


def objective_of(task: Any, data: Path) -> tuple[Any, Machine]:
    given = TrainingData.open(task, data / RUNS[task].file, "none", None, "utf-8", None)
    with claimed(Settings("cpu")) as machine:
        return given.objective(load_recipe(task, **RUNS[task].keys), machine), machine


def race(task: str, data: Path) -> Outcome:
    objective, machine = objective_of(task, data)
    learner, plan = Learner(objective, machine), plan_epoch(objective.lengths, objective.recipe, 0)
    batches = [update[0] for update in plan[: RUNS[task].n_steps]]
    inputs = [padded(task, objective, batch) for batch in batches]  # the peer gets these for free
    with tempfile.TemporaryDirectory() as folder:
        peer = TunedTransformers(task, objective, machine.dtype, Path(folder))

    def ours() -> None:
        for step, batch in enumerate(batches):
            learner.update([batch], step=step, epoch=0, rate=_RATE)

    def theirs() -> None:
        for batch in inputs:
            peer.update(batch, _RATE)

    with claimed(Settings("cpu")):  # both get its threads, and an allocator that keeps memory
        _, *turns = ([_timed(ours), _timed(theirs)] for _ in range(1 + _ROUNDS))
    rates = sum(objective.lengths[batch].sum() for batch in batches) / np.min(turns, axis=0)
    return Outcome(*rates, "tokens/s", "`transformers`")


def _timed(run: Callable[[], None]) -> float:
    started = time.perf_counter()
    run()
    return time.perf_counter() - started
