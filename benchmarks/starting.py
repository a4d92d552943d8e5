"""From process start to the first result, with warm caches. Run `python -m benchmarks.starting`."""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.printing import cpu_name, table
from benchmarks.workloads import WORKLOADS

_QUESTION, _TEXT = "Who came?", "The vet came to Oslo on Monday."
_SCRIPT = """
import transformers
model = transformers.AutoModelFor{kind}.from_pretrained({model!r})
inputs = transformers.AutoTokenizer.from_pretrained({model!r})(*{texts!r}, return_tensors="pt")
print(model{call}(**inputs))
"""
_CASES = {
    "distilbert": ([_QUESTION, "--context", _TEXT], "QuestionAnswering", [_QUESTION, _TEXT], ""),
    "tag": (["--text", _TEXT], "TokenClassification", [_TEXT], ""),
    "greedy": (
        ["--text", _TEXT, "--to", "fr", "--beam", "1"], "Seq2SeqLM",
        [f"translate English to French: {_TEXT}"], ".generate",
    ),
}  # fmt: skip


def race(name: str) -> list[str]:
    (arguments, kind, texts, call), workload = _CASES[name], WORKLOADS[name]
    ours = ["-m", "trivium", workload.task, *arguments, "--model", workload.model]
    theirs = ["-c", _SCRIPT.format(kind=kind, model=workload.model, texts=texts, call=call)]
    with tempfile.TemporaryDirectory() as empty:
        first = _seconds(ours, TRIVIUM_CACHE=empty)
        turns = [(_seconds(ours, TRIVIUM_CACHE=empty), _seconds(theirs)) for _ in range(3)]
    own, other = map(min, zip(*turns, strict=True))
    return [name, f"{own:.1f}", f"{other:.1f}", f"{other / own:.2f}", f"{first:.0f}"]


def _seconds(arguments: list[str], **settings: str) -> float:
    environment, started = os.environ | settings | {"HF_HUB_OFFLINE": "1"}, time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


if __name__ == "__main__":
    print(cpu_name())
    table(
        ["work", "Trivium, s", "transformers, s", "ratio", "very first start, s"], map(race, _CASES)
    )
