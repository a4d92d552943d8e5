"""Time Trivium and its peers in turn on the same input, or run the quality gate on whole files."""

import argparse
import sys
from pathlib import Path
from typing import Any

from benchmarks.contenders import Contender, Work
from benchmarks.peers.encoders import ENCODER_PEERS
from benchmarks.peers.translators import TRANSLATION_PEERS
from benchmarks.printing import cpu_name, table
from benchmarks.workloads import DATA, WORKLOADS, Trivium, Workload
from trivium.files import cache
from trivium.settings import Settings

_MAX_LOSS = 0.3
_LONE_SIZE = 30


def race(workload: Workload, data: Path, size: int | None, n_rounds: int, *, lone: bool) -> None:
    examples = workload.examples(data)
    size = min(size or (_LONE_SIZE if lone else workload.size), len(examples))
    inputs, gold = map(list, zip(*examples[:: len(examples) // size][:size], strict=True))
    exact = workload.predictor("fp32")
    sequences = [tokens for _, own in workload.jobs(exact, inputs) for tokens in own]
    work = Work(
        workload.task,
        exact.checkpoint.folder,
        Settings().n_threads,
        sequences,
        getattr(workload, "beam", 1),
        lone,
    )

    is_translation = workload.task == "translate"
    contenders = [Contender(Trivium(workload), work, inputs, inputs[::5])]
    for peer in TRANSLATION_PEERS if is_translation else ENCODER_PEERS:
        print(f"Tuning {peer.name}", file=sys.stderr)
        contenders.append(
            Contender(peer, work, sequences, sequences[:: 2 if is_translation else 5])
        )
    for _ in range(n_rounds):
        for contender in contenders:
            contender.take_turn()

    reference = _reference(workload, inputs)
    print(f"{size} {workload.unit}; fp32 scores {workload.score(gold, reference):.2f}\n")

    def row(contender: Contender) -> list[str]:
        results, peak = contender.outputs, contender.finish()
        if contender is not contenders[0]:
            results = workload.peer_results(exact, inputs, results)
        return [
            contender.engine.name,
            contender.set_up,
            f"{1000 * contender.seconds if lone else size / contender.seconds:.1f}",
            f"{workload.score(gold, results):.2f}",
            f"{workload.same(results, reference):.2f}%",
            "?" if peak is None else f"{peak:.0f}",
            f"{contender.seconds / contenders[0].seconds:.2f}",
        ]

    speed = "median ms" if lone else f"{workload.unit}/s"
    header = [
        "engine",
        "set-up",
        speed,
        workload.metric,
        "same as fp32",
        "peak MB",
        "Trivium's ratio",
    ]
    table(header, map(row, contenders))


def gate(workload: Workload, data: Path, precision: str) -> bool:
    inputs, gold = map(list, zip(*workload.examples(data), strict=True))
    predictor = workload.predictor(precision)
    results, reference = workload.predict(predictor, inputs), _reference(workload, inputs)
    score, exact = workload.score(gold, results), workload.score(gold, reference)
    same = workload.same(results, reference)
    passed = exact - score <= _MAX_LOSS and same >= workload.min_same
    print(
        f"{len(inputs)} {workload.unit}: {workload.metric} {score:.2f} in {predictor.precision}, "
        f"{exact:.2f} in fp32; {same:.2f}% the same; {'passes' if passed else 'FAILS'}"
    )
    return passed


def _reference(workload: Workload, inputs: list[Any]) -> list[Any]:
    """Results in fp32. They are slow to get and never timed, so they are kept."""
    exact = workload.predictor("fp32")
    sequences = [tokens.ids.tolist() for _, own in workload.jobs(exact, inputs) for tokens in own]
    key = exact.checkpoint.fingerprint, getattr(exact, "search", None), sequences
    return cache.remembered(
        cache.cache_path("references", *key), lambda: workload.predict(exact, inputs)
    )


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(WORKLOADS)}; all by default")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of public data")
    parser.add_argument("--size", type=int, help="examples to time, spread evenly over the file")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--gate", nargs="?", const="auto", metavar="PRECISION", help="run the quality gate"
    )
    parser.add_argument("--lone", action="store_true", help="time one request at a time")
    options = parser.parse_args()
    if unknown := set(options.names) - set(WORKLOADS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    if not options.data.is_dir():
        parser.error(f"there is no data in {options.data}; see docs/speed.md")
    print(cpu_name())
    passed = True
    for name in options.names or WORKLOADS:
        print(f"\n## {name}: {WORKLOADS[name].model}\n", flush=True)
        if options.gate:
            passed &= gate(WORKLOADS[name], options.data, options.gate)
        else:
            race(WORKLOADS[name], options.data, options.size, options.rounds, lone=options.lone)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
