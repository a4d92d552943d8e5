"""Questions from SQuAD 1.1 and 2.0 JSON, and from JSON Lines with one question to a row."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from trivium.answer.results import Refusal
from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.files.records import json_values

Context = str | Mapping[str, str]
"""One text, or several by their names."""


class GoldAnswer(NamedTuple):
    text: str
    start: int | None


@dataclass(frozen=True)
class Question:
    question: str
    context: Context
    id: str | int | None = None
    answers: tuple[GoldAnswer, ...] | None = None
    """Empty if the question has no answer, None if it is not labelled."""


def read_questions(
    file: TextFile, *, context: Context | None = None
) -> Iterator[Question | Refusal]:
    """`context` serves rows that have none. A row without an id gets its number, from 1."""
    for number, (line, row) in enumerate(_rows(file), 1):
        identifier = row.get("id", row.get("qid", number)) if isinstance(row, dict) else number
        if isinstance(row, InputError):
            yield Refusal(identifier, str(row))
            continue
        try:
            yield _question(row, identifier, context)
        except InputError as error:
            yield Refusal(identifier, str(file.error(line, str(error))))


def read_labelled(file: TextFile) -> list[Question]:
    """All the questions, or an error if any is unreadable or has no answers field."""
    questions = []
    for row in read_questions(file):
        if isinstance(row, Refusal):
            raise InputError(f"question {row.id}: {row.error}")
        if row.answers is None:
            raise InputError(f"{file}: question {row.id} has no `answers` field")
        questions.append(row)
    if not questions:
        raise InputError(f"{file} holds no questions")
    return questions


def _rows(file: TextFile) -> Iterator[tuple[int, Any]]:
    for line, value in json_values(file):
        for row in _flatten(value):
            yield line, row


def _flatten(value: Any, depth: int = 0) -> Iterator[Any]:
    """SQuAD nests questions in paragraphs, and those in articles."""
    if isinstance(value, list) and not depth:
        value = {"data": value}
    if isinstance(value, dict) and "question" not in value and depth < 3:
        for key in ("data", "paragraphs", "qas"):
            if isinstance(value.get(key), list):
                inherited = {"context": value["context"]} if "context" in value else {}
                for child in value[key]:
                    yield from _flatten(
                        inherited | child if isinstance(child, dict) else child, depth + 1
                    )
                return
    yield value


def _question(row: Any, identifier: Any, default_context: Context | None) -> Question:
    if not isinstance(row, dict):
        raise InputError("expected an object with `question` and `context`")
    if not isinstance(identifier, str | int):
        raise InputError("`id` must be text or a whole number")
    question = _text(row, "question")
    if default_context is not None and row.get("context") is None:
        return Question(question, default_context, identifier, _gold_answers(row))
    return Question(question, _text(row, "context"), identifier, _gold_answers(row))


def _text(row: dict[str, Any], field: str) -> str:
    if not isinstance(row.get(field), str):
        raise InputError(f"`{field}` " + ("must be text" if field in row else "is missing"))
    return row[field]


def _gold_answers(row: dict[str, Any]) -> tuple[GoldAnswer, ...] | None:
    if row.get("is_impossible") is True:
        return ()
    answers = row.get("answers", row.get("answer"))
    if answers is None:
        return None
    if isinstance(answers, dict) and isinstance(answers.get("text"), list):  # as `datasets` has it
        texts, starts = answers["text"], answers.get("answer_start")
        starts = starts if isinstance(starts, list) and len(starts) == len(texts) else None
        answers = [{"text": t, "answer_start": starts and starts[i]} for i, t in enumerate(texts)]
    gold = []
    for answer in answers if isinstance(answers, list) else [answers]:
        if not isinstance(answer, dict):
            answer = {"text": answer, "answer_start": row.get("answer_start")}
        if not isinstance(answer.get("text"), str):
            raise InputError("every answer must be text")
        start = answer.get("answer_start")
        gold.append(GoldAnswer(answer["text"], start if isinstance(start, int) else None))
    return tuple(answer for answer in gold if answer.text)
