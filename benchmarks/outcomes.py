"""What a row of the table comes to."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple


class Outcome(NamedTuple):
    own: float
    theirs: float
    unit: str
    """A rate, which ends in /s, is better high; anything else is better low."""
    peer: str
    bound: str = ""
    """Such as "over", where `theirs` is only a bound."""

    @property
    def ratio(self) -> float:
        return self.own / self.theirs if self.unit.endswith("/s") else self.theirs / self.own

    def cells(self) -> list[str]:
        own, theirs = (f"{x:,.{int(x < 200)}f}" for x in (self.own, self.theirs))
        over = self.bound and f"{self.bound} "
        return [self.unit, own, over + theirs, self.peer, f"{over}{self.ratio:.2f}"]


def race(module: str, name: str, data: Path) -> Outcome:
    return import_module(f"benchmarks.{module}").race(name, data)
