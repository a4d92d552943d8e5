"""The peak memory of a whole command in bulk, with warm caches."""

import tempfile
from pathlib import Path

from benchmarks.commands import run_module
from benchmarks.outcomes import Outcome
from benchmarks.scripts import both_commands
from benchmarks.workloads import WORKLOADS

_MOST_LINES = 400
"""`transformers` translates slowly, and neither side's memory grows beyond a few batches."""


def race(name: str, data: Path) -> Outcome:
    workload = WORKLOADS[name]
    inputs = workload.sample(data)[0][: _MOST_LINES if workload.task == "translate" else None]
    with tempfile.TemporaryDirectory() as folder:
        run_module(*both_commands(workload, inputs[:1], Path(folder))[0])
        own, theirs = (run_module(*one) for one in both_commands(workload, inputs, Path(folder)))
    return Outcome(own.megabytes, theirs.megabytes, "peak MB", "`transformers`")
