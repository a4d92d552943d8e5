"""The time to a tagger with 97.0 dev UPOS on English-EWT, against tuned multilingual BERT.

The peer gets a little over three times Trivium's time, with its schedule fitted into that. Its
reading of the data and its scoring are free.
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
from trivium.training.batches import plan_epoch
from trivium.training.schedules import rate_share

_GOAL = 97.0
_RECIPE = {"layers": 8, "epochs": 1, "rate": 1.5e-4, "evaluations": 1}
_PEER_RATE, _PEER_TIME = 1e-4, 3.1
_PEER_SCORED_AT = (0.6, 0.8, 1.0)


def race(name: str, data: Path) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        run = trivium.train("tag", data / EWT_TRAIN, dev=data / EWT_DEV, out=folder, **_RECIPE)
        own, accuracy = time.perf_counter() - started, run.scores["accuracy"]
    print(f"Trivium: {accuracy:.2f} after {own:.0f} s", flush=True)
    if accuracy < _GOAL:
        raise RuntimeError(f"the recipe did not reach {_GOAL}")
    theirs, reached = _train_peer(data, _PEER_TIME * own)
    return Outcome(own, theirs, "seconds", "`transformers`", is_bound=not reached)


def _train_peer(data: Path, allowed: float) -> tuple[float, bool]:
    objective, machine = objective_of("tag", data)
    plans = (plan_epoch(objective.lengths, objective.recipe, epoch) for epoch in count())
    batches = (padded("tag", objective, update[0]) for plan in plans for update in plan)
    seconds = 0.0
    with tempfile.TemporaryDirectory() as folder:
        peer = TunedTransformers("tag", objective, machine.dtype, Path(folder))
        for share in _PEER_SCORED_AT:
            while seconds < share * allowed:
                inputs, started = next(batches), time.perf_counter()
                peer.update(inputs, _PEER_RATE * rate_share("linear", 0.1, seconds / allowed))
                seconds += time.perf_counter() - started
            peer.model.save_pretrained(folder)
            accuracy = trivium.evaluate("tag", data / EWT_DEV, model=folder).accuracy
            print(f"transformers: {accuracy:.2f} after {seconds:.0f} s", flush=True)
            if accuracy >= _GOAL:
                return seconds, True
    return seconds, False
