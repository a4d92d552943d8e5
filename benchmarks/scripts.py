"""The same inputs as a `trivium` command and as a `transformers` script."""

import json
from pathlib import Path
from typing import Any

from benchmarks.workloads import Workload


def both_commands(workload: Workload, inputs: list[Any], folder: Path) -> list[list[object]]:
    task, ours, theirs = workload.task, folder / "ours.txt", folder / "theirs.jsonl"
    options: list[object] = [ours]
    if task == "answer":
        lines = [json.dumps({"question": question, "context": text}) for question, text in inputs]
        rows, options = inputs, ["--input", ours := ours.with_suffix(".jsonl")]
    elif task == "tag":
        lines = [" ".join(words) + "\n" for words in inputs]
        rows = [[line] for line in lines]
    else:
        lines, rows = inputs, [[f"translate English to French: {line}"] for line in inputs]
        options += ["--to", "fr", "--beam", 1]
    ours.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    theirs.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return [
        ["trivium", task, *options, "--model", workload.model],
        ["benchmarks.peers.script", task, workload.model, theirs],
    ]
