"""How far a run has come. With the learner's tensors, this is all that a checkpoint holds."""

from dataclasses import dataclass, field
from typing import Any

Record = dict[str, Any]
"""A line of `metrics.jsonl`: a stretch of steps, or an evaluation if it has `scores`."""


@dataclass
class State:
    step: int = 0
    epoch: int = 0
    place: int = 0
    """Updates done in this epoch."""
    done: float = 0.0
    """The share of the schedule, from 0 to 1."""
    seconds: float = 0.0
    n_averaged: int = 0
    n_evaluated: int = -1
    """The last point of evaluation that was passed; 0 is the starting model."""
    n_worse: int = 0
    """Evaluations since the best."""
    losses: list[float] = field(default_factory=list)
    """Since the last evaluation."""
    best: Record | None = None
    records: list[Record] = field(default_factory=list)
