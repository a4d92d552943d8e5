"""The files in a folder that its owner would expect to be read."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path


def visible_files(root: Path, skip: Callable[[Path, str], None]) -> Iterator[Path]:
    """In order, without hidden files. Whatever else is left out is told to `skip`, with why."""
    real_root = root.resolve()

    def unreadable(error: OSError) -> None:
        skip(Path(error.filename), f"it cannot be read: {error.strerror}")

    for parent, folders, files in os.walk(root, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        for name in (*folders, *sorted(name for name in files if not _is_hidden(name))):
            path = Path(parent, name)
            if path.is_symlink():
                target = Path(os.path.realpath(path))
                if not target.is_relative_to(real_root):
                    skip(path, "it is a link out of the folder")
                elif not target.exists():
                    skip(path, "it is a link to nothing")
                # Any other link leads to something that is hidden, or is read under its own name.
            elif path.is_file():
                yield path


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"  # "~$" marks an open Office file
