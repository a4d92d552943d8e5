"""The user's cache folder. All of it can be made again, so losing it only costs time."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from trivium.files.atomic import replacing

T = TypeVar("T")


def cache_path(kind: str, *key: object) -> Path:
    """Where the entry that depends on `key`, and on nothing else, is kept."""
    root = os.environ.get("TRIVIUM_CACHE") or platformdirs.user_cache_dir("trivium")
    return Path(root, kind, hashlib.sha256(repr(key).encode()).hexdigest()[:32])


def store(path: Path, write: Callable[[Path], object]) -> None:
    """Write an entry atomically, or not at all where the cache is full or read-only."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with replacing(path) as draft:
            draft.chmod(0o600)  # an index holds the text of private documents
            write(draft)


def load_json(path: Path) -> Any:
    """The entry, or None if it is missing or damaged."""
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return None


def store_json(path: Path, value: object) -> None:
    store(path, lambda draft: draft.write_text(json.dumps(value)))


def remembered(path: Path, compute: Callable[[], T]) -> T:
    """The JSON value at `path`, computed and stored first if it is not there."""
    value = load_json(path)
    if value is None:
        value = compute()
        store_json(path, value)
    return value
