"""What a check of labelled data finds."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trivium.errors import InputError, LineError

SAMPLE_SIZE = 5
MAX_LISTED = 10_000
"""Of each kind of problem. Any more are only counted."""


@dataclass(frozen=True)
class Problem:
    where: str
    message: str
    kind: str


@dataclass
class Findings:
    examples: int = 0
    """How many can be used."""
    problems: list[Problem] = field(default_factory=list)
    sample: list[dict[str, Any]] = field(default_factory=list)
    problem_counts: dict[str, int] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    lengths: dict[str, dict[str, int]] = field(default_factory=dict)
    labels: dict[str, int] = field(default_factory=dict)

    def report(self, where: object, kind: str, detail: str = "") -> None:
        self.problem_counts[kind] = self.problem_counts.get(kind, 0) + 1
        if self.problem_counts[kind] <= MAX_LISTED:
            self.problems.append(Problem(str(where), f"{kind}: {detail}" if detail else kind, kind))

    def report_error(self, error: InputError) -> None:
        where = f"line {error.line}" if isinstance(error, LineError) else "the file"
        self.report(where, "unreadable", str(error))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A fault that ends the reading is one more problem."""
        try:
            yield
        except InputError as error:
            self.report_error(error)

    def accept(self, example: dict[str, Any]) -> None:
        self.examples += 1
        if len(self.sample) < SAMPLE_SIZE:
            self.sample.append(example)

    def measure(self, name: str, lengths: Iterable[int]) -> None:
        if len(values := np.fromiter(lengths, np.int64)):
            points = np.percentile(values, [0, 50, 95, 100], method="nearest").tolist()
            self.lengths[name] = dict(zip(("min", "median", "p95", "max"), points, strict=True))

    def count_labels(self, labels: Iterable[str]) -> None:
        self.labels = dict(Counter(labels).most_common())

    def find_repeats(
        self, examples: Iterable[tuple[object, Hashable]], in_dev: set[Hashable], what: str
    ) -> None:
        """`examples` are places with keys that are equal for equal examples."""
        first: dict[Hashable, object] = {}
        for where, key in examples:
            if key in first:
                self.report(where, "duplicate", f"the same {what} as {first[key]}")
            first.setdefault(key, where)
            if key in in_dev:
                self.report(where, "overlap with dev", f"this {what} is in dev too")

    def summary(self) -> list[str]:
        """A line for each kind of problem."""
        lines = []
        for kind, count in self.problem_counts.items():
            places = [problem.where for problem in self.problems if problem.kind == kind][:3]
            lines.append(f"{kind}: {count:,} ({', '.join(places)}{', …' * (count > 3)})")
        return lines
