from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, overload

import numpy as np

from trivium.answer.abstaining import can_abstain
from trivium.answer.data import Context, Question
from trivium.answer.reader import Reader
from trivium.answer.results import Answer, Refusal
from trivium.answer.spans import best_answer, best_span
from trivium.answer.windows import WINDOW_TOKENS
from trivium.checkpoints import Checkpoint, ModelName
from trivium.checkpoints.tokenizer_files import load_tokenizer
from trivium.errors import InputError
from trivium.files import cache
from trivium.files.memory import rows_of
from trivium.runtime.engine import Engine
from trivium.runtime.loading import load_engine
from trivium.runtime.predictor import Predictor
from trivium.runtime.samples import Sample
from trivium.runtime.trials import encoder_trial
from trivium.settings import Device, NoAnswer, Precision, Settings, require_choice, require_positive
from trivium.text.packing import Tokens
from trivium.text.tokenizer import Tokenizer

DEFAULT_MODEL = "deepset/roberta-base-squad2"
LOGIT_TOLERANCE = 0.15

Pairs = Iterable[Any]
"""Pairs of question and context, or rows with those two keys and perhaps an `id`."""


class Answerer(Predictor):
    """Finds the span of a text, of any length, that answers a question."""

    def __init__(
        self,
        model: ModelName | None = None,
        *,
        no_answer: NoAnswer = "auto",
        device: Device = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
    ) -> None:
        require_choice("no_answer", no_answer, NoAnswer)
        settings = Settings(device, precision, threads)
        model = DEFAULT_MODEL if model is None else model
        super().__init__(model, "answer", no_answer=no_answer, **vars(settings))
        self.tokenizer = load_tokenizer(self.checkpoint)
        trial = encoder_trial(self.tokenizer, self._tokenise_sample, tolerance=LOGIT_TOLERANCE)
        self.engine = load_engine(self.checkpoint, "answer", settings, trial)
        window = self.checkpoint.own.get("window", WINDOW_TOKENS)
        self.reader = Reader(self.engine, self.tokenizer, window)
        self.threshold: float | None = None
        """By how much the logit of "no answer" must win; None if it never does."""
        if no_answer == "auto":
            self.threshold = own_threshold(self.checkpoint, self.engine, self.tokenizer)
        elif no_answer == "on":
            self.threshold = self.checkpoint.own.get("threshold") or 0.0

    def answer(self, question: str, context: Context, *, top_k: int = 1) -> Answer:
        """`context` is text, which is read whole, or a `Path` or `Documents` to search."""
        return next(self.answer_many([Question(question, context)], top_k=top_k))

    @overload
    def answer_many(self, pairs: Pairs, *, top_k: int = 1) -> Iterator[Answer]: ...

    @overload
    def answer_many(
        self, pairs: Pairs, *, top_k: int = 1, keep_going: bool
    ) -> Iterator[Answer | Refusal]: ...

    def answer_many(
        self, pairs: Pairs, *, top_k: int = 1, keep_going: bool = False
    ) -> Iterator[Answer | Refusal]:
        """Answers to pairs of question and context, in order.

        A pair that cannot be used raises InputError or, with `keep_going`, yields a Refusal.
        """
        require_positive("top_k", top_k)
        for reading, logits in self.reader.read(map(_as_question, rows_of(pairs), count(1))):
            if not isinstance(reading, Refusal):
                yield best_answer(reading, logits, top_k=top_k, threshold=self.threshold)
            elif keep_going:
                yield reading
            else:
                where = "" if reading.id is None else f"question {reading.id}: "
                raise InputError(where + reading.error)

    def _tokenise_sample(self, sample: Sample, max_tokens: int) -> list[Tokens]:
        template, encode = self.tokenizer.pair, self.tokenizer.encode
        question = encode(sample.question)[: max_tokens // 3]
        context = encode(sample.text)[: max_tokens - len(question) - template.n_specials]
        return [template.fill(np.array(question, np.int64), np.array(context, np.int64))[0]]


def own_threshold(checkpoint: Checkpoint, engine: Engine, tokenizer: Tokenizer) -> float | None:
    """The threshold that training saved; for any other model, 0 if it can abstain at all."""
    if "threshold" in checkpoint.own:
        return checkpoint.own["threshold"]

    def answers(pairs: list[tuple[str, str]]) -> Iterator[bool]:
        for reading, logits in Reader(engine, tokenizer).read(Question(*pair) for pair in pairs):
            yield not isinstance(reading, Refusal) and best_span(reading, logits)[1] <= 0

    entry = cache.cache_path("abstains", checkpoint.fingerprint, engine.precision)
    return 0.0 if cache.remembered(entry, lambda: can_abstain(answers)) else None


def _as_question(pair: Any, number: int) -> Question | Refusal:
    match pair:
        case Question() | Refusal():
            return pair
        case {"question": question, "context": context}:
            return Question(question, context, pair.get("id", number))
        case [question, context]:
            return Question(question, context, number)
    return Refusal(number, "expected a pair of question and context")
