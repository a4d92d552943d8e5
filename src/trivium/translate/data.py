"""Parallel text, as a stream of pairs: two aligned files, a table, JSON Lines or TMX."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

from trivium.errors import InputError
from trivium.files.lines import TextFile, split_ending
from trivium.files.records import json_rows
from trivium.files.tables import TABLE_SUFFIXES, Row, find_columns, read_table, require_distinct
from trivium.translate.languages import language_of, likely_script, normalise

PAIR_SUFFIXES = (*TABLE_SUFFIXES, ".json", ".jsonl", ".tmx")
_GENERAL_NAMES = {
    "source": ("source", "src", "source_text", "original", "input", "text"),
    "target": ("target", "tgt", "trg", "target_text", "reference", "translation", "output"),
}
_COUNTERS = ("", "id", "no", "index")


class Pair(NamedTuple):
    place: str
    """Its line, or its unit of a translation memory."""
    source: str
    target: str


class ParallelText:
    """`data` is a file of pairs, or the shared prefix of two files. A missing side is empty."""

    def __init__(self, data: TextFile, source: str | None, target: str | None) -> None:
        self.data, self.source, self.target = data, source, target
        """Languages that were not given are filled in as soon as the file shows them."""

    def __iter__(self) -> Iterator[Pair]:
        if not self.data.exists:
            return self._aligned_files()
        if self.data.suffix in (".json", ".jsonl"):
            return self._json()
        if self.data.suffix == ".tmx":
            return self._memory()
        if self.data.suffix in TABLE_SUFFIXES:
            return self._table(self.data)
        if self.data.suffix[1:] in (self.source, self.target):
            prefix = str(self.data).removesuffix(".gz").rpartition(".")[0]
            raise InputError(f"{self.data} is one side of the data; give the prefix, {prefix}")
        return self._table(replace(self.data, read_as=".tsv"), needs_tabs=True)

    def _aligned_files(self) -> Iterator[Pair]:
        if not self.source or not self.target:
            raise InputError(
                f"there is no file {self.data}; if it is the prefix of two, give --from and --to"
            )
        files = self._side(self.source), self._side(self.target)
        lines = enumerate(zip_longest(*(file.lines() for file in files)), 1)
        for number, (source, target) in lines:
            if source is not None and target is not None:
                yield Pair(f"line {number}", split_ending(source)[0], split_ending(target)[0])
                continue
            rest = [source or target, *(a or b for _, (a, b) in lines)]
            if any(line.strip() for line in rest):  # blank lines at the end align with nothing
                counts = [number - 1 + len(rest) * (side is not None) for side in (source, target)]
                require_aligned(files[0], counts[0], files[1], counts[1])

    def _side(self, code: str) -> TextFile:
        paths = (
            f"{self.data.path}.{name}{gz}" for name in (code, normalise(code)) for gz in ("", ".gz")
        )
        files = [replace(self.data, path=path) for path in paths]
        return next((file for file in files if file.exists), files[0])

    def _table(self, file: TextFile, *, needs_tabs: bool = False) -> Iterator[Pair]:
        table = read_table(file, lambda cells: self._columns(cells) is not None)
        if needs_tabs and table.delimiter != "\t":
            raise InputError(f"{file} is not parallel text: expected a tab between its two sides")
        if table.header and (columns := self._columns(table.header.cells)):
            require_distinct(file, table.header, columns)
            self._learn_languages([table.header.cells[i] for i in columns])
            for row in table.rows:
                yield Pair(f"line {row.line}", *map(row.cell, columns))
            return
        if file.columns:
            raise InputError(f"{file} has no header with {' and '.join(file.columns.values())}")
        width = 0
        for row in table.rows:
            if not width:
                self._require_pair(row)
                width = len(row.cells)
            if (len(row.cells) < 2 and file.suffix != ".xlsx") or any(row.cells[width:]):
                problem = f"{len(row.cells)} cells, where the first row has {width}"
                raise file.error(row.line, problem)
            yield Pair(f"line {row.line}", row.cell(0), row.cell(1))

    def _require_pair(self, first: Row) -> None:
        """With no header the source comes first, so the first row must look like that."""
        cells = [cell.strip() for cell in first.cells]
        named = sum(bool(language_of(cell, strict=True)) for cell in cells)
        sides = zip(cells, map(_code, (self.target, self.source)), strict=False)
        is_reversed = any(code and language_of(cell, strict=True) == code for cell, code in sides)
        is_counted = cells[0].lower() in _COUNTERS or (cells[0].isdecimal() and len(cells) > 2)
        if len(cells) < 2 or not cells[1] or named > 1 or is_reversed or is_counted:
            raise self.data.error(
                first.line,
                f"cannot tell the source and the target among {cells[:6]}. Use a header of "
                f"{self.source or 'source'} and {self.target or 'target'}, or name the columns "
                "with --columns source=NAME,target=NAME",
            )

    def _columns(self, names: Sequence[str]) -> tuple[int, int] | None:
        languages = [language_of(name) for name in names]
        stated = [
            n for n, name in zip(languages, names, strict=True) if language_of(name, strict=True)
        ]
        spare = [code for code in stated if code not in map(_code, (self.source, self.target))]
        usual = {}
        for role, given in (("source", self.source), ("target", self.target)):
            code = _code(given) or (spare.pop(0) if len(stated) == 2 and spare else None)
            own = [
                name for name, found in zip(names, languages, strict=True) if code and found == code
            ]
            exact = [given] if given else []
            usual[role] = [*exact, *own, *_GENERAL_NAMES[role]]
        found = find_columns(names, usual, self.data.columns)
        is_whole = len(set(found.values())) == 2
        return (found["source"], found["target"]) if is_whole else None

    def _learn_languages(self, names: Sequence[str]) -> None:
        self.source = self.source or language_of(names[0], strict=True)
        self.target = self.target or language_of(names[1], strict=True)

    def _json(self) -> Iterator[Pair]:
        keys: list[str] = []
        for line, row in json_rows(self.data):
            if isinstance(row, dict) and isinstance(row.get("translation"), dict):
                row = row["translation"]  # as `datasets` has it
            if not keys and isinstance(row, dict) and (columns := self._columns(list(row))):
                keys = [list(row)[i] for i in columns]
                self._learn_languages(keys)
            sides: Any = [row.get(key) for key in keys] if isinstance(row, dict) else row
            if not isinstance(sides, list) or len(sides) != 2 or (not any(sides) and None in sides):
                wanted = keys or [self.source or "source", self.target or "target"]
                raise self.data.error(line, f"expected text under {wanted[0]} and {wanted[1]}")
            if not all(isinstance(side, str | None) for side in sides):
                raise self.data.error(line, "the source and the target must be text")
            yield Pair(f"line {line}", sides[0] or "", sides[1] or "")

    def _memory(self) -> Iterator[Pair]:
        from trivium.translate.tmx import read_units

        if not self.source or not self.target:
            raise InputError(f"choose the languages of {self.data} with --from and --to")
        for number, (identifier, texts) in enumerate(read_units(self.data), 1):
            sides = (_text_in_variety(texts, code) for code in (self.source, self.target))
            yield Pair(f"unit {identifier or number}", *sides)


def read_lines(file: TextFile) -> list[str]:
    return [split_ending(line)[0] for line in file.lines()]


def require_aligned(first: object, n_first: int, second: object, n_second: int) -> None:
    if n_first != n_second:
        raise InputError(
            f"{first} has {n_first} lines and {second} has {n_second}; they must match"
        )


def _code(language: str | None) -> str | None:
    return language and normalise(language)


def _text_in_variety(texts: dict[str, str], asked: str) -> str:
    """The text in exactly this variety, or else in the same script. A plain code takes any."""
    wanted = asked.lower().replace("_", "-")
    same = [code for code in texts if language_of(code) == normalise(asked)]
    exact = [code for code in same if code.lower() == wanted]
    alike = exact or [code for code in same if likely_script(code) == likely_script(asked)]
    usable = alike or [code for code in same if "-" not in wanted or "-" not in code]
    return texts[usable[0]] if usable else ""
