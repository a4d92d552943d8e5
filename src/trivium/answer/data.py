"""Questions from SQuAD 1.1 and 2.0 JSON, JSON Lines and tables."""

import ast
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from trivium.answer.results import Refusal
from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.files.records import json_values
from trivium.files.tables import TABLE_SUFFIXES, Table, find_columns, read_table, require_distinct

if TYPE_CHECKING:
    from trivium.answer.documents.collection import Documents

Context: TypeAlias = (
    "str | Mapping[str, str] | Documents | os.PathLike[str] | Sequence[str | os.PathLike[str]]"
)
"""Text to be read whole (one, a list, or several by name), or files and folders to be searched."""

_NAMES = {
    "question": ("question", "questions", "query"),
    "context": ("context", "passage", "paragraph"),
    "answer": ("answers", "answer", "answer_text", "answers_text"),
    "start": ("answer_start", "answers_answer_start", "start"),
    "id": ("id", "qid", "question_id"),
    "impossible": ("is_impossible",),
}
_OFFSET = re.compile(r"\s*(-?\d{1,12})(?:[.,]0+)?\s*")
_EXPORTED_ANSWERS = re.compile(r"""\[?\{["'](?:text|answer_start)["']:""")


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


class Entry(NamedTuple):
    where: str
    """The row's own id, or else its line."""
    item: Question | Refusal
    cells: Sequence[str] = ()


class QuestionFile:
    """`context` serves rows that have none. A row without an id gets its number, from 1."""

    def __init__(self, file: TextFile, context: "Context | None" = None) -> None:
        self.file, self._context = file, context
        self.table: Table | None = None
        self._roles = lru_cache(maxsize=16)(self._find_roles)
        if file.suffix in TABLE_SUFFIXES:
            self.table = read_table(file, lambda cells: "question" in self._roles(tuple(cells)))
            self._require_header(self.table)

    def __iter__(self) -> Iterator[Entry]:
        for number, (line, row, cells) in enumerate(self._rows(), 1):
            own = row.get("id") if isinstance(row, dict) else None
            has_id = isinstance(own, str | int) and own != ""
            identifier: Any = own if has_id else number
            item: Question | Refusal
            if isinstance(row, InputError):
                item = Refusal(identifier, str(row))
            else:
                try:
                    item = self._question(row, identifier)
                except InputError as error:
                    item = Refusal(identifier, str(self.file.error(line, str(error))))
            yield Entry(str(own) if has_id else f"line {line}", item, cells)

    def _find_roles(self, names: tuple[str, ...]) -> dict[str, int]:
        return find_columns(names, _NAMES, self.file.columns)

    def _require_header(self, table: Table) -> None:
        if table.header is None:
            first = next(table.rows, None)
            raise InputError(
                f"{self.file} has no column called {self.file.columns.get('question', 'question')}"
                f" (its first row is {first.cells[:8] if first else 'empty'}); name the columns"
                " with --columns question=NAME,context=NAME,answer=NAME"
            )
        roles = self._roles(tuple(table.header.cells))
        require_distinct(self.file, table.header, roles.values())
        for role, name in self.file.columns.items():
            if role not in roles:
                raise self.file.error(table.header.line, f"there is no column called {name}")

    def _rows(self) -> Iterator[tuple[int, Any, Sequence[str]]]:
        """Each with its values by their roles."""
        if self.table and self.table.header:
            roles = self._roles(tuple(self.table.header.cells)).items()
            for row in self.table.rows:
                yield row.line, row.fault or _typed({r: row.cell(i) for r, i in roles}), row.cells
            return
        for line, value in json_values(self.file):
            for found in _flatten(value):
                if isinstance(found, dict):
                    values = list(found.values())
                    found = {role: values[i] for role, i in self._roles(tuple(found)).items()}
                yield line, found, ()

    def _question(self, row: Any, identifier: str | int) -> Question:
        if not isinstance(row, dict):
            raise InputError("expected an object with `question` and `context`")
        if not isinstance(row.get("id"), str | int | None):
            raise InputError("`id` must be text or a whole number")
        question = _text(row, "question")
        if self._context is not None and row.get("context") in (None, ""):
            return Question(question, self._context, identifier, _gold_answers(row))
        if "context" not in row:
            raise InputError("`context` is missing; give one, or the documents to search")
        return Question(question, _text(row, "context"), identifier, _gold_answers(row))


def read_labelled(file: TextFile, documents: "Documents | None" = None) -> list[Question]:
    """All the questions, or an error if any is unreadable or has no answers field."""
    questions = []
    for _, row, _ in QuestionFile(file, documents):
        if isinstance(row, Refusal):
            raise InputError(f"question {row.id}: {row.error}")
        if row.answers is None:
            raise InputError(f"{file}: question {row.id} has no `answers` field")
        questions.append(row)
    if not questions:
        raise InputError(f"{file} holds no questions")
    return questions


def with_context(question: Question, context: str, answer: GoldAnswer | None) -> Question:
    others = tuple(GoldAnswer(other.text, None) for other in question.answers or ())
    answers = (answer, *(a for a in others if a.text != answer.text)) if answer else ()
    return replace(question, context=context, answers=answers)


def _typed(row: dict[str, Any]) -> dict[str, Any]:
    """A table's cells, as JSON would have held them."""
    row["impossible"] = row.get("impossible", "").strip().lower() in ("true", "1", "yes")
    row["id"] = row.get("id", "").strip()
    if _EXPORTED_ANSWERS.match(answer := row.get("answer", "")):
        # A data frame's `to_csv` writes Python's own notation, with NumPy's for arrays.
        literal = re.sub(r"array\((\[.*?\])(?:,\s*dtype=\w+)?\)", r"\1", answer, flags=re.DOTALL)
        for parse in (ast.literal_eval, json.loads):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                row["answer"] = parse(literal)
    return row


def _flatten(value: Any, depth: int = 0) -> Iterator[Any]:
    """SQuAD nests questions in paragraphs, and those in articles."""
    if isinstance(value, list) and not depth:
        value = {"data": value}
    if isinstance(value, dict) and "question" not in value and depth < 3:
        for key in ("data", "paragraphs", "qas"):
            if isinstance(value.get(key), list):
                inherited = {"context": value["context"]} if "context" in value else {}
                for child in value[key]:
                    whole = inherited | child if isinstance(child, dict) else child
                    yield from _flatten(whole, depth + 1)
                return
    yield value


def _text(row: dict[str, Any], field: str) -> str:
    if not isinstance(row.get(field), str):
        raise InputError(f"`{field}` " + ("must be text" if field in row else "is missing"))
    return row[field]


def _gold_answers(row: dict[str, Any]) -> tuple[GoldAnswer, ...] | None:
    if row.get("impossible") is True:
        return ()
    if "answer" not in row:
        return None
    answers = [] if row["answer"] is None else row["answer"]
    if isinstance(answers, dict) and isinstance(answers.get("text"), list):  # as `datasets` has it
        texts, starts = answers["text"], answers.get("answer_start")
        starts = starts if isinstance(starts, list) and len(starts) == len(texts) else None
        answers = [{"text": t, "answer_start": starts and starts[i]} for i, t in enumerate(texts)]
    gold = []
    for answer in answers if isinstance(answers, list) else [answers]:
        if not isinstance(answer, dict):
            answer = {"text": answer, "answer_start": row.get("start")}
        text, start = answer.get("text"), _OFFSET.fullmatch(str(answer.get("answer_start")))
        if not isinstance(text, str) and type(text) is not int:
            raise InputError("every answer must be text")
        gold.append(GoldAnswer(str(text), int(start[1]) if start else None))
    return tuple(answer for answer in gold if answer.text.strip())
