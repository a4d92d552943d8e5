"""The answerer's lower stage: questions in, the logits of every window out."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from trivium.answer.data import Question
from trivium.answer.documents.collection import Documents, Excerpt
from trivium.answer.results import NO_MATCH, Coverage, Refusal
from trivium.answer.spans import Reading
from trivium.answer.windows import WINDOW_TOKENS, Windower
from trivium.errors import InputError
from trivium.runtime.engine import Engine, Job
from trivium.runtime.predictor import require_text
from trivium.text.tokenizer import Tokenizer


class Reader:
    def __init__(self, engine: Engine, tokenizer: Tokenizer, window: int = WINDOW_TOKENS) -> None:
        self._engine = engine
        self._windower = Windower(tokenizer, min(window, engine.network.max_tokens))
        self._documents = lru_cache(maxsize=4)(Documents)

    def read(
        self, questions: Iterable[Question | Refusal]
    ) -> Iterator[tuple[Reading | Refusal, list[np.ndarray]]]:
        return self._engine.logits(map(self._job, questions))

    def prepare(self, question: Question) -> Reading:
        require_text("the question", question.question)
        ids, warnings = self._windower.question(question.question)
        excerpts, coverage = self._excerpts(question)
        prepared = []
        for excerpt in excerpts:
            require_text("the context", excerpt.text)
            passage = self._windower.passage(excerpt.text)
            prepared.append((excerpt, passage, self._windower.windows(ids, passage)))
        if coverage and coverage.total_passages and not coverage.passages:
            warnings += (NO_MATCH,)
        elif not any(windows for _, _, windows in prepared):
            warnings += ("the context is empty",)
        return Reading(question.id, prepared, warnings, coverage)

    def _excerpts(self, question: Question) -> tuple[list[Excerpt], Coverage | None]:
        context: Any = question.context
        if isinstance(context, os.PathLike):
            context = [context]
        if isinstance(context, list | tuple):
            is_paths = context and all(isinstance(item, os.PathLike) for item in context)
            numbered = {str(i): text for i, text in enumerate(context)}
            context = self._documents(*context) if is_paths else numbered
        if isinstance(context, Documents):
            return context.select(question.question)
        named = context.items() if isinstance(context, Mapping) else [(None, context)]
        return [Excerpt(name, text) for name, text in named], None

    def _job(self, question: Question | Refusal) -> Job[Reading | Refusal]:
        if isinstance(question, Refusal):
            return question, []
        try:
            reading = self.prepare(question)
        except InputError as error:
            return Refusal(question.id, str(error)), []
        return reading, reading.sequences
