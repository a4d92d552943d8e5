"""Excel workbooks."""

import datetime
import re
import warnings
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from trivium.errors import InputError
from trivium.files.limits import require_document_size, require_modest_zip
from trivium.files.lines import TextFile

Sheet = list[tuple[int, list[str]]]
_FIXED_DIGITS = re.compile(r"(0+)(?:\.(0+))?(%?)")


class Number(str):
    """A cell's text, which remembers that the workbook held a number or a date."""

    value: Any
    number_format: str


def read_sheets(file: TextFile) -> list[Sheet]:
    """The visible sheets that hold anything, with each row's number."""
    path = Path(file.path)
    try:
        require_document_size(path)
        require_modest_zip(path)
        with path.open("rb") as binary, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(binary, read_only=True, data_only=True)
            sheets = [_rows(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]
    except InputError:
        raise
    except Exception as error:  # a damaged workbook raises anything
        reason = getattr(error, "strerror", None) or "it is not a readable Excel workbook"
        raise InputError(f"cannot read {file}: {reason}") from error
    return [sheet for sheet in sheets if sheet]


def _rows(sheet: Any) -> Sheet:
    sheet.reset_dimensions()  # some programs state them wrongly, which would hide rows
    rows = enumerate(([_text(cell) for cell in row] for row in sheet.iter_rows()), 1)
    return [(number, cells) for number, cells in rows if any(cells)]


def _text(cell: Any) -> str:
    """As the spreadsheet shows it, as far as plain formats go."""
    value = cell.value
    if value is None or isinstance(value, str):
        return unescape(value or "")
    if isinstance(value, bool):
        shown = str(value).upper()
    elif isinstance(value, datetime.datetime):
        shown = str(value).removesuffix(" 00:00:00")
    elif not isinstance(value, int | float):
        shown = str(value)
    elif fixed := _FIXED_DIGITS.fullmatch(cell.number_format):
        whole, decimals, percent = len(fixed[1]), len(fixed[2] or ""), fixed[3]
        shown = format(value, f"0{whole + decimals + bool(decimals)}.{decimals}{percent or 'f'}")
    else:
        shown = str(value) if isinstance(value, int) else f"{value:.15g}"
    number = Number(shown)
    number.value, number.number_format = value, cell.number_format
    return number
