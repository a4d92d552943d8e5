"""From process start to the first result, with warm caches."""

import tempfile
from pathlib import Path

from benchmarks.commands import run_module
from benchmarks.outcomes import Outcome
from benchmarks.scripts import both_commands
from benchmarks.workloads import WORKLOADS

_TEXT = "The vet came to Oslo on Monday."
_INPUTS = {"answer": ("Who came?", _TEXT), "tag": _TEXT.split(), "translate": _TEXT}


def race(name: str, data: Path) -> Outcome:
    workload = WORKLOADS[name]
    with tempfile.TemporaryDirectory() as folder:
        commands = both_commands(workload, [_INPUTS[workload.task]], Path(folder))
        first = run_module(*commands[0], TRIVIUM_CACHE=folder)
        settings = {"TRIVIUM_CACHE": folder, "HF_HUB_OFFLINE": "1"}
        turns = [[run_module(*one, **settings).seconds for one in commands] for _ in range(3)]
    print(f"Trivium's very first start, which compiles and calibrates: {first.seconds:.0f} s")
    own, theirs = map(min, zip(*turns, strict=True))
    return Outcome(own, theirs, "seconds", "`transformers`")
