"""Training against tuned `transformers`: the same network, learnt weights, batches and dropout.

Run `python -m benchmarks.training`.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from benchmarks.printing import cpu_name, table
from benchmarks.workloads import DATA
from trivium.api.objectives import TrainingData
from trivium.api.recipes import load_recipe
from trivium.checkpoints.tokenizer_files import quiet_transformers
from trivium.settings import Settings
from trivium.text.packing import Batch, Tokens
from trivium.training import machine as machines
from trivium.training.batches import plan_epoch
from trivium.training.learner import Learner

_MARIAN = {"width": 192, "encoder_layers": 3, "decoder_layers": 2, "pieces": 4000}
RUNS: dict[str, tuple[str, int, dict[str, Any]]] = {
    "tag": (
        "ud/en_ewt-ud-train.conllu.gz",
        3,
        {"model": "google-bert/bert-base-multilingual-cased"},
    ),
    "answer": ("squad/dev-v1.1.json.gz", 8, {"model": "sentence-transformers/all-MiniLM-L6-v2"}),
    "translate": (
        "multi30k/train",
        20,
        {"source": "fr", "target": "en", "optimiser": "adamw", **_MARIAN},
    ),
}
_CLASSES = {"tag": "TokenClassification", "answer": "QuestionAnswering", "translate": "Seq2SeqLM"}


def race(task: Any, data: Path, n_rounds: int) -> list[str]:
    file, n_steps, keys = RUNS[task]
    given = TrainingData.open(task, data / file, "none", None, "utf-8", None)
    with machines.claimed(Settings("cpu")) as machine:
        objective = given.objective(load_recipe(task, **keys), machine)
    learner, peer = Learner(objective, machine), _peer(task, objective, machine.dtype)
    batches = [update[0] for update in plan_epoch(objective.lengths, objective.recipe, 0)[:n_steps]]

    def ours() -> None:
        with machines.claimed(Settings("cpu")):
            for step, batch in enumerate(batches):
                learner.update([batch], step=step, epoch=0, rate=1e-5)

    inputs = [_padded(task, objective, batch) for batch in batches]  # the peer gets these for free
    seconds = [[_timed(run) for run in (ours, lambda: peer(inputs))] for _ in range(n_rounds + 1)]
    rates = sum(objective.lengths[batch].sum() for batch in batches) / np.min(seconds[1:], axis=0)
    return [
        task,
        machine.precision,
        *(f"{rate:,.0f}" for rate in rates),
        f"{rates[0] / rates[1]:.2f}",
    ]


def _timed(run: Callable[[], None]) -> float:
    started = time.perf_counter()
    run()
    return time.perf_counter() - started


def _peer(task: str, objective: Any, dtype: torch.dtype) -> Callable[[list[Any]], None]:
    recipe = objective.recipe
    rates = {"hidden_dropout_prob": recipe.dropout, "attention_probs_dropout_prob": 0.0}
    with tempfile.TemporaryDirectory() as folder, quiet_transformers():
        objective.save(Path(folder), {})
        model = getattr(transformers, f"AutoModelFor{_CLASSES[task]}").from_pretrained(
            folder, attn_implementation="sdpa", **({} if task == "translate" else rates)
        )
    model.train().get_input_embeddings().requires_grad_(task == "translate")
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, lr=1e-5, fused=True)

    def run(batches: list[dict[str, torch.Tensor]]) -> None:
        for inputs in batches:
            with torch.autocast("cpu", dtype, enabled=dtype != torch.float32):
                loss = model(**inputs).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, recipe.clip, foreach=True)
            optimiser.step()
            optimiser.zero_grad()

    return run


def _padded(task: str, objective: Any, examples: np.ndarray) -> dict[str, torch.Tensor]:
    def padded(sequences: list[Any], filler: int) -> np.ndarray:
        batch = Batch.pack([Tokens(np.array(ids)) for ids in sequences])
        return np.where(batch.packing.mask, batch.ids[batch.packing.rows], filler)

    if task == "translate":
        ids = [[*objective._student.sources[i], 0] for i in examples]
        own = {"labels": padded([[*objective._student.targets[i], 0] for i in examples], -100)}
    elif task == "tag":
        ids = [objective._examples[i][0].ids for i in examples]
        own = {"labels": np.full((len(ids), max(map(len, ids))), -100)}
        for row, (tokens, labels) in enumerate(objective._examples[i] for i in examples):
            own["labels"][row, tokens.read] = labels
    else:
        tokens, targets = zip(
            *(objective._tokens(objective._examples[i]) for i in examples), strict=True
        )
        ids, (starts, ends) = [one.ids for one in tokens], np.array(targets).T
        own = {"start_positions": starts, "end_positions": ends}
    inputs = {"input_ids": padded(ids, 0), "attention_mask": padded(ids, -1) >= 0, **own}
    return {name: torch.from_numpy(x).long() for name, x in inputs.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(RUNS))
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print(cpu_name())
    header = ["job", "precision", "Trivium, tokens/s", "transformers, tokens/s", "ratio"]
    table(header, (race(task, options.data, options.rounds) for task in options.tasks))
