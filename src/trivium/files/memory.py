"""Data that is in memory, made to look like a file so that each format has only one reader."""

import io
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import IO, Any

from trivium.errors import InputError
from trivium.files.lines import FileName, TextFile

Data = FileName | TextFile | Iterable[Any]
"""A file, or rows: dicts, a pandas or Polars data frame, or a `datasets.Dataset`."""


@dataclass(frozen=True)
class MemoryFile(TextFile):
    content: bytes = field(default=b"", repr=False)

    @property
    def exists(self) -> bool:
        return True

    @property
    def is_pipe(self) -> bool:
        return False

    def _open(self) -> IO[Any]:
        return io.BytesIO(self.content)


def open_data(
    data: Data, encoding: str = "utf-8", columns: Mapping[str, str] | None = None
) -> TextFile:
    """As a file that can be read more than once. Rows become JSON Lines, so row 3 is line 3."""
    if isinstance(data, TextFile):
        return data
    if not isinstance(data, str | os.PathLike):
        content = "".join(json.dumps(row, default=_plain) + "\n" for row in rows_of(data)).encode()
        return MemoryFile("the data", "ascii", ".jsonl", columns or {}, content)
    return rereadable(TextFile(data, encoding, None, columns or {}))


def rereadable(file: TextFile) -> TextFile:
    if not file.is_pipe:
        return file
    with file.open() as binary:
        return MemoryFile(**vars(file), content=binary.read())


def rows_of(data: Any) -> Iterator[Any]:
    """The rows of a data frame or a data set as dicts; of anything else, its items."""
    is_many = hasattr(data, "__iter__") or hasattr(data, "__getitem__")
    if isinstance(data, str | bytes | Mapping) or not is_many:
        kind = "string" if isinstance(data, str) else type(data).__name__
        raise InputError(f"expected an iterable of inputs, not one {kind}")
    if hasattr(data, "iter_rows"):  # Polars
        return data.iter_rows(named=True)
    if hasattr(data, "iterrows"):  # pandas
        return iter(data.astype(object).where(data.notna(), None).to_dict("records"))
    features = getattr(data, "features", None) or {}  # `datasets` numbers its labels
    names = {
        key: getattr(getattr(x, "feature", None), "names", None) for key, x in features.items()
    }
    if labelled := {key: labels for key, labels in names.items() if labels}:
        return (row | {k: _named(row[k], v) for k, v in labelled.items()} for row in data)
    return iter(data)


def _named(numbers: list[int], names: list[str]) -> list[str | None]:
    """A negative number means that there is no label."""
    return [names[number] if number >= 0 else None for number in numbers]


def column_of(row: Any, *names: str) -> Any:
    """For a row that is a dict, the first of these columns that it has; otherwise the row."""
    if not isinstance(row, Mapping):
        return row
    for name in names:
        if name in row:
            return row[name]
    raise InputError(f"a row needs the column {' or '.join(names)}, and has {list(row)[:8]}")


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
