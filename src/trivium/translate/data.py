"""Parallel text: two aligned files, a TSV file, or JSON Lines."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from trivium.errors import InputError
from trivium.files.lines import TextFile, split_ending
from trivium.files.records import json_values
from trivium.translate.languages import normalise

_SOURCE_NAMES, _TARGET_NAMES = ("source", "src"), ("target", "tgt", "reference")


class Parallel(NamedTuple):
    sources: list[str] | None
    """None where there are only references."""
    targets: list[str]
    target_file: TextFile


def read_lines(file: TextFile) -> list[str]:
    return [split_ending(line)[0] for line in file.lines()]


def read_parallel(data: TextFile, source: str | None, target: str | None) -> Parallel:
    """`data` is a file of pairs, a file of references, or the shared prefix of two files."""
    if data.path != "-" and not Path(data.path).is_file():
        return _aligned_files(data, source, target)
    if data.suffix in (".csv", ".tmx", ".xlsx"):
        raise InputError(f"{data}: parallel text is read from TSV, JSON Lines or two aligned files")
    if data.suffix not in (".tsv", ".jsonl", ".json"):
        return Parallel(None, read_lines(data), data)
    names = _names(source, _SOURCE_NAMES), _names(target, _TARGET_NAMES)
    pairs = list(_tsv_pairs(data, names) if data.suffix == ".tsv" else _json_pairs(data, names))
    return Parallel([a for a, _ in pairs], [b for _, b in pairs], data)


def require_aligned(first: TextFile, n_first: int, second: TextFile, n_second: int) -> None:
    if n_first != n_second:
        raise InputError(
            f"{first} has {n_first} lines and {second} has {n_second}; they must match"
        )


def _aligned_files(prefix: TextFile, source: str | None, target: str | None) -> Parallel:
    if not source or not target:
        raise InputError(
            f"there is no file {prefix}; for two files with that prefix, give --from and --to"
        )
    files = []
    for code in (source, target):
        paths = [
            f"{prefix.path}.{name}{gz}" for name in (code, normalise(code)) for gz in ("", ".gz")
        ]
        files.append(
            TextFile(next(filter(lambda p: Path(p).exists(), paths), paths[0]), prefix.encoding)
        )
    sources, targets = map(read_lines, files)
    require_aligned(files[0], len(sources), files[1], len(targets))
    return Parallel(sources, targets, files[1])


def _names(language: str | None, general: tuple[str, ...]) -> tuple[str, ...]:
    return (language.lower(), normalise(language), *general) if language else general


def _find(keys: list[str], names: tuple[str, ...]) -> int | None:
    plain = [key.strip().lower() for key in keys]
    return next((plain.index(name) for name in names if name in plain), None)


def _tsv_pairs(file: TextFile, names: tuple[tuple[str, ...], ...]) -> Iterator[tuple[str, str]]:
    """Quotes are ordinary characters. Without a header, the source comes first."""
    columns = None
    for number, line in enumerate(read_lines(file), 1):
        cells = line.split("\t")
        if not line.strip():
            continue
        if columns is None:
            source, target = (_find(cells, side) for side in names)
            if source is not None and target is not None:
                columns = source, target
                continue
            columns = 0, 1
        if len(cells) <= max(columns):
            raise file.error(number, "expected a source and a target with a tab between them")
        yield cells[columns[0]], cells[columns[1]]


def _json_pairs(file: TextFile, names: tuple[tuple[str, ...], ...]) -> Iterator[tuple[str, str]]:
    for line, value in json_values(file):
        if isinstance(value, InputError):
            raise value
        for row in value if isinstance(value, list) else [value]:
            source, target = (_json_text(row, side, file, line) for side in names)
            yield source, target


def _json_text(row: Any, names: tuple[str, ...], file: TextFile, line: int) -> str:
    if isinstance(row, dict) and isinstance(row.get("translation"), dict):  # as `datasets` has it
        row = row["translation"]
    index = _find(list(row), names) if isinstance(row, dict) else None
    if index is None or not isinstance(text := list(row.values())[index], str):
        raise file.error(line, f"expected text under one of {', '.join(dict.fromkeys(names))}")
    return text
