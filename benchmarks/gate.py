"""The quality gate: default settings against fp32. Run `python -m benchmarks.gate`."""

import argparse
import sys
from pathlib import Path
from typing import Any

from benchmarks.workloads import DATA, WORKLOADS, Workload
from trivium.files import cache

_MAX_LOSS = 0.3


def gate(workload: Workload, data: Path, precision: str, every: int) -> bool:
    inputs, gold = map(list, zip(*workload.examples(data)[::every], strict=True))
    predictor = workload.predictor(precision)
    results, reference = workload.predict(predictor, inputs), reference_results(workload, inputs)
    score, exact = workload.score(gold, results), workload.score(gold, reference)
    same = workload.same(results, reference)
    passed = exact - score <= _MAX_LOSS and same >= workload.min_same
    print(
        f"{workload.model}, {len(inputs)} {workload.unit}: {workload.metric} {score:.2f} in "
        f"{predictor.precision}, {exact:.2f} in fp32; {same:.2f}% the same; "
        f"{'passes' if passed else 'FAILS'}",
        flush=True,
    )
    return passed


def reference_results(workload: Workload, inputs: list[Any]) -> list[Any]:
    """Results in fp32. They are slow to get and never timed, so they are kept."""
    exact = workload.predictor("fp32")
    sequences = [tokens.ids.tolist() for _, own in workload.jobs(exact, inputs) for tokens in own]
    key = exact.checkpoint.fingerprint, getattr(exact, "search", None), sequences
    return cache.remembered(
        cache.cache_path("references", *key), lambda: workload.predict(exact, inputs)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(WORKLOADS), help=", ".join(WORKLOADS))
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--every", type=int, default=1, help="use every nth example of the file")
    given = parser.parse_args()
    verdicts = [gate(WORKLOADS[n], given.data, given.precision, given.every) for n in given.names]
    sys.exit(not all(verdicts))
