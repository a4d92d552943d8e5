"""Text files, plain or gzipped, and standard input. A line feed ends a line."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from trivium.errors import InputError, LineError
from trivium.files.limits import MAX_LINE_CHARACTERS, require_modest_gzip

FileName = str | os.PathLike[str]
BOM = "\ufeff"
_UNDECODED = re.compile("[\x00\udc80-\udcff]")
_UP_TO_RETURN = re.compile(r"[^\r]*\r|[^\r]+")


@dataclass(frozen=True)
class TextFile:
    path: FileName
    """`-` is standard input."""
    encoding: str = "utf-8"
    read_as: str | None = None
    """An extension to go by instead of the file's own."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """What the file calls some of its columns or keys, such as {"question": "Frage"}."""

    def __str__(self) -> str:
        return "standard input" if self.path == "-" else os.fspath(self.path)

    @property
    def suffix(self) -> str:
        """In lower case, ignoring `.gz`."""
        own = Path(os.fspath(self.path).lower().removesuffix(".gz")).suffix
        return self.read_as or own.replace(".ndjson", ".jsonl")

    @property
    def exists(self) -> bool:
        return self.path == "-" or (Path(self.path).exists() and not Path(self.path).is_dir())

    @property
    def is_pipe(self) -> bool:
        """Whether it can be read only once, and may keep its reader waiting."""
        return self.path == "-" or (self.exists and not Path(self.path).is_file())

    def error(self, line: int, message: str) -> LineError:
        error = LineError(f"{self}, line {line}: {message}")
        error.line = line
        return error

    def read(self) -> str:
        return "".join(self.lines())

    def lines(self, *, keep_bom: bool = False, limit: int = MAX_LINE_CHARACTERS) -> Iterator[str]:
        """Each with its own line end. In a file with no line feed, a carriage return is one."""
        hint = "name the file's encoding with --encoding"
        try:
            with (
                self.open() as binary,
                io.TextIOWrapper(binary, self.encoding, "surrogateescape", "\n") as text,
            ):
                for number, line in enumerate(iter(partial(text.readline, limit + 1), ""), 1):
                    if bad := _UNDECODED.search(line):
                        problem = f"character {bad.start() + 1} is not {self.encoding} text"
                        raise self.error(number, f"{problem}; {hint}")
                    if len(line) > limit:
                        raise self.error(number, f"over the limit of {limit:,} characters")
                    if number > 1:
                        yield line
                        continue
                    line = line if keep_bom else line.removeprefix(BOM)
                    yield from [line] if "\n" in line else _UP_TO_RETURN.findall(line)
        except UnicodeError as error:
            raise InputError(f"{self} is not {self.encoding} text; {hint}") from error
        except LookupError as error:
            raise InputError(f"there is no text encoding {self.encoding}") from error

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The bytes, decompressed."""
        try:
            with self._open() as binary:
                yield binary
        except (OSError, EOFError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot read {self}: {reason}") from error

    def _open(self) -> IO[Any] | gzip.GzipFile:
        if self.path == "-":
            if int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > 1:
                raise InputError("several processes cannot share standard input; give a file")
            return open(sys.stdin.fileno(), "rb", closefd=False)
        path = Path(self.path)
        if path.suffix.lower() != ".gz":
            return path.open("rb")
        require_modest_gzip(path)
        return gzip.open(path)


def split_lines(text: str) -> list[str]:
    """Each with its own line end."""
    return io.StringIO(text, newline="\n").readlines()


def split_ending(line: str) -> tuple[str, str]:
    content = line.rstrip("\r\n")
    return content, line[len(content) :]
