"""Files with one word to a row. They keep their own lines, so writing changes only the tags."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from trivium.files.lines import BOM, TextFile, split_ending

Column = int | str
"""A number from 1 in a column file, or the name of a CoNLL-U field."""


class Row(NamedTuple):
    line: int
    """Counted from 1."""
    cells: list[str]


class WordFile(ABC):
    sentences: list[list[Row]]
    word_index: int
    n_columns: int

    def __init__(self, file: TextFile, lines: list[str]) -> None:
        self.file, self.lines = file, lines

    def words(self) -> list[list[str]]:
        return [[row.cells[self.word_index] for row in rows] for rows in self.sentences]

    def tags(self, column: Column) -> list[list[str]]:
        return [[self._tag(row, column) for row in rows] for rows in self.sentences]

    def with_tags(self, column: Column, tags: Iterable[Sequence[str]]) -> Iterator[str]:
        """The file's own text, a sentence at a time, with `column` filled in."""
        done = 0
        for rows, sentence_tags in zip(self.sentences, tags, strict=True):
            lines = self.lines[done : rows[-1].line]
            for row, tag in zip(rows, sentence_tags, strict=True):
                content, ending = split_ending(lines[row.line - 1 - done])
                lines[row.line - 1 - done] = self._retagged(content, column, tag) + ending
            done = rows[-1].line
            yield "".join(lines)
        yield "".join(self.lines[done:])

    def matching_column(self, other: "WordFile", column: Column) -> Column:
        """The column that holds the same kind of tags as `column` of another file."""
        if type(self) is type(other) and self.n_columns == other.n_columns:
            return column
        return self.find_column(None, {tag for tags in other.tags(column) for tag in tags})

    @abstractmethod
    def find_column(self, wanted: Column | None, labels: Collection[str] = ()) -> Column:
        """The column that was asked for, or else the one that fits `labels`."""

    @abstractmethod
    def _tag(self, row: Row, column: Column) -> str: ...

    @abstractmethod
    def _retagged(self, content: str, column: Column, tag: str) -> str: ...


def blocks(lines: Iterable[str]) -> Iterator[list[tuple[int, str]]]:
    """Runs of lines that are not blank, each with its number and without its line end."""
    contents = enumerate((split_ending(line)[0] for line in lines), 1)
    contents_without_bom = ((n, line.removeprefix(BOM) if n == 1 else line) for n, line in contents)
    for blank, run in groupby(contents_without_bom, key=lambda pair: not pair[1].strip(" \t")):
        if not blank:
            yield list(run)


COMMENT = re.compile(r"#\s*[\w.:-]+(?: \w+)? = ")
