"""Exact match and F1, as SQuAD defines them (Rajpurkar et al. 2016, section 6.1; 2018)."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from trivium.answer.data import Question
from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.files.records import json_rows

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(a|an|the)\b")


@dataclass(frozen=True)
class AnswerScores:
    count: int
    exact: float
    f1: float
    answerable_f1: float | None = None
    unanswerable_exact: float | None = None
    """These two only where the data has both kinds of question."""


def score_answers(questions: Sequence[Question], predictions: Sequence[str]) -> AnswerScores:
    pairs = list(zip(questions, predictions, strict=True))
    exact, f1 = zip(
        *(compare(text, [a.text for a in q.answers or ()]) for q, text in pairs), strict=True
    )
    answerable = [score for score, q in zip(f1, questions, strict=True) if q.answers]
    unanswerable = [score for score, q in zip(exact, questions, strict=True) if not q.answers]
    by_kind = (answerable, unanswerable) if answerable and unanswerable else ()
    return AnswerScores(len(pairs), *(100 * fmean(scores) for scores in (exact, f1, *by_kind)))


def compare(prediction: str, answers: Sequence[str]) -> tuple[float, float]:
    """Exact match and F1 against the closest of the gold answers."""
    found = _words(prediction)
    golds = [words for answer in answers if (words := _words(answer))] or [[]]
    return float(found in golds), max(_f1(found, gold) for gold in golds)


def _words(text: str) -> list[str]:
    return _ARTICLES.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()


def _f1(found: list[str], gold: list[str]) -> float:
    if not found or not gold:
        return float(found == gold)
    return 2 * (Counter(found) & Counter(gold)).total() / (len(found) + len(gold))


def read_predictions(file: TextFile, questions: Sequence[Question], data: TextFile) -> list[str]:
    """From SQuAD's object of ids and answers, or from rows with `id` and `answer`."""
    by_id: dict[str, str] = {}
    for line, row in json_rows(file):
        for identifier, text in _predicted(row, file, line).items():
            if identifier in by_id:
                raise file.error(line, f"a second prediction for question {identifier}")
            by_id[identifier] = text

    ids = [str(question.id) for question in questions]
    missing = [identifier for identifier in ids if identifier not in by_id]
    if missing or len(by_id) != len(ids):
        detail = f"; the first with no prediction is {missing[0]}" if missing else ""
        raise InputError(
            f"{data} has {len(ids)} questions and {file} has {len(by_id)} predictions{detail}"
        )
    return [by_id[identifier] for identifier in ids]


def _predicted(row: object, file: TextFile, line: int) -> dict[str, str]:
    match row:
        case {"id": identifier, "answer": str(text)} | {
            "id": identifier,
            "prediction_text": str(text),
        }:
            return {str(identifier): text}
        case {"id": identifier, "error": reason}:
            raise file.error(line, f"question {identifier} was not answered: {reason}")
        case dict() if all(isinstance(text, str) for text in row.values()):
            return row
    raise file.error(line, "expected an object from ids to answers, or rows with `id` and `answer`")
