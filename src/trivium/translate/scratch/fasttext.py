"""fastText vectors, in `.vec` or `.bin`. Libraries load all 7 GB; this keeps what is wanted."""

import gzip
import struct
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from trivium.errors import InputError
from trivium.files.lines import TextFile

_MAGIC = 793712314
_MAX_WIDTH = 10_000
_MAX_WORD_BYTES = 1 << 16


class Vectors(NamedTuple):
    by_word: dict[str, np.ndarray]
    n_listed: int
    """How many of the wanted words the file has. A `.bin` composes the rest from their n-grams."""


def read_vectors(path: str, words: Collection[str]) -> Vectors:
    """A word that the file has only in another letter case gets its commonest such spelling."""
    file = TextFile(path)
    if file.suffix != ".bin":
        return _read_text(file, _Matcher(words))
    try:
        with gzip.open(path) if path.lower().endswith(".gz") else Path(path).open("rb") as binary:
            return _read_binary(binary, _Matcher(words))
    except (OSError, EOFError, zlib.error, struct.error, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path} as a fastText model: {reason}") from error


class _Matcher:
    def __init__(self, words: Collection[str]) -> None:
        self.words = set(words)
        self._unmatched: dict[str, list[str]] = defaultdict(list)
        self._exact: set[str] = set()
        for word in self.words:
            self._unmatched[word.lower()].append(word)

    def served_by(self, listed: str) -> set[str]:
        """The words that should now take this entry. Files list the commonest words first."""
        served = set(self._unmatched.pop(listed.lower(), ()))
        if listed in self.words and listed not in self._exact:
            self._exact.add(listed)
            served.add(listed)
        return served


def _read_text(file: TextFile, matcher: _Matcher) -> Vectors:
    found: dict[str, np.ndarray] = {}
    width = 0
    for number, line in enumerate(file.lines(), 1):
        line = line.rstrip(" \r\n")  # only ASCII blanks: a word may be a no-break space
        if not line:
            continue
        if not width:
            fields = line.split(" ")
            is_header = len(fields) == 2 and all(map(str.isdecimal, fields))
            width = int(fields[1][:9]) if is_header else len(fields) - 1
            if not 0 < width <= _MAX_WIDTH:
                raise file.error(number, "expected a word and its vector, with spaces between")
            if is_header:
                continue
        if (n_spaces := line.count(" ")) < width:
            raise file.error(number, f"{n_spaces} numbers, where the other rows have {width}")
        word = line.partition(" ")[0] if n_spaces == width else line.rsplit(" ", width)[0]
        if served := matcher.served_by(word):
            try:
                vector = np.array(line[len(word) + 1 :].split(" "), np.float32)
            except ValueError as error:
                raise file.error(number, "the vector holds something that is no number") from error
            found |= dict.fromkeys(served, vector)
    return Vectors(found, len(found))


def _read_binary(file: Any, matcher: _Matcher) -> Vectors:
    """The layout is that of `FastText::saveModel`. Files from before 2017 have no magic number."""

    def read(layout: str) -> tuple[Any, ...]:
        return struct.unpack("<" + layout, file.read(struct.calcsize("<" + layout)))

    is_new = read("i") == (_MAGIC,)
    file.seek(8 if is_new else 0)
    width, *_, n_buckets, shortest, longest, _, _ = read("12id")
    n_entries, n_words, _, _ = read("3iq")
    n_pruned = read("q")[0] if is_new else -1
    if not (0 < width <= _MAX_WIDTH and 0 <= n_words <= n_entries and n_buckets >= 0):
        raise ValueError("its header makes no sense")
    entries: dict[str, tuple[int, str]] = {}
    for row in range(n_entries):
        listed = _read_word(file)
        read("qb")
        if row < n_words:
            entries |= dict.fromkeys(matcher.served_by(listed), (row, listed))
    if n_pruned >= 0 or (is_new and read("?")[0]):
        raise ValueError("it is quantised; use the full model, or a .vec file")
    if read("2q") != (n_words + n_buckets, width):
        raise ValueError("its matrix does not fit its dictionary")

    users: dict[int, list[str]] = defaultdict(list)
    for word in sorted(matcher.words):
        row, spelling = entries.get(word, (-1, word))
        grams = _ngram_hashes(spelling, shortest, longest) if n_buckets else ()
        for used in [row] * (row >= 0) + [n_words + gram % n_buckets for gram in grams]:
            users[used].append(word)
    parts: dict[str, tuple[Any, int]] = {}
    origin = file.tell()
    for row in sorted(users):  # in order, since a gzip file can only skip forward cheaply
        file.seek(origin + 4 * width * row)
        vector = np.array(read(f"{width}f"), np.float32)
        for word in users[row]:
            total, count = parts.get(word, (0, 0))
            parts[word] = total + vector, count + 1
    return Vectors({word: total / count for word, (total, count) in parts.items()}, len(entries))


def _read_word(file: IO[bytes]) -> str:
    word = bytearray()
    while (byte := file.read(1)) != b"\0":
        if not byte or len(word) > _MAX_WORD_BYTES:
            raise ValueError("its dictionary is cut short")
        word += byte
    return word.decode("utf-8", "replace")


def _ngram_hashes(word: str, shortest: int, longest: int) -> Iterator[int]:
    """FNV-1a over signed bytes (Bojanowski et al. 2017, section 3.2)."""
    marked = "" if word == "</s>" else f"<{word}>"
    for start in range(len(marked)):
        hashed = 2166136261
        for length, char in enumerate(marked[start : start + max(longest, 0)], 1):
            for byte in char.encode():
                hashed = (hashed ^ (byte | 0xFFFFFF00 * (byte > 127))) * 16777619 & 0xFFFFFFFF
            is_lone_mark = length == 1 and start in (0, len(marked) - 1)
            if length >= shortest and not is_lone_mark:
                yield hashed
