"""Training an answerer: a softmax over each window for the start, and one for the end."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from trivium.answer.abstaining import tune_threshold
from trivium.answer.data import Question, read_labelled
from trivium.answer.documents.collection import Documents
from trivium.answer.documents.grounding import report_missing
from trivium.answer.examples import Example, prepare
from trivium.answer.predictor import Answerer, own_threshold
from trivium.answer.reader import Reader
from trivium.answer.recipe import AnswerRecipe
from trivium.answer.results import Refusal
from trivium.answer.score import score_answers
from trivium.answer.spans import best_span
from trivium.answer.windows import Windower
from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.ops import TorchOps
from trivium.ops.pytorch import take_rows
from trivium.runtime.engine import Engine
from trivium.text.packing import Batch, Indices, Tokens
from trivium.text.words import plain
from trivium.training.holdout import hold_out
from trivium.training.machine import Machine
from trivium.training.objective import Dev, Evaluation, Objective, Scoring, digest
from trivium.training.pretrained import PretrainedEncoder, distilled

_N_SHOWN = 3


class AnswerObjective(Objective):
    metric = "f1"

    def __init__(
        self,
        recipe: AnswerRecipe,
        data: TextFile,
        dev: Dev,
        machine: Machine,
        documents: Documents | None = None,
    ) -> None:
        super().__init__()
        train, self._dev = _read(data, dev, documents)
        self._encoder = encoder = PretrainedEncoder(recipe)
        self.network, self._tokenizer = encoder.network, encoder.tokenizer
        self._window = min(recipe.window, self.network.max_tokens)
        windower = Windower(self._tokenizer, self._window)
        self._examples, problems = prepare(
            train, self._tokenizer, windower, empty_windows=recipe.empty_windows
        )
        self.notes = [
            f"{len(train):,} questions in {len(self._examples):,} windows; "
            f"{len(self._dev):,} for dev",
            *(f"{len(ids):,} {what}: {_first_few(ids)}" for what, ids in problems.items()),
        ]
        if not self._examples:
            raise InputError(f"{data} has no usable question ({'; '.join(self.notes[1:])})")
        sizes = [len(example.question) + len(example.context) for example in self._examples]
        self.lengths = np.array(sizes) + self._tokenizer.pair.n_specials
        self.n_targets = np.ones_like(self.lengths)
        self.dev_tokens = sum(len(q.question) + len(str(q.context)) for q in self._dev) // 4
        used = (self._tokens(example)[0].ids for example in self._examples)
        self.recipe = encoder.settle(used, int(self.lengths.sum()), machine)
        self.starts_trained = encoder.is_trained
        self.identity = {
            "training data": digest(train),
            "dev data": digest(self._dev),
            "starting model": encoder.checkpoint.fingerprint,
        }
        self._threshold = self._starting_threshold(train, machine)
        inputs = (self._tokens(example)[0] for example in self._examples)
        self._taught = encoder.teacher_chances(Answerer, machine, inputs, axis=0)

    def forward(self, ops: TorchOps, examples: Indices, epoch: float) -> Tensor:
        sequences, targets = zip(*(self._tokens(self._examples[i]) for i in examples), strict=True)
        batch = Batch.pack(sequences)
        logits = take_rows(self.network(ops, batch), batch.packing.rows)
        real = torch.from_numpy(batch.packing.mask[..., None]).to(logits.device)
        wanted = torch.tensor(targets, device=logits.device)
        loss = F.cross_entropy(logits := logits.where(real, -torch.inf), wanted, reduction="sum")
        if self._taught:
            chances = pad_sequence([self._taught[i] for i in examples], batch_first=True)
            loss = distilled(loss, logits, chances, self._encoder.recipe.distillation)
        return loss / 2

    def show(self, example: int) -> dict[str, str]:
        question, context, answer = self._examples[example]
        first, last = answer or (0, -1)
        parts = {"question": question, "context": context, "answer": context[first : last + 1]}
        return {
            name: self._tokenizer.decode(ids.tolist()) or "(none)" for name, ids in parts.items()
        }

    def evaluate(self, scoring: Scoring) -> Evaluation:
        reader = Reader(scoring.engine, self._tokenizer, self._window)

        def predict(questions: Iterable[Question]) -> Iterator[tuple[str, float]]:
            for reading, logits in reader.read(questions):
                yield ("", 0.0) if isinstance(reading, Refusal) else best_span(reading, logits)

        found, threshold = list(scoring.map(predict, self._dev)), self._threshold
        if len({bool(question.answers) for question in self._dev}) == 2:
            threshold = tune_threshold(self._dev, found)
        answers = ["" if threshold is not None and lead > threshold else x for x, lead in found]
        scores = asdict(score_answers(self._dev, answers))
        shown = [
            {"question": q.question, "gold": _gold(q), "predicted": answer or "(no answer)"}
            for q, answer in zip(self._dev[:_N_SHOWN], answers, strict=False)
        ]
        return Evaluation(scores | {"threshold": threshold}, shown)

    def save(self, folder: Path, scores: dict[str, Any]) -> dict[str, Any]:
        self._encoder.save(folder)
        return {"window": self._window, "threshold": scores.get("threshold", self._threshold)}

    def rate_factor(self, parameter: str) -> float:
        return self._encoder.rate_factor(parameter)

    def _tokens(self, example: Example) -> tuple[Tokens, tuple[int, int]]:
        """The input and its two target positions; the first position stands for "no answer"."""
        tokens, at = self._tokenizer.pair.fill(example.question, example.context)
        first, last = example.answer or (-at, -at)
        return tokens, (at + first, at + last)

    def _starting_threshold(self, train: Sequence[Question], machine: Machine) -> float | None:
        """What the model goes by if dev cannot tune it."""
        had = None
        if self._encoder.recipe.distillation:
            had = self._encoder.teacher(Answerer, machine).threshold
        elif self.starts_trained:
            network = self.network.to(machine.device).eval()
            engine = Engine(network, TorchOps(), "fp32", machine.device, machine.n_threads)
            had = own_threshold(self._encoder.checkpoint, engine, self._tokenizer)
        return 0.0 if had is None and not all(question.answers for question in train) else had


def _read(
    data: TextFile, dev: Dev, documents: Documents | None
) -> tuple[list[Question], list[Question]]:
    train = report_missing(read_labelled(data, documents))
    if not train:
        raise InputError(f"no answer of {data} was found in the documents")
    if dev == "hold out":
        return hold_out(train, (plain(str(question.context)) for question in train))
    return train, [] if dev == "none" else report_missing(read_labelled(dev, documents))


def _gold(question: Question) -> str:
    return question.answers[0].text if question.answers else "(no answer)"


def _first_few(ids: Sequence[object]) -> str:
    return ", ".join(map(str, ids[:10])) + (", …" if ids[10:] else "")
