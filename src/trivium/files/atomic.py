"""Writes that either happen whole or leave the old file alone."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[Path]:
    """Yield a path to write to; it takes the place of `path` if the block ends without error."""
    path = path.resolve()  # write through a link, not over it
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        draft.touch()
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        (move_into_place if durable else Path.replace)(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def move_into_place(draft: Path, path: Path) -> None:
    """Replace `path`, in a way that survives a power cut too."""
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    draft.replace(path)
