"""The server under load, against the same work offline. Run `python -m benchmarks.serving`."""

import argparse
import http.client
import json
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from statistics import median
from typing import Any

from benchmarks.printing import cpu_name, table
from benchmarks.server import serving
from benchmarks.workloads import DATA, WORKLOADS


class Client:
    def __init__(self, address: str, task: str) -> None:
        self._connection, self._task = http.client.HTTPConnection(address), task

    def ask(self, given: Any) -> bool:
        if self._task == "answer":
            body = dict(zip(("question", "context"), given, strict=True))
        else:
            body = {"words": given} if self._task == "tag" else {"text": given, "target": "fr"}
        self._connection.request("POST", f"/v1/{self._task}", json.dumps(body).encode())
        reply = self._connection.getresponse()
        return bool(reply.read()) and reply.status == 200

    def megabytes(self) -> float:
        self._connection.request("GET", "/metrics")
        lines = self._connection.getresponse().read().decode().splitlines()
        return next(float(x.split()[1]) for x in lines if x.startswith("process_resident")) / 2**20


def measure(name: str, n_clients: int, seconds: float) -> list[str]:
    workload = WORKLOADS[name]
    inputs, _ = workload.sample(DATA)
    predictor, task = workload.predictor(), workload.task
    predictor.warm_up()
    offline = len(inputs) / _seconds(workload.predict, predictor, inputs)

    with serving(task, workload.model) as address:
        lone = Client(address, task)
        extra = [
            _seconds(lone.ask, x) - _seconds(workload.predict, predictor, [x]) for x in inputs[:40]
        ]
        numbers, started = count(), time.perf_counter()

        def load(_: int) -> list[bool]:
            client, outcomes = Client(address, task), []
            while time.perf_counter() - started < seconds:
                outcomes.append(client.ask(inputs[next(numbers) % len(inputs)]))
            return outcomes

        with ThreadPoolExecutor(n_clients) as pool:
            running = pool.map(load, range(n_clients))
            time.sleep(seconds / 3)
            early = Client(address, task).megabytes()
            outcomes = [outcome for own in running for outcome in own]
        rate, late = (
            len(outcomes) / (time.perf_counter() - started),
            Client(address, task).megabytes(),
        )
    shares = f"{rate:.1f}", f"{rate / offline:.0%}", str(outcomes.count(False))
    return [name, *shares, f"{early:.0f}, {late:.0f}", f"{1000 * median(extra):.1f}"]


def _seconds(work: Any, *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["distilbert", "tag", "beam"])
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    print(cpu_name())
    header = [
        "work",
        "requests/s",
        "of offline",
        "lost",
        "MB early, late",
        "ms added to a lone call",
    ]
    table(header, (measure(name, options.clients, options.seconds) for name in options.names))
