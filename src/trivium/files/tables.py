"""Tables as spreadsheets save them: CSV, TSV and Excel workbooks. Cells are always strings."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, dropwhile, islice
from typing import Any, NamedTuple

from trivium.errors import InputError
from trivium.files.limits import MAX_LINE_CHARACTERS
from trivium.files.lines import BOM, TextFile, split_ending
from trivium.files.streams import chunks

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_ROWS_ABOVE_HEADER, _TITLE_ROWS = 20, 5
_SAMPLE_LINES = 1000
_DELIMITERS = "\t;,|"
"""In a tie the one that is rarest in prose wins."""
_DELIMITER_LINE = re.compile(r'"?sep=(.)"?\s*')
_QUOTED_CELL = re.compile(r'(?<![^\t\n\r])"((?:[^"\t]++|"")*+)"(?![^\t\n\r])')
_CUT_CELL = re.compile(r'(?<![^\t\n\r])"(?:[^"\t]++|"")*+\Z')
IsHeader = Callable[[list[str]], bool]


class Row(NamedTuple):
    line: int
    cells: list[str]
    fault: InputError | None = None
    """Why its cells cannot be trusted. Asking for one raises this."""

    @property
    def n_filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    def cell(self, index: int | None) -> str:
        if self.fault:
            raise self.fault
        return self.cells[index] if index is not None and index < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    header: Row | None
    rows: Iterator[Row]
    """Those below the header that are not empty; with no header, all."""
    delimiter: str
    has_bom: bool = False


def read_table(file: TextFile, is_header: IsHeader) -> Table:
    """In a workbook, the first sheet that has a header, or else the first that has anything."""
    if file.suffix != ".xlsx":
        lines = file.lines(keep_bom=True)
        first = next(lines, "")
        delimiter, rows = _text_rows(file, chain([first.removeprefix(BOM)], lines), is_header)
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


def _table(file: TextFile, rows: Iterable[Row], is_header: IsHeader, delimiter: str) -> Table:
    filled = (row for row in rows if row.n_filled)
    above = []
    for row in islice(filled, _ROWS_ABOVE_HEADER):
        if not is_header(row.cells):
            above.append(row)
            continue
        # A lone "Questions" may be the title of a table whose header is still to come.
        ahead = [row, *islice(filled, _TITLE_ROWS if row.n_filled == 1 and not file.is_pipe else 0)]
        at = next((i for i, x in enumerate(ahead) if x.n_filled > 1 and is_header(x.cells)), 0)
        return Table(ahead[at], _below(file, ahead[at], chain(ahead[at + 1 :], filled)), delimiter)
    return Table(None, chain(above, filled), delimiter)


def _below(file: TextFile, header: Row, rows: Iterable[Row]) -> Iterator[Row]:
    width = len(header.cells)
    for row in rows:
        if file.suffix != ".xlsx" and any(cell.strip() for cell in row.cells[width:]):
            problem = f"{len(row.cells)} cells, where the header has {width}"
            hint = "a cell that holds the separator needs quotes"
            yield row._replace(fault=file.error(row.line, f"{problem}; {hint}"))
        elif row.cells != header.cells:  # files that were joined repeat it
            yield row


def _text_rows(
    file: TextFile, lines: Iterator[str], is_header: IsHeader
) -> tuple[str, Iterator[Row]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    parts = chunks(lines, live=file.is_pipe)
    sample = next(parts, [""])
    filled = [line for line in sample[:_SAMPLE_LINES] if line.strip()]
    is_one_column = False
    if stated := _DELIMITER_LINE.fullmatch(sample[0]):
        delimiter, sample[0] = stated[1], "\n"
    elif file.suffix == ".tsv" and any("\t" in line for line in filled):
        delimiter = "\t"
    else:
        delimiter = max(_DELIMITERS, key=lambda option: _regular_rows(filled, option))
        is_rare = 2 * _regular_rows(filled, delimiter) < len(filled)
        is_one_column = is_rare and is_header(filled[:1])
    lines = chain(sample, chain.from_iterable(parts))
    if is_one_column:
        return ",", _quoted_rows(file, csv.reader(lines, delimiter="\0", strict=True))
    if delimiter == "\t" and not _uses_quoting(sample if file.is_pipe else file.lines()):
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


def _uses_quoting(lines: Iterable[str]) -> bool:
    """A spreadsheet quotes the cells that need it, or all. In other TSV a quote is just text."""
    sample = list(islice(dropwhile(lambda line: '"' not in line, lines), _SAMPLE_LINES))
    text = "".join(sample)
    bare = _QUOTED_CELL.sub("", text)
    bare = _CUT_CELL.sub("", bare) if len(sample) == _SAMPLE_LINES else bare
    needed = any(re.search('[",;\n]', cell) for cell in _QUOTED_CELL.findall(text))
    return bool(text) and '"' not in bare and (needed or not any(map(str.isalpha, bare)))


def _quoted_rows(file: TextFile, reader: Any) -> Iterator[Row]:
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        hint = 'a quoted cell must end with a quote, and have "" for each quote inside it'
        raise file.error(line, f"this row cannot be read ({error}); {hint}") from error
