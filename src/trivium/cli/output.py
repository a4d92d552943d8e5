"""Results go to standard output or a file; messages and progress go to standard error."""

import json
import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import IO, Any, TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

from trivium.errors import InputError
from trivium.files.atomic import replacing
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
    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self.is_terminal = stream.isatty()
        self._console = Console(file=stream, highlight=False, soft_wrap=not self.is_terminal)

    def write(self, text: str) -> None:
        self._stream.write(text)

    def show(self, text: Text) -> None:
        text.plain = harmless(text.plain)
        if self.is_terminal:
            self._console.print(text)
        else:
            self.write(text.plain + "\n")

    def record(self, result: Any) -> None:
        """A dataclass as one line of JSON."""
        line = json.dumps(result, ensure_ascii=False, default=_fields)
        self.write(line.translate(_LINE_SEPARATORS) + "\n")

    def track(self, results: Iterable[T], total: int | None) -> Iterable[T]:
        """Results that appear on the terminal are their own progress bar."""
        return results if self.is_terminal else track(results, total)


def _fields(result: Any) -> dict[str, Any]:
    """Fields that few models fill are left out when they are empty."""
    values = ((field, getattr(result, field.name)) for field in fields(result))
    return {field.name: value for field, value in values if value or "rare" not in field.metadata}


@contextmanager
def writing(path: Path | None, *, inputs: Sequence[str | None] = ()) -> Iterator[Writer]:
    """A file appears only once it is complete, and never in the place of an input."""
    with ExitStack() as stack:
        target: Path | int
        if not _IS_FIRST:
            target = Path(os.devnull)
        elif path is None or str(path) == "-":
            target = sys.stdout.fileno()
        elif path.is_file() and any(i and Path(i).exists() and path.samefile(i) for i in inputs):
            raise InputError(f"{path} is also the input; choose another --output")
        elif path.is_dir() or not path.parent.is_dir():
            raise InputError(f"cannot write {path}: it is a folder, or its folder does not exist")
        else:
            is_device = path.exists() and not path.is_file()
            target = path if is_device else stack.enter_context(replacing(path))
        # A lone surrogate can only have come from JSON, and this writes it back the same way.
        with open(
            target, "w", -1, "utf-8", "backslashreplace", "", closefd=isinstance(target, Path)
        ) as stream:
            yield Writer(stream)


def wants_jsonl(chosen: str, path: Path | None) -> bool:
    return chosen == "jsonl" or (chosen == "auto" and path is not None and path.suffix == ".jsonl")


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
