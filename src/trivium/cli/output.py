"""Results go to standard output or a file; messages and progress go to standard error."""

import gzip
import json
import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, TextIO, TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

from trivium.errors import InputError
from trivium.files.atomic import replacing
from trivium.files.lines import BOM, TextFile
from trivium.files.records import written_fields
from trivium.files.spreadsheets import Cell, write_text_table, write_workbook
from trivium.files.tables import Table
from trivium.runtime.processes import Processes
from trivium.text.markup import harmless

T = TypeVar("T")

_LINE_SEPARATORS = {ord(char): f"\\u{ord(char):04x}" for char in "\x85\u2028\u2029"}
_QUIET_SECONDS = 1.0
_IS_FIRST = Processes.launched().is_first
_messages = Console(stderr=True, highlight=False, soft_wrap=True, quiet=not _IS_FIRST)


def say(message: str, style: str = "") -> None:
    _messages.print(Text(harmless(message), style))


class MessageHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else "dim")


class Writer:
    def __init__(self, stream: TextIO, suffix: str) -> None:
        self._stream, self.suffix = stream, suffix
        self.is_terminal = stream.isatty()
        self.reached = ""
        """The last part of the input whose result is written, such as "line 12"."""
        self._console = Console(file=stream, highlight=False, soft_wrap=not self.is_terminal)

    def write(self, text: str) -> None:
        self._stream.write(harmless(text.replace("\r\n", "\n")) if self.is_terminal else text)

    def show(self, text: Text) -> None:
        text.plain = harmless(text.plain)
        if self.is_terminal:
            self._console.print(text)
        else:
            self.write(text.plain + "\n")

    def record(self, result: Any) -> None:
        """A dataclass as one line of JSON."""
        line = json.dumps(result, ensure_ascii=False, default=written_fields)
        self.write(line.translate(_LINE_SEPARATORS) + "\n")

    def table(self, rows: Iterable[Sequence[Cell]], like: Table | None) -> None:
        """In the format that the file's extension names, or else like the input."""
        if self.suffix == ".xlsx":
            write_workbook(self._stream.buffer, rows)
            return
        own = like.delimiter if like else ","
        delimiter = {".tsv": "\t", ".csv": own.replace("\t", ",")}.get(self.suffix, own)
        self.write(BOM * bool(like and like.has_bom and self.suffix))
        write_text_table(self, rows, delimiter)

    def flushing(self, chunks: Iterable[T]) -> Iterator[T]:
        """What was written for one chunk is sent before the next is waited for."""
        for chunk in chunks:
            yield chunk
            self._stream.flush()

    def track(self, results: Iterable[T], total: int | None) -> Iterable[T]:
        """Results that appear on the terminal are their own progress bar."""
        return results if self.is_terminal else track(results, total)


@contextmanager
def writing(path: Path | None, *, inputs: Sequence[str | None] = ()) -> Iterator[Writer]:
    """A file appears only once it is complete, and never in the place of an input."""
    path = None if str(path) == "-" else path
    if path:
        _require_writable(path, inputs)
    is_file = _IS_FIRST and path is not None and (path.is_file() or not path.exists())
    with ExitStack() as stack:
        target = stack.enter_context(replacing(path)) if path and is_file else path
        writer = None
        try:
            with _opened(target if _IS_FIRST else Path(os.devnull), path) as stream:
                yield (writer := Writer(stream, TextFile(path).suffix if path else ""))
        except BrokenPipeError:
            sys.exit(0)
        except BaseException:
            if writer and writer.reached:
                kept = _keep(target, path) if target and path and is_file else "written"
                say(f"Stopped after {writer.reached}; the results up to there are {kept}", "yellow")
            raise


def _require_writable(path: Path, inputs: Sequence[str | None]) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"cannot write {path}: it is a folder, or its folder does not exist")
    for name in filter(None, inputs) if path.is_file() else ():
        given = os.fstat(0) if name == "-" else Path(name).stat() if Path(name).exists() else None
        if given and os.path.samestat(given, path.stat()):
            raise InputError(f"{path} is also the input; choose another --output")


def _opened(target: Path | None, named: Path | None) -> Any:
    # A lone surrogate can only have come from JSON, and this writes it back the same way.
    text: Any = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
    if target and named and named.suffix == ".gz":
        return gzip.open(target, "wt", **text)
    return open(target or sys.stdout.fileno(), "w", closefd=bool(target), **text)


def _keep(draft: Path, path: Path) -> str:
    names = (path.with_suffix(f".partial{n or ''}{path.suffix}") for n in count())
    return f"in {draft.rename(next(name for name in names if not name.exists()))}"


def wants_jsonl(chosen: str, out: Writer) -> bool:
    return chosen == "jsonl" or (chosen == "auto" and out.suffix == ".jsonl")


def new_column(name: str, header: Sequence[str]) -> str:
    """`name`, made different from the columns that a table has."""
    taken = {cell.strip().casefold() for cell in header}
    names = (f"predicted_{name}{n or ''}" for n in count())
    return name if name.casefold() not in taken else next(x for x in names if x not in taken)


def track(results: Iterable[T], total: int | None) -> Iterator[T]:
    """Show a progress bar on a terminal, once the work has lasted a moment."""
    columns = *Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=_messages, transient=True, redirect_stdout=False)
    task, started = bar.add_task("", total=total), time.monotonic()
    try:
        for result in results:
            if _messages.is_terminal and time.monotonic() - started > _QUIET_SECONDS:
                bar.start()
            bar.advance(task)
            yield result
    finally:
        if bar.live.is_started:
            bar.stop()
