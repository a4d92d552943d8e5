"""Each job through Python, HTTP and the command line. Run `python -m benchmarks.interfaces`.

It prints the share of each wait that is not the network's, worst first. The network's part is the
time in which any batch ran, under Python. A command's start is left out; it has its own row.
"""

import json
import random
import tempfile
import time
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.commands import run_module
from benchmarks.printing import cpu_name, table
from benchmarks.server import serving
from benchmarks.workloads import DATA, WORKLOADS
from trivium.runtime import streams

_QUESTION = "Who is standing on the ladder?"
_OPTIONS = {
    "answer": ([_QUESTION], {"question": _QUESTION}),
    "tag": (["--format", "jsonl"], {}),
    "translate": (["--to", "fr", "--beam", 1], {"target": "fr", "beam": 1}),
}


def _inputs() -> dict[str, dict[str, str]]:
    captions = (DATA / "multi30k/train.en").read_text().splitlines()
    chance, han = random.Random(0), [chr(code) for code in range(0x4E00, 0x4F00)]

    def prose(n: int) -> str:
        return "\n\n".join(" ".join(captions[i : i + 5]) for i in range(0, n, 5))

    def short(n: int) -> str:
        return "\n\n".join(" ".join(line.split()[:3]) for line in captions[:n])

    chinese = "。".join("".join(chance.choices(han, k=20)) for _ in range(300))
    return {
        "distilbert": {"a page": prose(40), "1,000 sentences": prose(1000), "Chinese": chinese},
        "tag": {"a page": prose(40), "10,000 short lines": short(10_000), "Chinese": chinese},
        "greedy": {"a page": prose(40), "2,000 short lines": short(2000)},
    }


def measure(name: str, texts: dict[str, str]) -> list[tuple[float, list[str]]]:
    workload, rows = WORKLOADS[name], []
    predictor, task = workload.predictor(), workload.task
    arguments, fields = _OPTIONS[task]
    call = partial(getattr(predictor, task), *[_QUESTION] * (task == "answer"))
    predictor.warm_up()

    def command(text: str) -> float:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "input.txt")).write_text(text, encoding="utf-8")
            whole = ["--read-all"] * (task == "answer")
            line = task, *arguments, path, *whole, "--model", workload.model
            return run_module("trivium", *line).seconds

    def request(text: str) -> None:
        body = fields | {"context" if task == "answer" else "text": text}
        connection.request("POST", f"/v1/{task}", json.dumps(body).encode())
        if (reply := connection.getresponse()).status != 200 or not reply.read():
            raise RuntimeError(f"the server answered {reply.status}")

    start = min(command("Yes.") for _ in range(3))
    with serving(task, workload.model) as address:
        for label, text in texts.items():
            python, network = _with_network_seconds(partial(call, text))
            connection = HTTPConnection(address)
            waits = python, _seconds(partial(request, text)), command(text) - start
            shares = [max(1 - network / wait, 0) for wait in waits]
            cells = [f"{x:.0%}" for x in shares]
            rows.append((max(shares), [f"{task}, {label}", f"{python:.2f}", *cells]))
    return rows


def _with_network_seconds(work: Callable[[], object]) -> tuple[float, float]:
    spans, run = [], streams._run

    def counted(batches: Any) -> None:
        started = time.perf_counter()
        run(batches)
        spans.append((started, time.perf_counter()))

    with patch.object(streams, "_run", counted):
        seconds = _seconds(work)
        time.sleep(0.05)  # the last stream hands back its result before it is counted
    busy = reached = 0.0
    for start, end in sorted(spans):
        busy, reached = busy + max(end - max(start, reached), 0), max(reached, end)
    return seconds, busy


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


if __name__ == "__main__":
    print(cpu_name())
    found = sorted((row for item in _inputs().items() for row in measure(*item)), reverse=True)
    table(["work", "seconds in Python", "Python", "HTTP", "command"], (row for _, row in found))
