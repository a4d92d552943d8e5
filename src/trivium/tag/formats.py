"""Telling raw text, CoNLL-U and column files apart."""

import re
from collections import Counter
from itertools import islice
from typing import Literal

from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.tag.columns import ColumnFile
from trivium.tag.conllu import ConlluFile
from trivium.tag.data import Skip, WordFile, blocks
from trivium.tag.entities import are_entity_tags
from trivium.tag.json_rows import JsonWordFile

InputFormat = Literal["auto", "text", "conllu", "columns"]
_COLUMN_SUFFIXES = (".conll", ".iob", ".iob1", ".iob2", ".bio", ".bioes")
_SPACED_ROW = re.compile(r"(?:\S+ +){1,3}(?:[A-Z][A-Z$_-]{0,7}|[^\w\s]{1,2})")


def detect(file: TextFile, lines: list[str]) -> InputFormat:
    """By the file's extension if that says, and otherwise by its first rows."""
    rows = (line for block in blocks(lines) for _, line in block if not line.startswith("#"))
    sample = [row for row in islice(rows, 200) if not row.startswith("-DOCSTART-")]
    if file.suffix == ".conllu" or (sample and sample[0][0] == "1" and sample[0].count("\t") == 9):
        return "conllu"
    if file.suffix in _COLUMN_SUFFIXES:
        return "columns"
    tabbed = [cells for row in sample if len(cells := row.strip().split("\t")) > 1]
    short = [cells for cells in tabbed if all(cell.count(" ") < 3 for cell in cells)]
    ends_in_tag = [row for row in sample if are_entity_tags(row.split()[1:][-1:])]
    spaced = Counter(len(row.split()) for row in sample if _SPACED_ROW.fullmatch(row.strip()))
    n_spaced = max(spaced.values(), default=0) * (len(sample) > 2)
    n_rows = max(len(short), len(ends_in_tag), n_spaced)
    return "columns" if 10 * n_rows > 9 * len(sample) else "text"


def parse(
    file: TextFile, lines: list[str], kind: InputFormat, first_line: int, before: WordFile | None
) -> WordFile:
    """A chunk of a stream with one word to a row; `before` is an earlier one with words in it."""
    if kind == "conllu":
        return ConlluFile(file, lines, first_line)
    return ColumnFile(
        file, lines, first_line, like=before if isinstance(before, ColumnFile) else None
    )


def read_word_file(file: TextFile, skip: Skip | None = None) -> WordFile:
    if file.suffix in (".json", ".jsonl"):
        return JsonWordFile(file)
    if file.suffix in (".csv", ".xlsx"):
        raise InputError(f"{file}: tagged words are read from CoNLL-U, column files or JSON Lines")
    lines = list(file.lines(keep_bom=True))
    return (ConlluFile if detect(file, lines) == "conllu" else ColumnFile)(file, lines, 1, skip)
