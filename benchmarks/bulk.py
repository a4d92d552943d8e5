"""Trivium and its peers take turns on the same input."""

from pathlib import Path

from benchmarks.contenders import Contender, Work
from benchmarks.gate import reference_results
from benchmarks.marian import MarianShape
from benchmarks.outcomes import Outcome
from benchmarks.peers.encoders import ENCODER_PEERS
from benchmarks.peers.translators import TRANSLATION_PEERS
from benchmarks.printing import table
from benchmarks.workloads import WORKLOADS, Trivium, Workload
from trivium.settings import Settings

_ROUNDS = 3


def race(name: str, data: Path) -> Outcome:
    return compare(MarianShape.made(data) if name == "marian" else WORKLOADS[name], data)


def compare(
    workload: Workload, data: Path, *, lone: bool = False, own: Workload | None = None
) -> Outcome:
    """With `own`, Trivium runs that in the place of what the peers run."""
    inputs, gold = workload.sample(data)
    exact = workload.predictor("fp32")
    sequences = [tokens for _, some in workload.jobs(exact, inputs) for tokens in some]
    folder, n_threads = exact.checkpoint.folder, Settings().n_threads
    work = Work(workload.task, folder, n_threads, sequences, lone, **workload.search())

    ours = Contender(Trivium(own or workload), work, inputs, inputs[::5])
    engines, stride = (TRANSLATION_PEERS, 2) if workload.task == "translate" else (ENCODER_PEERS, 5)
    peers = [Contender(engine, work, sequences, sequences[::stride]) for engine in engines]
    if len(peers) > 1 and not lone:  # a small sample is unkind to large batches
        min(peers, key=lambda peer: peer.tuned_seconds).tune(sequences)
    for _ in range(_ROUNDS):
        for contender in (ours, *peers):
            contender.take_turn()

    def figure(contender: Contender) -> float:
        return 1000 * contender.seconds if lone else len(inputs) / contender.seconds

    def row(contender: Contender) -> list[str]:
        results = contender.finish()
        if contender is not ours:
            results = workload.peer_results(exact, inputs, results)
        quality = workload.score(gold, results), workload.same(results, reference)
        cells = f"{figure(contender):.1f}", *(f"{x:.2f}" for x in quality)
        return [contender.engine.name, contender.set_up, *cells]

    reference = reference_results(workload, inputs)
    print(f"{len(inputs)} {workload.unit}; fp32 scores {workload.score(gold, reference):.2f}\n")
    unit = "median ms" if lone else f"{workload.unit}/s"
    table(["engine", "set-up", unit, workload.metric, "% same as fp32"], map(row, (ours, *peers)))
    fastest = min(peers, key=lambda peer: peer.seconds)
    return Outcome(figure(ours), figure(fastest), unit, fastest.engine.name)
