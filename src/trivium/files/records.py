"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from itertools import chain, islice
from typing import Any

from trivium.errors import InputError
from trivium.files.limits import MAX_JSON_CHARACTERS, MAX_LINE_CHARACTERS
from trivium.files.lines import TextFile

_BLANK = re.compile(r"\s*")


def json_values(file: TextFile) -> Iterator[tuple[int, Any]]:
    """The values in a file, one per line or spread over many, each with its first line's number.

    A line of JSON Lines that cannot be parsed comes as an InputError in its place.
    """
    limit = MAX_LINE_CHARACTERS if file.suffix == ".jsonl" else MAX_JSON_CHARACTERS
    lines = (
        (number, line) for number, line in enumerate(file.lines(limit=limit), 1) if line.strip()
    )
    for n_read, (number, line) in enumerate(lines):
        try:
            yield number, json.loads(line)
        except (ValueError, RecursionError) as error:
            if n_read or (file.suffix == ".jsonl" and line.strip() not in "{["):
                yield number, _invalid(file, number, error)
                continue
            ahead = list(islice(lines, 1))
            if not ahead or line.rstrip()[-1] in "[{,:" or not _is_row(ahead[0][1]):
                yield from _whole_values(file, number, line, chain(ahead, lines))
                return
            yield from (
                (number, _invalid(file, number, error)),
                (ahead[0][0], json.loads(ahead[0][1])),
            )


def _is_row(line: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(line), dict)
    return False


def json_rows(file: TextFile) -> Iterator[tuple[int, Any]]:
    """The rows of JSON Lines, or the items of a JSON array. Any that cannot be parsed is raised."""
    for line, value in json_values(file):
        if isinstance(value, InputError):
            raise value
        is_array = isinstance(value, list) and all(isinstance(x, dict | list) for x in value)
        yield from ((line, row) for row in (value if is_array else [value]))


def written_fields(result: Any) -> dict[str, Any]:
    """A dataclass for `json.dumps`. Fields that few results fill are left out when empty."""
    values = ((x, getattr(result, x.name)) for x in fields(result) if "unwritten" not in x.metadata)
    return {field.name: value for field, value in values if value or "rare" not in field.metadata}


def _whole_values(
    file: TextFile, first: int, line: str, rest: Iterator[tuple[int, str]]
) -> Iterator[tuple[int, Any]]:
    numbers, lines, size = [first], [line], 0
    for number, line in rest:
        if (size := size + len(line)) > MAX_JSON_CHARACTERS:
            raise file.error(
                number, f"over the limit of {MAX_JSON_CHARACTERS:,} characters of JSON"
            )
        numbers.append(number)
        lines.append(line)
    text, position, index = "".join(lines), 0, 0
    while (start := _BLANK.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        index += text.count("\n", position, start)
        try:
            value, position = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            at = min(getattr(error, "lineno", 1), len(numbers)) - 1
            raise _invalid(file, numbers[at], error) from error
        yield numbers[index], value
        index += text.count("\n", start, position)


def _invalid(file: TextFile, line: int, error: Exception) -> InputError:
    if isinstance(error, json.JSONDecodeError):
        return file.error(line, f"not valid JSON at column {error.colno} ({error.msg})")
    return file.error(line, "the JSON is nested too deeply, or holds a number that is too long")
