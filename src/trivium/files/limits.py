"""Sizes past which input is refused. Each is far above what real files need."""

import gzip
import zipfile
from pathlib import Path

from trivium.errors import InputError

MAX_LINE_CHARACTERS = 20_000_000
"""Also the limit of a record: a row of a table, a context, or a sentence of a word file."""
MAX_JSON_CHARACTERS = 500_000_000
"""For one JSON value, which may be a whole data set on a single line."""
MAX_QUESTION_CHARACTERS = 100_000
MAX_DOCUMENT_BYTES = 500_000_000
"""For a file that must be parsed whole: a PDF, a workbook, a web page."""
FREELY_UNPACKED_BYTES = 200_000_000
MAX_COMPRESSION = 100
"""Past `FREELY_UNPACKED_BYTES`, how many times larger than its archive the content may be."""


def require_modest_gzip(path: Path) -> None:
    with path.open("rb") as packed, gzip.open(packed) as content:
        while content.read(1 << 22):
            _require_modest(path, packed.tell(), content.tell())


def require_modest_zip(path: Path) -> None:
    """Python never unpacks more than a member says that it holds."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    _require_modest(path, path.stat().st_size, unpacked)


def require_document_size(path: Path) -> None:
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_DOCUMENT_BYTES:,} bytes for a document")


def _require_modest(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(FREELY_UNPACKED_BYTES, MAX_COMPRESSION * packed):
        raise InputError(
            f"{path} is over the limit on decompressed size: more than {FREELY_UNPACKED_BYTES:,} "
            f"bytes, and more than {MAX_COMPRESSION} times its own size"
        )
