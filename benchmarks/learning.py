"""The time to a tagger with 97.0 dev UPOS on English-EWT, against tuned multilingual BERT.

The peer gets three times Trivium's time, with its schedule fitted into that, so the ratio is only
a bound. Its reading of the data and its scoring are free.
"""

import tempfile
import time
from itertools import count
from pathlib import Path

import trivium
from benchmarks.outcomes import Outcome
from benchmarks.peers.training import TunedTransformers, padded
from benchmarks.training import objective_of
from benchmarks.workloads import EWT_DEV, EWT_TRAIN
from trivium.settings import Settings
from trivium.training.batches import plan_epoch
from trivium.training.machine import claimed
from trivium.training.schedules import rate_share

_GOAL = 97.0
_RECIPE = {"layers": 9, "epochs": 1, "min_steps": 0, "rate": 1.2e-4, "evaluations": 1}
_PEER_RATE, _RATIO = 1e-4, 3


def race(name: str, data: Path) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        run = trivium.train("tag", data / EWT_TRAIN, dev=data / EWT_DEV, out=folder, **_RECIPE)
        own, accuracy = time.perf_counter() - started, run.scores["accuracy"]
    print(f"Trivium: {accuracy:.2f} after {own:.0f} s", flush=True)
    if accuracy < _GOAL:
        raise RuntimeError(f"the recipe did not reach {_GOAL}")
    allowed = _RATIO * own
    accuracy = _peer_accuracy(data, allowed)
    print(f"transformers: {accuracy:.2f} after {allowed:.0f} s", flush=True)
    return Outcome(
        own, allowed, "seconds", "`transformers`", "over" if accuracy < _GOAL else "at most"
    )


def _peer_accuracy(data: Path, allowed: float) -> float:
    objective, machine = objective_of("tag", data)
    plans = (plan_epoch(objective.lengths, objective.recipe, epoch) for epoch in count())
    batches = (padded("tag", objective, update[0]) for plan in plans for update in plan)
    seconds = 0.0
    with tempfile.TemporaryDirectory() as folder:
        peer = TunedTransformers("tag", objective, machine.dtype, Path(folder))
        with claimed(Settings("cpu")):
            while seconds < allowed:
                inputs, started = next(batches), time.perf_counter()
                peer.update(inputs, _PEER_RATE * rate_share("linear", 0.1, seconds / allowed))
                seconds += time.perf_counter() - started
        peer.model.save_pretrained(folder)
        return trivium.evaluate("tag", data / EWT_DEV, model=folder, precision="fp32").accuracy
