"""The answerer's lower stage: questions in, the logits of every window out."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from trivium.answer.data import Question
from trivium.answer.results import Refusal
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

    def read(
        self, questions: Iterable[Question | Refusal]
    ) -> Iterator[tuple[Reading | Refusal, list[np.ndarray]]]:
        return self._engine.logits(map(self._job, questions))

    def prepare(self, question: Question) -> Reading:
        require_text("the question", question.question)
        ids, warnings = self._windower.question(question.question)
        context = question.context
        named = list(context.items()) if isinstance(context, Mapping) else [(None, context)]
        documents = []
        for name, text in named:
            require_text("the context", text)
            passage = self._windower.passage(text)
            documents.append((name, passage, self._windower.windows(ids, passage)))
        if not any(windows for _, _, windows in documents):
            warnings += ("the context is empty",)
        return Reading(question.id, documents, warnings)

    def _job(self, question: Question | Refusal) -> Job[Reading | Refusal]:
        if isinstance(question, Refusal):
            return question, []
        try:
            reading = self.prepare(question)
        except InputError as error:
            return Refusal(question.id, str(error)), []
        return reading, reading.sequences
