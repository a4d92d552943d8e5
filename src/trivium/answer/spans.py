"""From the logits of many windows to the best spans, on one scale.

A span's logit is its start logit plus its end logit, in the window that likes it best. The logit
of "no answer" is that of the first position, in the window that likes it least (Devlin et al.
2019, section 4.3). Scores are one softmax over all of these.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from trivium.answer.documents.collection import Excerpt
from trivium.answer.results import Answer, Candidate, Coverage
from trivium.answer.windows import Passage, Window
from trivium.text.packing import Tokens

MAX_ANSWER_UNITS = 30
_MARGIN = 200


@dataclass(frozen=True)
class Reading:
    """A question, ready for the network."""

    id: str | int | None
    excerpts: list[tuple[Excerpt, Passage, list[Window]]]
    warnings: tuple[str, ...]
    coverage: Coverage | None = None

    @property
    def sequences(self) -> list[Tokens]:
        return [window.tokens for _, _, windows in self.excerpts for window in windows]


class _Span(NamedTuple):
    logit: float
    text: str
    start: int
    end: int
    excerpt: Excerpt

    def candidate(self, score: float) -> Candidate:
        (name, text, origin, _, document), start, end = self.excerpt, self.start, self.end
        before = "…" * (start > _MARGIN) + text[max(start - _MARGIN, 0) : start]
        after = text[end : end + _MARGIN] + "…" * (end + _MARGIN < len(text))
        place: Any = document.place(origin + start) if document else {}
        return Candidate(
            self.text, origin + start, origin + end, score, name, around=(before, after), **place
        )


def best_answer(
    reading: Reading, logits: Sequence[np.ndarray], *, top_k: int, threshold: float | None
) -> Answer:
    """The result is "no answer" if that beats the best span by `threshold`; with None, never."""
    ranked, total = _ranked(reading, logits, top_k)
    no_answer = -np.inf if threshold is None or not ranked else _no_answer_logit(logits) - threshold
    normaliser = np.logaddexp(total, no_answer)

    def score(logit: float) -> float:
        return min(float(np.exp(logit - normaliser)), 1.0)

    found = tuple(span.candidate(score(span.logit)) for span in ranked)
    if ranked and ranked[0].logit >= no_answer:
        best = {name: value for name, value in vars(found[0]).items() if name != "around"}
    else:
        confidence = score(no_answer) if ranked else 1.0
        best = {"answer": "", "start": None, "end": None, "score": confidence}
    notes: Any = {"warnings": reading.warnings, "read": reading.coverage}
    return Answer(id=reading.id, **best, candidates=found, **notes)


def best_span(reading: Reading, logits: Sequence[np.ndarray]) -> tuple[str, float]:
    """The best span's text, and by how much "no answer" beats it."""
    ranked, _ = _ranked(reading, logits, 1)
    return (ranked[0].text, _no_answer_logit(logits) - ranked[0].logit) if ranked else ("", 0.0)


def _no_answer_logit(logits: Sequence[np.ndarray]) -> float:
    return min(float(window[0].sum()) for window in logits)


def _ranked(
    reading: Reading, logits: Sequence[np.ndarray], top_k: int
) -> tuple[list[_Span], float]:
    """The best spans, and the log of the summed exponentials of all spans."""
    total, spans, unread = -np.inf, [], iter(logits)
    for excerpt, passage, windows in reading.excerpts:
        table = _span_logits(passage, windows, [next(unread) for _ in windows]).ravel()
        table += excerpt.prior
        if not len(table) or not np.isfinite(peak := table.max()):
            continue
        total = np.logaddexp(total, float(peak) + np.log(np.exp(table - peak).sum()))
        for index in _largest(table, top_k):
            first, extra = divmod(index, MAX_ANSWER_UNITS)
            start, end = int(passage.units[first, 0]), int(passage.units[first + extra, 1])
            spans.append(_Span(float(table[index]), passage.text[start:end], start, end, excerpt))
    return sorted(spans, key=lambda span: -span.logit)[:top_k], total


def _span_logits(passage: Passage, windows: list[Window], logits: list[np.ndarray]) -> np.ndarray:
    """(units, lengths) The logit of each span by its first unit; -inf for those that cannot be."""
    table = np.full((len(passage.units), MAX_ANSWER_UNITS), -np.inf, np.float32)
    for window, window_logits in zip(windows, logits, strict=True):
        pieces = slice(window.pieces.start, window.pieces.stop)
        first, last = passage.first_units[pieces], passage.last_units[pieces]
        visible = first <= last
        if not visible.any():
            continue
        first, last, piece_logits = first[visible], last[visible], window_logits[1:][visible]
        origin, n_units = first.min(), last.max() + 1 - first.min()
        starts, ends = np.full((2, n_units + MAX_ANSWER_UNITS), -np.inf, np.float32)
        np.maximum.at(starts, first - origin, piece_logits[:, 0])
        np.maximum.at(ends, last - origin, piece_logits[:, 1])
        ends_by_start = np.lib.stride_tricks.as_strided(
            ends, (n_units, MAX_ANSWER_UNITS), ends.strides * 2
        )
        rows = table[origin : origin + n_units]
        np.maximum(rows, starts[:n_units, None] + ends_by_start, out=rows)
    return table


def _largest(values: np.ndarray, k: int) -> list[int]:
    if k == 1:
        return [int(values.argmax())]
    top = np.sort(np.argpartition(-values, min(k, len(values)) - 1)[:k])
    return top[np.isfinite(values[top])].tolist()
