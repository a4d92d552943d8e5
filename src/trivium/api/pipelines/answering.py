"""`question-answering`. Unlike Trivium's own scores, these are normalised within each window."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from pydantic import AliasChoices, Field

from trivium.answer.windows import OVERLAP_TOKENS, WINDOW_TOKENS, Passage, Window, Windower
from trivium.api.pipelines.calls import Keywords, Pipeline, in_the_same_form
from trivium.errors import InputError
from trivium.files.memory import rows_of
from trivium.runtime.engine import Job
from trivium.runtime.predictor import require_text
from trivium.text.packing import Indices

Found = dict[str, Any]


class AnswerKeywords(Keywords):
    top_k: int = Field(1, ge=1, le=1000, validation_alias=AliasChoices("top_k", "topk"))
    handle_impossible_answer: bool = False
    max_answer_len: int = Field(15, ge=1)
    max_seq_len: int = Field(WINDOW_TOKENS, ge=16)
    doc_stride: int = Field(OVERLAP_TOKENS, ge=0)
    align_to_words: bool = True
    max_question_len: int = Field(64, ge=1)
    """`transformers` also ignores this, with every tokenizer that gives offsets."""


class _Asked(NamedTuple):
    context: str
    windows: list[Window]
    spans: Indices
    words: Indices


class AnswerPipeline(Pipeline):
    keywords = AnswerKeywords

    def __call__(
        self, *inputs: Any, question: Any = None, context: Any = None, **keywords: Any
    ) -> Any:
        settled = self._settle(keywords)
        if len(inputs) == 2 and all(isinstance(text, str) for text in inputs):
            (question, context), inputs = inputs, ()
        given = (
            _rows(question, context) if not inputs else inputs[0] if len(inputs) == 1 else inputs
        )
        given = [given] if isinstance(given, Mapping) else given
        results = in_the_same_form(given, self._answer(rows_of(given), settled))
        return results[0] if isinstance(results, list) and len(results) == 1 else results

    def _answer(self, rows: Iterable[Any], keywords: AnswerKeywords) -> Iterator[Any]:
        engine, tokenizer = self.predictor.engine, self.predictor.tokenizer
        size = min(keywords.max_seq_len, engine.network.max_tokens)
        windower = Windower(tokenizer, size, keywords.doc_stride)

        def job(row: Any) -> Job[_Asked]:
            for name in ("question", "context"):
                require_text(f"`{name}`", row.get(name) if isinstance(row, Mapping) else None)
                if not row[name]:
                    raise InputError(f"`{name}` cannot be empty")
            passage: Passage = windower.passage(row["context"])
            windows = windower.windows(windower.question(row["question"])[0], passage)
            asked = _Asked(passage.text, windows, *tokenizer.spans_and_words(passage.text))
            return asked, [window.tokens for window in windows]

        for asked, logits in engine.logits(map(job, rows)):
            answers = _best(asked, logits, keywords)
            yield answers[0] if len(answers) == 1 else answers


def _rows(question: Any, context: Any) -> list[dict[str, Any]]:
    if not isinstance(question, list):
        return [{"question": question, "context": context}]
    if isinstance(context, list) and len(context) != len(question):
        raise InputError(f"there are {len(question)} questions and {len(context)} contexts")
    pairs = zip(question, context if isinstance(context, list) else repeat(context), strict=False)
    return [{"question": a, "context": b} for a, b in pairs]


def _best(asked: _Asked, logits: list[np.ndarray], keywords: AnswerKeywords) -> list[Found]:
    """Spans that spell the same, whatever their case, pool their scores."""
    by_text: dict[str, Found] = {}
    no_answer = 1.0
    n_spans = 2 * keywords.top_k + 10 if keywords.align_to_words else keywords.top_k
    for window, own in zip(asked.windows, logits, strict=True):
        chances = np.exp(own - own.max(0))
        starts, ends = (chances / chances.sum(0)).T
        no_answer = min(no_answer, float(starts[0] * ends[0]))
        longest = min(keywords.max_answer_len, len(ends) - 1)
        following = np.lib.stride_tricks.sliding_window_view(
            np.pad(ends[1:], (0, longest - 1)), longest
        )
        table = (starts[1:, None] * following).ravel()
        inside = slice(window.pieces.start, window.pieces.stop)
        spans, words = asked.spans[inside], asked.words[inside]
        for index in np.argsort(-table, kind="stable")[:n_spans].tolist():
            first, extra = divmod(index, longest)
            if (last := first + extra) >= len(spans):
                continue
            if keywords.align_to_words:
                first = np.searchsorted(words, words[first])
                last = np.searchsorted(words, words[last], side="right") - 1
            start, end = int(spans[first, 0]), int(spans[last, 1])
            new = {"score": 0.0, "start": start, "end": end, "answer": asked.context[start:end]}
            by_text.setdefault(asked.context[start:end].lower(), new)["score"] += float(
                table[index]
            )
    answers = list(by_text.values())
    if keywords.handle_impossible_answer or not answers:
        answers.append({"score": no_answer, "start": 0, "end": 0, "answer": ""})
    return sorted(answers, key=lambda answer: -answer["score"])[: keywords.top_k]
