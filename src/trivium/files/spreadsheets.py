"""Writing tables in which text stays text: no cell can run as a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import IO, Any

from trivium.errors import InputError

Cell = str | float | None
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[-+]\d[\d.,]*(?:[eE][-+]?\d+)?%?|[-+][.,]\d+|-")
_MAX_CELL_CHARACTERS = 32_767


def write_text_table(stream: Any, rows: Iterable[Sequence[Cell]], delimiter: str) -> None:
    writer = csv.writer(stream, delimiter=delimiter)
    for row in rows:
        writer.writerow(map(_inert, row))


def write_workbook(stream: IO[bytes], rows: Iterable[Sequence[Cell]]) -> None:
    """Rows that came before a fault or an interruption are saved all the same."""
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    try:
        for number, row in enumerate(rows, 1):
            sheet.append([_workbook_cell(sheet, cell, number) for cell in row])
    finally:
        book.save(stream)


def _inert(cell: Cell) -> Cell:
    is_risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_risky else cell


def _workbook_cell(sheet: Any, content: Cell, row: int) -> Any:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    from trivium.files.workbooks import Number

    if isinstance(content, Number):
        cell = WriteOnlyCell(sheet, content.value)
        cell.number_format = content.number_format
        return cell
    if not isinstance(content, str) or not content:
        return content if content != "" else None
    if len(content) > _MAX_CELL_CHARACTERS:
        raise InputError(f"row {row} has more text than an Excel cell holds; write a .csv file")
    text = ILLEGAL_CHARACTERS_RE.sub(" ", content).encode("utf-8", "replace").decode()
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    return cell
