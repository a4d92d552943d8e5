"""Hashed features of the places where a word or a sentence might end.

Saved splitters depend on every detail here, so a change needs a new model format.
"""

import unicodedata
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
import regex
from numpy.typing import NDArray

from trivium.text.packing import Indices
from trivium.text.words import VISIBLE_CHARACTER

N_BUCKETS = 1 << 20
Hashes = NDArray[np.uint64]

_CHARACTER, _SPACE = regex.compile(VISIBLE_CHARACTER, regex.V1), regex.compile(r"\s+")
_FOLDS = str.maketrans("‘’“”", "''\"\"")
_UPPER, _LOWER, _DIGIT, _UNSPACED = 1, 2, 3, 4
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Characters(NamedTuple):
    """The visible characters of a text, each with its accents."""

    spans: Indices
    letters: Hashes
    """Without regard to case."""
    kinds: Hashes
    """Upper, lower, digit or unspaced; any other character is a kind of its own."""
    spaced: NDArray[np.bool_]
    """Whether white space follows."""
    closing: NDArray[np.bool_]
    """Whether a paragraph ends here."""

    @classmethod
    def of(cls, text: str, start: int, stop: int, paragraph_ends: Sequence[int]) -> Self:
        found = _CHARACTER.finditer(text, start, stop)
        rows = ((*m.span(), *_described(m[0])) for m in found)
        table: Indices = np.fromiter(rows, np.dtype((np.int64, 4))).view(np.int64)
        spaces = [match.start() for match in _SPACE.finditer(text, start, stop)]
        spaced = np.diff(np.searchsorted(spaces, table[:, 0]), append=-1) != 0
        paragraphs = np.searchsorted(paragraph_ends, table[:, 0], side="right")
        closing = np.diff(paragraphs, append=-1) != 0
        letters, kinds = table[:, 2:].T.astype(np.uint64)
        return cls(table[:, :2], letters, kinds, spaced | closing, closing)


@lru_cache(maxsize=1 << 14)
def _described(character: str) -> tuple[int, int]:
    letter = zlib.crc32(folded(character).encode("utf-8", "replace")) + 8
    if character[0].isdigit():
        return _DIGIT, _DIGIT
    if not character[0].isalpha():
        return letter, letter
    is_wide = unicodedata.east_asian_width(character[0]) == "W"
    return letter, _UPPER if character[0].isupper() else _UNSPACED if is_wide else _LOWER


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().translate(_FOLDS)


def word_features(chars: Characters) -> NDArray[np.int32]:
    """(characters, features) For the place after each character."""
    gap = chars.spaced.astype(np.uint64)
    letter, kind = _Nearby(_mix(chars.letters, gap)), _Nearby(_mix(chars.kinds, gap))
    is_alphabetic = chars.kinds <= _LOWER
    run_ends = chars.spaced | ~(is_alphabetic & np.roll(is_alphabetic, -1))
    chunk, run = _Stretches(chars.letters, chars.spaced), _Stretches(chars.letters, run_ends)
    shape = _Stretches(_without_repeats(chars.kinds, chars.spaced), chars.spaced, by_place=False)
    left, right = _Nearby(run.so_far), _Nearby(run.rest)
    rest, shape_rest = np.roll(chunk.rest, -1), np.roll(shape.rest, -1)
    features = [
        *(letter.span(a, b) for a in range(-4, 2) for b in range(max(a, 0), min(a + 5, 5))),
        *(kind.span(a, b) for a, b in ((0, 1), (-1, 1), (0, 2), (-2, 2), (-3, 1), (0, 4), (-4, 4))),
        chunk.so_far, rest, _mix(chunk.so_far, rest), _mix(chunk.so_far, kind[1]),
        shape.so_far, _mix(shape.so_far, shape_rest), _mix(shape.so_far, kind[1]),
        _mix(shape.so_far, rest), _mix(chunk.so_far, shape_rest), _mix(letter[0], rest),
        _mix(left[0], letter[1]), _mix(left[0], letter[1], kind[2]), _mix(left[0], right[1]),
        _mix(letter[0], right[1]), _mix(left[-1], letter[0]), _mix(left[-1], letter[0], right[1]),
        _mix(letter[1], right[2]), _mix(left[0], letter[1], right[2]),
        _mix(left[-1], kind.span(0, 1)),
        _mix(chunk.first(chars.letters), kind.span(0, 1)), _mix(chunk.opening(4), kind.span(0, 1)),
        _mix(chunk.has(chars.kinds == _described("@")[1]), kind.span(0, 1)),
        *(_mix(chunk.so_far, rest, chunk.neighbour(i)) for i in (-2, -1, 1, 2)),
        *(_mix(chunk.so_far, rest, chunk.neighbour(i, ending=3)) for i in (-1, 1)),
        _mix(chunk.so_far, rest, shape.neighbour(1)),
        _mix(shape.so_far, shape_rest, shape.neighbour(1)),
    ]  # fmt: skip
    return _bucketed([_mix(feature, gap) for feature in features])


def sentence_features(chars: Characters, token_ends: NDArray[np.bool_]) -> NDArray[np.int32]:
    """(tokens, features) For the place after each token."""
    gap = chars.spaced[token_ends].astype(np.uint64) + chars.closing[token_ends]
    forms = _Stretches(chars.letters, token_ends).whole
    shapes = _Stretches(_without_repeats(chars.kinds, token_ends), token_ends, by_place=False).whole
    form, shape = _Nearby(forms), _Nearby(_mix(shapes, gap))
    cased = _Nearby(_mix(forms, shapes))
    features = [
        *(form[i] for i in range(-2, 4)), *(form.span(i, i + 1) for i in range(-1, 3)),
        *(shape.span(a, b) for a in range(-3, 2) for b in range(max(a, 0), min(a + 5, 4))),
        cased[1], _mix(shape[0], cased[1]), _mix(form[0], shape[1]),
        _mix(form.span(-1, 0), shape[1]),
        _mix(shape[0], cased[1], shape[2]), _mix(shape[0], cased[1], form[2]), form.span(-1, 1),
    ]  # fmt: skip
    return _bucketed([_mix(feature, gap) for feature in features])


class _Nearby:
    def __init__(self, values: Hashes) -> None:
        self._values = np.pad(values, 8)

    def __getitem__(self, offset: int) -> Hashes:
        return self._values[8 + offset : len(self._values) - 8 + offset]

    def span(self, first: int, last: int) -> Hashes:
        return _mix(*(self[offset] for offset in range(first, last + 1)))


class _Stretches:
    """Hashes of the runs of characters that stop at `ends`, and of their parts."""

    def __init__(self, values: Hashes, ends: NDArray[np.bool_], *, by_place: bool = True) -> None:
        self._lasts = np.flatnonzero(ends)
        self._firsts = np.concatenate([[0], self._lasts[:-1] + 1])
        self._owners: Indices = np.cumsum(ends) - ends
        counted = np.cumsum(np.ones_like(values) if by_place else values != 0, dtype=np.uint64)
        from_start = counted - self.first(counted)
        to_end = counted[self._lasts][self._owners] - counted
        forward, backward = (_mix(values, place) * (values != 0) for place in (from_start, to_end))
        totals, totals_back = np.cumsum(forward), np.cumsum(backward[::-1])[::-1]
        self.so_far = totals - self.first(totals - forward)
        """(characters,) From the stretch's start up to and including each."""
        self.rest = totals_back - (totals_back - backward)[self._lasts][self._owners]
        """(characters,) From each to the stretch's end."""
        self.whole = self.so_far[self._lasts]
        """(stretches,)"""

    def first(self, values: Hashes) -> Hashes:
        return values[self._firsts][self._owners]

    def opening(self, length: int) -> Hashes:
        return self.so_far[np.minimum(self._firsts + length - 1, self._lasts)][self._owners]

    def has(self, marked: NDArray[np.bool_]) -> Hashes:
        return np.logical_or.reduceat(marked, self._firsts)[self._owners].astype(np.uint64)

    def neighbour(self, offset: int, *, ending: int | None = None) -> Hashes:
        """(characters,) Another stretch, whole or by its last few characters."""
        known = (
            self.whole
            if ending is None
            else self.rest[np.maximum(self._lasts - ending + 1, self._firsts)]
        )
        return _Nearby(known)[offset][self._owners]


def _without_repeats(kinds: Hashes, ends: NDArray[np.bool_]) -> Hashes:
    """The kinds, with 0 for one that repeats the last, so that "Paris" and "Rome" look alike."""
    return kinds * ((kinds != np.roll(kinds, 1)) | np.roll(ends, 1))


def _mix(*parts: Hashes) -> Hashes:
    mixed = np.zeros_like(parts[0])
    for part in parts:
        mixed = (mixed + part + np.uint64(1)) * _MIXER
        mixed ^= mixed >> np.uint64(29)
    return mixed


def _bucketed(features: list[Hashes]) -> NDArray[np.int32]:
    buckets = np.empty((len(features), len(features[0])), np.int32)
    for i, feature in enumerate(features):
        buckets[i] = ((feature * _MIXER >> np.uint64(32)) + np.uint64(7919 * i)) % N_BUCKETS
    return np.ascontiguousarray(buckets.T)
