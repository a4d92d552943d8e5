"""The learning rate, as a share of its peak, by the share of the run that is done."""

import math

from trivium.training.recipe import Schedule

_ONE_CYCLE_START = 1 / 25


def rate_share(schedule: Schedule, warmup: float, done: float) -> float:
    if done < warmup:
        if schedule == "one-cycle":  # Smith 2018, section 4.1, with cosines for its ramps
            return 1 - (1 - _ONE_CYCLE_START) * _falling_cosine(done / warmup)
        return done / warmup
    if schedule == "inverse-sqrt":  # Vaswani et al. 2017, section 5.3
        peak = max(warmup, 0.01)
        return math.sqrt(peak / max(done, peak))
    fallen = min((done - warmup) / (1 - warmup), 1)
    return 1 - fallen if schedule == "linear" else _falling_cosine(fallen)


def _falling_cosine(share: float) -> float:
    return (1 + math.cos(math.pi * share)) / 2
