"""One request at a time, which may use every core."""

from dataclasses import replace
from pathlib import Path

from benchmarks.bulk import compare
from benchmarks.outcomes import Outcome
from benchmarks.workloads import WORKLOADS

_SIZES = {"distilbert": 30, "tag": 100, "greedy": 30}


def race(name: str, data: Path) -> Outcome:
    return compare(replace(WORKLOADS[name], size=_SIZES[name]), data, lone=True)
