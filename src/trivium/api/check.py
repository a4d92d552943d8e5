"""Checking labelled data, before any training."""

import os
from collections.abc import Mapping, Sequence

from trivium.answer.checking import check_questions
from trivium.answer.documents.collection import Documents
from trivium.errors import InputError
from trivium.files.lines import FileName
from trivium.files.memory import Data, open_data
from trivium.scoring.findings import Findings
from trivium.settings import Task, require_choice
from trivium.tag.checking import check_words
from trivium.tag.data import Column
from trivium.translate.checking import check_pairs
from trivium.translate.data import ParallelText

DocumentsGiven = Documents | FileName | Sequence[FileName] | None


def check(
    task: Task,
    data: Data,
    *,
    dev: Data | None = None,
    documents: DocumentsGiven = None,
    column: Column | None = None,
    source: str | None = None,
    target: str | None = None,
    encoding: str = "utf-8",
    columns: Mapping[str, str] | None = None,
    max_pairs: int | None = None,
) -> Findings:
    """Counts, distributions and problems. `max_pairs` checks only the start of parallel text."""
    require_choice("the task", task, Task)
    file, searched = open_data(data, encoding, columns), as_documents(task, documents, encoding)
    held = None if dev is None else open_data(dev, encoding, columns)
    if task == "answer":
        return check_questions(file, held, searched)
    if task == "tag":
        return check_words(file, held, column)
    return check_pairs(ParallelText(file, source, target), held, max_pairs)


def as_documents(task: Task, given: DocumentsGiven, encoding: str) -> Documents | None:
    if not given:
        return None
    if task != "answer":
        raise InputError(f"documents are for `answer`, not for `{task}`")
    if isinstance(given, Documents):
        return given
    return Documents(
        *([given] if isinstance(given, str | os.PathLike) else given), encoding=encoding
    )
