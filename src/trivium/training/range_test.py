"""The learning-rate range test (Smith 2017, section 3.3)."""

from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from trivium.errors import TrainingError
from trivium.training.batches import plan_epoch
from trivium.training.learner import Learner
from trivium.training.watching import Watcher

_LOWEST, _HIGHEST = 1e-6, 1.0
_SMOOTHING = 0.8
_DIVERGED = 3
"""Times the lowest loss so far."""


@dataclass(frozen=True)
class RangeTest:
    suggestion: float
    """A tenth of the rate at which the loss was lowest."""
    rates: tuple[float, ...]
    losses: tuple[float, ...]


def range_test(learner: Learner, watcher: Watcher, n_steps: int) -> RangeTest:
    """Train while the rate grows exponentially, until the loss blows up."""
    objective = learner.objective
    plans = (plan_epoch(objective.lengths, objective.recipe, epoch) for epoch in count())
    rates: list[float] = np.geomspace(_LOWEST, _HIGHEST, n_steps).tolist()
    losses: list[float] = []
    average = 0.0
    with watcher.progress():
        for step, (rate, batches) in enumerate(
            zip(rates, chain.from_iterable(plans), strict=False)
        ):
            try:
                loss = learner.update(batches, step=step, epoch=0, rate=rate)
            except TrainingError:
                if not step:
                    raise
                break
            average = _SMOOTHING * average + (1 - _SMOOTHING) * loss
            losses.append(average / (1 - _SMOOTHING ** (step + 1)))
            watcher.tried((step + 1) / n_steps, rate, losses[-1])
            if step > n_steps // 5 and losses[-1] > _DIVERGED * min(losses[n_steps // 10 :]):
                break
    settled = min(n_steps // 10, len(losses) - 1)  # the first few have seen too little to judge
    best = rates[settled + int(np.argmin(losses[settled:]))]
    return RangeTest(float(f"{best / 10:.1g}"), tuple(rates[: len(losses)]), tuple(losses))
