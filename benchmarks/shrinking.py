"""A shrunk tagger against the peers on the original. Both models are trained once, and kept."""

from dataclasses import replace
from pathlib import Path

import trivium
from benchmarks.bulk import compare
from benchmarks.outcomes import Outcome
from benchmarks.workloads import EWT_DEV, EWT_TRAIN, Tagging
from trivium.files.cache import cache_path


def race(name: str, data: Path) -> Outcome:
    original, small = (cache_path("benchmarks", "tagger", size) for size in ("original", "small"))
    train, dev = data / EWT_TRAIN, data / EWT_DEV
    if not (small / "curves.png").exists():
        trivium.train("tag", train, dev=dev, out=original, epochs=2, overwrite=True)
        trivium.shrink(original, train, dev=dev, out=small, overwrite=True)
    workload = Tagging(str(original), EWT_DEV, 400)
    return compare(workload, data, own=replace(workload, model=str(small)))
