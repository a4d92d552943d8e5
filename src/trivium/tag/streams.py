"""A file or pipe of any length, in parts that can be tagged one after another."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from trivium.errors import InputError
from trivium.files.lines import BOM, TextFile
from trivium.files.streams import chunks
from trivium.tag.data import WordFile
from trivium.tag.formats import InputFormat, detect, parse
from trivium.tag.raw_text import ends_a_sentence

_NOT_PROSE = (".csv", ".docx", ".json", ".jsonl", ".pdf", ".xlsx")
_COMMENT = re.compile(r"\ufeff?#\s*(?:[\w. :-]+=|new(?:doc|par)\b)")
"""Rows of words come after such a line, and the format is judged by those."""


class TagStream:
    def __init__(self, file: TextFile, format: InputFormat, *, lines: bool) -> None:
        """With `lines`, each line of raw text is one sentence."""
        if format == "auto" and file.suffix in _NOT_PROSE:
            raise InputError(
                f"{file}: a {file.suffix} file is neither raw text nor a file of words; "
                "--input-format text tags it as prose all the same"
            )
        self._file, self.by_line = file, lines
        self._lines: Iterable[str] = file.lines(keep_bom=True)
        if format == "auto":
            parts = chunks(self._lines, live=file.is_pipe, can_end=lambda x: not _COMMENT.match(x))
            first = next(parts, [])
            format, self._lines = detect(file, first), chain(first, chain.from_iterable(parts))
        self.format = format

    def texts(self) -> Iterator[tuple[int, str]]:
        """Stretches of raw text, each with its offset. A byte-order mark is not counted."""
        origin = 0

        def can_end(line: str) -> bool:
            return self.by_line or ends_a_sentence(line)

        for chunk in chunks(self._lines, live=self._file.is_pipe, can_end=can_end):
            text = "".join(chunk) if origin else "".join(chunk).removeprefix(BOM)
            yield origin, text
            origin += len(text)

    def parts(self) -> Iterator[WordFile]:
        """Runs of whole sentences of a file with one word to a row."""
        first_line, settled = 1, None
        for chunk in chunks(
            self._lines, live=self._file.is_pipe, can_end=str.isspace, must_end_well=True
        ):
            part = parse(self._file, chunk, self.format, first_line, settled)
            yield part
            first_line += len(chunk)
            settled = settled or (part if part.sentences else None)

    def count_sentences(self) -> int | None:
        """Read to the end, which finds any fault before there is output. None for raw text."""
        if self.format != "text":
            return sum(len(part.sentences) for part in self.parts())
        for _ in self._lines:
            pass
        return None
