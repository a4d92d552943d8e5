"""Column files in the style of the CoNLL shared tasks: a word and its tags on each row."""

import re
from collections import Counter
from collections.abc import Collection

from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.tag.data import COMMENT, Block, Column, Row, Skip, WordFile, blocks
from trivium.tag.entities import are_entity_tags, labels_of

_PLACEHOLDERS = {"", "_", "-"}
_SPACED_CELL = re.compile(r"[^ \t]+")
_TABBED_CELL = re.compile(r"(?:^|(?<=\t))[^\t]*")


class ColumnFile(WordFile):
    def __init__(
        self, file: TextFile, lines: list[str], first_line: int = 1, skip: Skip | None = None,
        like: "ColumnFile | None" = None,
    ) -> None:  # fmt: skip
        """`like` is the start of the same stream, which has settled the layout."""
        super().__init__(file, lines, first_line)
        found = [
            [row for row in block if not row[1].startswith("-DOCSTART-")]
            for block in blocks(lines, first_line)
        ]
        texts = [line for block in found for _, line in block if not COMMENT.match(line)]
        plain = [line for line in texts if not line.startswith("#")] or texts
        is_tabbed = 2 * sum("\t" in line.rstrip() for line in plain) > len(plain)
        self._tabbed: bool = like._tabbed if like else is_tabbed
        widths = Counter(len(self._cells(line)) for line in plain)
        self.n_columns = like.n_columns if like else max(widths, key=widths.__getitem__, default=1)
        self.sentences = self._read(found, self._rows, skip)
        self.word_index = like.word_index if like else int(self._is_numbered())

    def find_column(self, wanted: Column | None, labels: Collection[str] = ()) -> Column:
        first, new = self.word_index + 2, self.n_columns + 1
        if wanted is not None:
            if not str(wanted).isdecimal() or not first <= int(wanted) <= new:
                raise InputError(f"in {self.file} the column is a number from {first} to {new}")
            return int(wanted)
        values = {
            number: {row.cells[number - 1] for rows in self.sentences for row in rows}
            for number in range(first, new)
        }
        if not values or (len(values) == 1 and not labels):
            return first
        fits = {number: _fit(tags - _PLACEHOLDERS, labels) for number, tags in values.items()}
        best = [number for number, fit in fits.items() if fit == max(fits.values())]
        if len(best) == 1 and fits[best[0]]:
            return best[0]
        shown = "; ".join(f"{n}: {', '.join(sorted(tags)[:3])}" for n, tags in values.items())
        raise InputError(
            f"it is not clear which column of {self.file} holds these tags ({shown}). "
            f"Choose with --column N; when tagging, --column {new} adds a new one"
        )

    def _cells(self, line: str) -> list[str]:
        if self._tabbed:
            return [cell.strip(" ") for cell in line.rstrip(" \t").split("\t")]
        return _SPACED_CELL.findall(line)

    def _rows(self, block: Block) -> list[Row]:
        rows: list[Row] = []
        for number, line in block:
            cells = self._cells(line)
            fits = len(cells) == self.n_columns
            if not rows and line.startswith("#") and (not fits or COMMENT.match(line)):
                continue
            if not fits:
                problem = f"{len(cells)} columns, where the other rows have {self.n_columns}"
                raise self.file.error(number, problem)
            rows.append(Row(number, cells))
        return rows

    def _is_numbered(self) -> bool:
        if self.n_columns < 2 or all(len(rows) == 1 for rows in self.sentences):
            return self.n_columns > 2 and all(rows[0].cells[0] == "1" for rows in self.sentences)
        return all(
            rows[0].cells[0] in ("0", "1") and all(row.cells[0].isdecimal() for row in rows)
            for rows in self.sentences
        )

    def _tag(self, row: Row, column: Column) -> str:
        if int(column) > len(row.cells):
            raise self.file.error(row.line, f"there is no tag in column {column}")
        return row.cells[int(column) - 1]

    def _retagged(self, content: str, column: Column, tag: str) -> str:
        if int(column) > self.n_columns:
            separator = "\t" if self._tabbed or self.n_columns == 1 else " "
            return content.rstrip(" \t") + separator + tag
        cells = (_TABBED_CELL if self._tabbed else _SPACED_CELL).finditer(content)
        start, end = [cell.span() for cell in cells][int(column) - 1]
        return content[:start] + tag + content[end:]


def _fit(tags: set[str], labels: Collection[str]) -> int:
    """How sure it is that a column with these tags is the place for `labels`; 0 if it is not."""
    if not tags:
        return 1 if labels else 0
    if labels and not are_entity_tags(labels):
        return 4 if 2 * len(tags.intersection(labels)) > len(tags) else 0
    if not are_entity_tags(tags):
        return 0
    if labels_of(tags) & labels_of(labels):
        return 4
    if "NP" in labels_of(tags):  # phrase chunks, not entities
        return 0
    return 3 if labels_of(tags) else 2
