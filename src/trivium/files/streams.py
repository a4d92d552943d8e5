"""Input of any length, in chunks that keep memory bounded and a pipe's writer answered."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from trivium.errors import InputError

T = TypeVar("T")

CHUNK_CHARACTERS = 400_000
_ITEM_OVERHEAD = 50
"""An item counts as this many characters more, so that a chunk of empty lines ends too."""
_PATIENCE = 10
"""A chunk that has found no good place to end is cut at this many times the usual size."""
_PAUSE_SECONDS = 0.05
_READ_AHEAD = 256
_PAUSE: Any = object()


def chunks(
    items: Iterable[T],
    *,
    live: bool,
    size: Callable[[Any], int] = len,
    can_end: Callable[[T], bool] = lambda item: True,
    must_end_well: bool = False,
) -> Iterator[list[T]]:
    """A chunk ends, after an item that `can_end` it, when it is full or a `live` input pauses.

    If reading fails, the items before the fault come first.
    """
    chunk: list[T] = []
    filled = 0
    try:
        for item in _with_pauses(items) if live else items:
            if item is not _PAUSE:
                chunk.append(item)
                filled += size(item) + _ITEM_OVERHEAD
            is_due = chunk and (item is _PAUSE or filled >= CHUNK_CHARACTERS)
            is_overdue = filled >= _PATIENCE * CHUNK_CHARACTERS
            if is_due and (can_end(chunk[-1]) or (is_overdue and not must_end_well)):
                yield chunk
                chunk, filled = [], 0
            elif filled >= _PATIENCE**2 * CHUNK_CHARACTERS:
                raise InputError(f"a sentence is over the limit of {filled:,} characters")
    except InputError:
        if chunk and can_end(chunk[-1]):
            yield chunk
        raise
    if chunk:
        yield chunk


def _with_pauses(items: Iterable[T]) -> Iterator[T]:
    """The items, and a mark wherever the next one keeps us waiting."""
    waiting: queue.Queue[tuple[Any, BaseException | None]] = queue.Queue(_READ_AHEAD)

    def read() -> None:
        try:
            for item in items:
                waiting.put((item, None))
            waiting.put((None, StopIteration()))
        except Exception as error:
            waiting.put((None, error))

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            item, end = waiting.get(timeout=_PAUSE_SECONDS)
        except queue.Empty:
            yield _PAUSE
            item, end = waiting.get()
        if isinstance(end, StopIteration):
            return
        if end:
            raise end
        yield item
