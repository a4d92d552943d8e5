"""CoNLL-U (universaldependencies.org/format.html)."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import cast

from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.tag.data import Block, Column, Row, Skip, WordFile, blocks
from trivium.tag.labels import Field, Labels
from trivium.tag.results import Sentence

_INDICES = {"upos": 3, "xpos": 4, "feats": 5, "ner": 9}
_N_FIELDS = 10
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # multiword tokens and empty nodes


class ConlluFile(WordFile):
    word_index = 1
    n_columns = _N_FIELDS

    def __init__(
        self, file: TextFile, lines: list[str], first_line: int = 1, skip: Skip | None = None
    ) -> None:
        super().__init__(file, lines, first_line)
        self.sentences = self._read(blocks(lines, first_line), self._words, skip)

    def find_column(self, wanted: Column | None, labels: Collection[str] = ()) -> Column:
        if wanted is None:
            return Labels(list(labels)).field if labels else "upos"
        return conllu_field(wanted)

    def _words(self, block: Block) -> Iterator[Row]:
        expected = 1
        for number, line in block:
            if line.startswith("#"):
                continue
            cells = line.split("\t")
            if len(cells) != _N_FIELDS:
                problem = f"CoNLL-U rows have 10 tab-separated columns, and this has {len(cells)}"
                raise self.file.error(number, problem)
            if cells[0] == str(expected):
                expected += 1
                yield Row(number, cells)
            elif not _NOT_A_WORD.fullmatch(cells[0]):
                hint = "; is a blank line missing before it?" if cells[0] == "1" else ""
                raise self.file.error(number, f"expected word {expected}, not {cells[0]!r}{hint}")

    def _tag(self, row: Row, column: Column) -> str:
        cell = row.cells[_INDICES[str(column)]]
        if column != "ner":
            return cell
        return next((item[4:] for item in cell.split("|") if item.upper().startswith("NER=")), "O")

    def _retagged(self, content: str, column: Column, tag: str) -> str:
        return "\t".join(_filled(content.split("\t"), str(column), tag))


def conllu_field(column: Column) -> Field:
    for name, index in _INDICES.items():
        if str(column).lower() in (name, str(index + 1)):
            return cast(Field, name)
    raise InputError(f"in CoNLL-U the column is one of {', '.join(_INDICES)}, not {column}")


def _filled(cells: list[str], field: str, tag: str) -> list[str]:
    if field == "ner":
        items = [] if cells[-1] in ("_", "") else cells[-1].split("|")
        old = (i for i, item in enumerate(items) if item.upper().startswith("NER="))
        at = next(old, len(items))
        tag = "|".join([*items[:at], f"NER={tag}", *items[at + 1 :]])
    cells[_INDICES[field]] = tag
    return cells


def format_sentence(sentence: Sentence, number: int, field: Field) -> str:
    """A sentence of raw text as new CoNLL-U."""
    tokens, rows, text, n_words = list(sentence.tokens()), [], "", 0
    for i, (written, words) in enumerate(tokens):
        glued = i + 1 < len(tokens) and tokens[i + 1][1][0].start == words[-1].end
        misc, written = "SpaceAfter=No" if glued else "_", " ".join(written.split())
        text += written + ("" if glued else " ")
        if len(words) > 1:
            rows.append([f"{n_words + 1}-{n_words + len(words)}", written, *"_" * 7, misc])
            misc = "_"
        for word in words:
            n_words += 1
            form = " ".join((word.form or word.text).split()) or "_"
            rows.append(_filled([str(n_words), form, *"_" * 7, misc], field, word.tag))
    lines = [f"# sent_id = {number}", f"# text = {text.rstrip()}", *map("\t".join, rows), "", ""]
    return unicodedata.normalize("NFC", "\n".join(lines))  # as the format requires
