"""Files with one word to a row. They keep their own lines, so writing changes only the tags."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from trivium.errors import InputError
from trivium.files.lines import BOM, TextFile, split_ending

Column = int | str
"""A number from 1 in a column file, or the name of a CoNLL-U field."""
Block = list[tuple[int, str]]
Skip = Callable[[InputError], None]
"""Told of each sentence that cannot be read, which is then left out instead of raised."""
COMMENT = re.compile(r"#\s*[\w.:-]+(?: \w+)? = ")


class Row(NamedTuple):
    line: int
    """Counted from 1."""
    cells: list[str]


class WordFile(ABC):
    sentences: list[list[Row]]
    word_index: int
    n_columns: int

    def __init__(self, file: TextFile, lines: list[str], first_line: int = 1) -> None:
        """`lines` are the whole file or, in a stream, some whole sentences from `first_line` on."""
        self.file, self.lines, self.first_line = file, lines, first_line

    def _read(
        self, found: Iterable[Block], rows: Callable[[Block], Iterable[Row]], skip: Skip | None
    ) -> list[list[Row]]:
        sentences = []
        for block in found:
            try:
                sentences.append(list(rows(block)))
            except InputError as error:
                if skip is None:
                    raise
                skip(error)
        return [sentence for sentence in sentences if sentence]

    def words(self) -> list[list[str]]:
        return [[row.cells[self.word_index] for row in rows] for rows in self.sentences]

    def tags(self, column: Column) -> list[list[str]]:
        return [[self._tag(row, column) for row in rows] for rows in self.sentences]

    def with_tags(self, column: Column, tags: Iterable[Sequence[str]]) -> Iterator[str]:
        """The file's own text, a sentence at a time, with `column` filled in."""
        if not self.sentences:
            yield "".join(self.lines)
        done, first = 0, self.first_line
        for rows, sentence_tags in zip(self.sentences, tags, strict=True):
            lines = self.lines[
                done : None if rows is self.sentences[-1] else rows[-1].line - first + 1
            ]
            for row, tag in zip(rows, sentence_tags, strict=True):
                content, ending = split_ending(lines[row.line - first - done])
                lines[row.line - first - done] = self._retagged(content, column, tag) + ending
            done += len(lines)
            yield "".join(lines)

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


def blocks(lines: Iterable[str], first_line: int = 1) -> Iterator[Block]:
    """Runs of lines that are not blank, each with its number and without its line end."""
    contents = enumerate((split_ending(line)[0] for line in lines), first_line)
    contents_without_bom = ((n, line.removeprefix(BOM) if n == 1 else line) for n, line in contents)
    for blank, run in groupby(contents_without_bom, key=lambda pair: not pair[1].strip(" \t")):
        if not blank:
            yield list(run)
