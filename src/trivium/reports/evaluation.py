"""The report of an evaluation: one page that needs nothing else."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import jinja2
import numpy as np

from trivium.scoring.bootstrap import N_RESAMPLES, Difference, Estimate, difference, estimate
from trivium.scoring.judging import Analysis, Case, Judged
from trivium.settings import Task

_N_CASES = 25
_N_LENGTH_BINS = 5
_N_CONFIDENCE_BINS = 10
_MAX_LABELS = 25


class Report:
    """On one system, or on two that were judged on the same data."""

    def __init__(
        self, task: Task, data: str, names: Sequence[str], judged: Sequence[Judged]
    ) -> None:
        self.task, self.data, self.names = task, data, names
        self.scores = [one.scores for one in judged]
        self.analyses = [one.analyse() for one in judged if one.analyse]
        self.first = self.analyses[0]
        self.main_metric = next(iter(self.first.metrics))

    def html(self) -> str:
        loader = jinja2.PackageLoader("trivium.reports")
        pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
        helpers = {"zip": zip, "worst": worst, "confusion": confusion, "calibration": calibration}
        return pages.get_template("evaluation.html").render(
            report=self, n_resamples=N_RESAMPLES, **helpers
        )

    @cached_property
    def estimates(self) -> dict[str, list[Estimate]]:
        metrics = self.first.metrics.items()
        return {name: [estimate(a.statistics, f) for a in self.analyses] for name, f in metrics}

    @cached_property
    def differences(self) -> dict[str, Difference]:
        if len(self.analyses) < 2:
            return {}
        first, second = (analysis.statistics for analysis in self.analyses)
        return {name: difference(first, second, f) for name, f in self.first.metrics.items()}

    def by_length(self) -> list[tuple[str, int, list[float]]]:
        lengths = np.array([case.length for case in self.first.cases])
        shares = np.linspace(0, 1, _N_LENGTH_BINS + 1)[:-1]
        edges = [*np.unique(np.quantile(lengths, shares, method="lower")), lengths.max() + 1]
        bins = {f"{a} to {b - 1}": (a <= lengths) & (lengths < b) for a, b in pairwise(edges)}
        return self._slices(
            {name: np.flatnonzero(inside).tolist() for name, inside in bins.items()}
        )

    def by_group(self) -> list[tuple[str, int, list[float]]]:
        groups = defaultdict(list)
        for i, case in enumerate(self.first.cases):
            if case.group:
                groups[case.group].append(i)
        return sorted(self._slices(groups), key=lambda row: -row[1])

    def by_label(self) -> list[tuple[str, int, list[float]]]:
        """The F1 of each label."""
        rows = []
        for label, (_, n_wanted, _) in self.first.labels.items():
            counts = (analysis.labels.get(label, (0, 0, 0)) for analysis in self.analyses)
            rows.append((label, n_wanted, [200 * a / max(b + c, 1) for a, b, c in counts]))
        return sorted(rows, key=lambda row: -row[1])

    def disagreements(self, better: int) -> tuple[int, list[tuple[Case, ...]]]:
        """How many cases one system does better on, and those where it gains the most."""
        pairs = zip(*(analysis.cases for analysis in self.analyses), strict=True)
        won = [pair for pair in pairs if pair[better].loss < pair[1 - better].loss]
        return len(won), sorted(won, key=lambda p: p[better].loss - p[1 - better].loss)[:_N_CASES]

    def _slices(self, members: dict[str, list[int]]) -> list[tuple[str, int, list[float]]]:
        metric = self.first.metrics[self.main_metric]
        return [
            (name, len(rows), [metric(a.statistics[rows].sum(0)) for a in self.analyses])
            for name, rows in members.items()
        ]


def worst(analysis: Analysis) -> list[tuple[Case]]:
    wrong = (case for case in analysis.cases if case.loss > 0)
    return [(case,) for case in sorted(wrong, key=lambda case: -case.loss)[:_N_CASES]]


def confusion(analysis: Analysis) -> tuple[list[str], list[list[int]]]:
    """The commonest labels, and the counts for gold (rows) against predicted."""
    sizes: dict[str, int] = defaultdict(int)
    for pair, count in analysis.confusion.items():
        for label in pair:
            sizes[label] += count
    labels = sorted(sorted(sizes, key=lambda label: -sizes[label])[:_MAX_LABELS])
    return labels, [[analysis.confusion[gold, found] for found in labels] for gold in labels]


def calibration(analysis: Analysis) -> dict[str, Any]:
    """Mean confidence, share right and size for each bin, and their mean gap (Guo et al. 2017)."""
    scores, right = np.array(analysis.confidences).T
    bins = np.minimum((scores * _N_CONFIDENCE_BINS).astype(int), _N_CONFIDENCE_BINS - 1)
    members = [bins == number for number in np.unique(bins)]
    points = [
        (scores[inside].mean(), right[inside].mean(), int(inside.sum())) for inside in members
    ]
    return {"points": points, "gap": 100 * sum(abs(x - y) * n for x, y, n in points) / len(scores)}
