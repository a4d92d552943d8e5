"""Tables as spreadsheets save them: CSV, TSV and Excel workbooks. Cells are always strings."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, NamedTuple

from trivium.errors import InputError
from trivium.files.limits import MAX_LINE_CHARACTERS
from trivium.files.lines import BOM, TextFile, split_ending

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_ROWS_ABOVE_HEADER = 20
_SAMPLE_LINES = 1000
_DELIMITERS = "\t;,|"
"""In a tie the one that is rarest in prose wins."""
_DELIMITER_LINE = re.compile(r'"?sep=(.)"?\s*')
_QUOTED_CELL = re.compile(r'(?<![^\t\n\r])"((?:[^"\t]++|"")*+)"(?![^\t\n\r])')


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, index: int | None) -> str:
        return self.cells[index] if index is not None and index < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    header: Row | None
    rows: Iterator[Row]
    """Those below the header that are not empty; with no header, all."""
    delimiter: str
    has_bom: bool = False


def read_table(file: TextFile, is_header: Callable[[list[str]], bool]) -> Table:
    """In a workbook, the first sheet that has a header, or else the first that has anything."""
    if file.suffix != ".xlsx":
        lines = file.lines(keep_bom=True)
        first = next(lines, "")
        delimiter, rows = _text_rows(file, chain([first.removeprefix(BOM)], lines))
        return replace(_table(file, rows, is_header, delimiter), has_bom=first.startswith(BOM))
    from trivium.files.workbooks import read_sheets

    sheets = [_table(file, (Row(*row) for row in s), is_header, ",") for s in read_sheets(file)]
    if not sheets:
        raise InputError(f"{file} is empty")
    return next((sheet for sheet in sheets if sheet.header), sheets[0])


def find_columns(
    names: Sequence[str], usual: Mapping[str, Sequence[str]], chosen: Mapping[str, str]
) -> dict[str, int]:
    """The place of each role among `names`: by the user's choice, or else by its usual names."""
    if unknown := chosen.keys() - usual.keys():
        raise InputError(f"--columns takes {', '.join(usual)}; not {min(unknown)}")
    places = {_plain(name): i for i, name in reversed(list(enumerate(names)))}
    found = {}
    for role, options in usual.items():
        for name in [chosen[role]] if role in chosen else options:
            if _plain(name) in places:
                found[role] = places[_plain(name)]
                break
    return found


def require_distinct(file: TextFile, header: Row, used: Iterable[int]) -> None:
    counts = Counter(map(_plain, header.cells))
    for name in (header.cells[index] for index in used):
        if counts[_plain(name)] > 1:
            raise file.error(header.line, f"more than one column is called {name!r}")


def _plain(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))


def _table(
    file: TextFile, rows: Iterable[Row], is_header: Callable[[list[str]], bool], delimiter: str
) -> Table:
    filled = (row for row in rows if any(cell.strip() for cell in row.cells))
    above = []
    for row in islice(filled, _ROWS_ABOVE_HEADER):
        if is_header(row.cells):
            return Table(row, _below(file, row, filled), delimiter)
        above.append(row)
    return Table(None, chain(above, filled), delimiter)


def _below(file: TextFile, header: Row, rows: Iterator[Row]) -> Iterator[Row]:
    width = len(header.cells)
    for row in rows:
        if file.suffix != ".xlsx" and any(cell.strip() for cell in row.cells[width:]):
            problem = f"{len(row.cells)} cells, where the header has {width}"
            raise file.error(row.line, f"{problem}; a cell that holds the separator needs quotes")
        if row.cells != header.cells:  # files that were joined repeat it
            yield row


def _text_rows(file: TextFile, unread: Iterator[str]) -> tuple[str, Iterator[Row]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    sample = list(islice(unread, _SAMPLE_LINES))
    if stated := sample and _DELIMITER_LINE.fullmatch(sample[0]):
        delimiter, sample[0] = stated[1], "\n"
    elif file.suffix == ".tsv" and any("\t" in line for line in sample):
        delimiter = "\t"
    else:
        delimiter = max(_DELIMITERS, key=lambda option: _regular_rows(sample, option))
    lines = chain(sample, unread)
    if delimiter == "\t" and not _uses_quoting("".join(sample)):
        cells = (split_ending(line)[0].split("\t") for line in lines)
        return delimiter, (Row(*numbered) for numbered in enumerate(cells, 1))
    first = next((line for line in sample if delimiter in line), "")
    is_spaced = first.count(delimiter) == first.count(delimiter + " ") > 0  # typed as "a, b, c"
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    return delimiter, _quoted_rows(file, reader)


def _regular_rows(sample: list[str], delimiter: str) -> int:
    """How many rows share the commonest number of cells, if that is more than one."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        for cells in csv.reader(sample, delimiter=delimiter):
            widths[len(cells)] += len(cells) > 1
    return max(widths.values(), default=0)


def _uses_quoting(text: str) -> bool:
    """A spreadsheet quotes the cells that need it, or all. In other TSV a quote is just text."""
    bare = _QUOTED_CELL.sub("", text)
    needed = any(re.search('[",;\n]', cell) for cell in _QUOTED_CELL.findall(text))
    return '"' not in bare and (needed or not any(map(str.isalpha, bare)))


def _quoted_rows(file: TextFile, reader: Any) -> Iterator[Row]:
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        hint = 'a quoted cell must end with a quote, and have "" for each quote inside it'
        raise file.error(line, f"this row cannot be read ({error}); {hint}") from error
