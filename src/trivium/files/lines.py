"""Text files, plain or gzipped, and standard input. Only a line feed ends a line."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from trivium.errors import InputError

FileName = str | os.PathLike[str]
BOM = "\ufeff"
_UNDECODED = re.compile("[\x00\udc80-\udcff]")


@dataclass(frozen=True)
class TextFile:
    path: FileName
    """`-` is standard input."""
    encoding: str = "utf-8"
    read_as: str | None = None
    """An extension to go by instead of the file's own."""

    def __str__(self) -> str:
        return "standard input" if self.path == "-" else os.fspath(self.path)

    @property
    def suffix(self) -> str:
        """In lower case, ignoring `.gz`."""
        return self.read_as or Path(os.fspath(self.path).lower().removesuffix(".gz")).suffix

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self}, line {line}: {message}")

    def read(self) -> str:
        return "".join(self.lines())

    def lines(self, *, keep_bom: bool = False) -> Iterator[str]:
        """Each with its own line end."""
        hint = "name the file's encoding with --encoding"
        try:
            with io.TextIOWrapper(self._open(), self.encoding, "surrogateescape", "\n") as text:
                for number, line in enumerate(text, 1):
                    if bad := _UNDECODED.search(line):
                        problem = f"character {bad.start() + 1} is not {self.encoding} text"
                        raise self.error(number, f"{problem}; {hint}")
                    yield line if keep_bom or number > 1 else line.removeprefix(BOM)
        except UnicodeError as error:
            raise InputError(f"{self} is not {self.encoding} text; {hint}") from error
        except (OSError, EOFError, LookupError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot read {self}: {reason}") from error

    def _open(self) -> IO[Any] | gzip.GzipFile:
        if self.path == "-":
            if int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > 1:
                raise InputError("several processes cannot share standard input; give a file")
            return open(sys.stdin.fileno(), "rb", closefd=False)
        path = Path(self.path)
        return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def split_lines(text: str) -> list[str]:
    """Each with its own line end."""
    return io.StringIO(text, newline="\n").readlines()


def split_ending(line: str) -> tuple[str, str]:
    content = line.rstrip("\r\n")
    return content, line[len(content) :]
