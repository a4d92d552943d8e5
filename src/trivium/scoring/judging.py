"""A system's results on labelled data, in a form that suits all three jobs."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from trivium.runtime.processes import Processes

T = TypeVar("T")
Metric = Callable[[np.ndarray], float]
"""A score from the summed statistics of any set of cases."""
Progress = Callable[[Iterable[Any], int], Iterable[Any]]


class Case(NamedTuple):
    name: str
    length: int
    statistics: Sequence[float]
    loss: float
    """How bad this result is; 0 if it is right."""
    text: str
    gold: str
    predicted: str
    group: str = ""


@dataclass(frozen=True)
class Analysis:
    cases: list[Case]
    metrics: dict[str, Metric]
    """The main one comes first."""
    length_unit: str
    labels: dict[str, tuple[int, int, int]] = field(default_factory=dict)
    """How often each was right, wanted and predicted."""
    confusion: Counter[tuple[str, str]] = field(default_factory=Counter)
    confidences: list[tuple[float, bool]] = field(default_factory=list)
    """Each prediction's score, and whether it was right."""

    @cached_property
    def statistics(self) -> np.ndarray:
        return np.array([case.statistics for case in self.cases], float)


class Judged(NamedTuple):
    scores: Any
    analyse: Callable[[], Analysis] | None


@dataclass
class ModelRun:
    """A model to be scored. Scoring a file needs no PyTorch, so predictors are imported late."""

    model: Any
    options: dict[str, Any]
    progress: Progress
    processes: Processes

    def map(self, predict: Callable[[Iterable[Any]], Iterable[T]], items: list[Any]) -> list[T]:
        return list(self.progress(self.processes.map(predict, items), len(items)))

    def predictor(self, kind: type[T], **options: Any) -> T:
        if isinstance(self.model, kind):
            return self.model
        build: Callable[..., T] = kind
        return build(self.model, **self.options, **options)


def percentage(part: int, whole: int = 0) -> Metric:
    """The metric that is one statistic as a share of another."""
    return lambda sums: 100 * float(sums[part] / max(sums[whole], 1))
