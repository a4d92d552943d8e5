"""A learnt splitter: two linear classifiers, and the multiword tokens that change form."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from trivium.checkpoints import Checkpoint
from trivium.errors import ModelError
from trivium.tag.raw_text import Untagged, paragraph_ends
from trivium.tag.splitting.features import (
    N_BUCKETS,
    Characters,
    folded,
    sentence_features,
    word_features,
)
from trivium.text.words import Span

_FILE = "splitter.safetensors"
_CHARACTERS_AT_ONCE = 200_000


class Boundary(IntEnum):
    """What comes after a character."""

    NONE = 0
    WORD = 1
    """Within a multiword token that its words spell out, like do|n't."""
    TOKEN = 2
    FUSED = 3
    """The end of a multiword token whose words must be looked up, like du for de le."""


@dataclass(frozen=True)
class Splitter:
    word_weights: np.ndarray
    """(buckets, boundaries)"""
    sentence_weights: np.ndarray
    """(buckets, 2)"""
    fused: dict[str, list[str]]
    has_spaced_words: bool

    @classmethod
    def load(cls, checkpoint: Checkpoint) -> Self | None:
        path = checkpoint.folder / _FILE
        if not path.exists():
            return None
        try:
            with safe_open(path, "numpy") as file:
                tables = []
                for name in ("word", "sentence"):
                    rows = file.get_tensor(f"{name}_weights")
                    tables.append(np.zeros((N_BUCKETS, rows.shape[1]), np.float32))
                    tables[-1][file.get_tensor(f"{name}_buckets")] = rows
                return cls(tables[0], tables[1], **json.loads(file.metadata()["rules"]))
        except (SafetensorError, OSError, LookupError, TypeError, ValueError) as error:
            raise ModelError(f"{checkpoint.name}: {_FILE} is damaged") from error

    def save(self, folder: Path) -> None:
        tensors: dict[str, np.ndarray] = {}
        for name, table in (("word", self.word_weights), ("sentence", self.sentence_weights)):
            used = np.flatnonzero(table.any(1))
            tensors |= {f"{name}_buckets": used.astype(np.int32), f"{name}_weights": table[used]}
        rules = {"fused": self.fused, "has_spaced_words": self.has_spaced_words}
        save_file(tensors, folder / _FILE, {"rules": json.dumps(rules)})

    def split(self, text: str, *, lines: bool) -> Iterator[Untagged]:
        """A blank line always ends a sentence. With `lines`, each line is exactly one."""
        ends, origin, reach = paragraph_ends(text, lines=lines), 0, _CHARACTERS_AT_ONCE
        while origin < len(text):
            stop = min(origin + reach, len(text))
            found = list(self._sentences(text, origin, stop, ends, lines=lines))
            if stop == len(text) or not found:
                yield from found
                origin = stop
            elif len(found) == 1:
                reach *= 2
            else:  # the last may have been cut short
                yield from found[:-1]
                origin, reach = found[-1].spans[0][0], _CHARACTERS_AT_ONCE

    def _sentences(
        self, text: str, origin: int, stop: int, ends: list[int], *, lines: bool
    ) -> Iterator[Untagged]:
        chars = Characters.of(text, origin, stop, ends)
        if not len(chars.spans):
            return
        scores = _scores(self.word_weights, word_features(chars))
        must_end = chars.closing if self.has_spaced_words else chars.spaced
        scores[must_end, Boundary.NONE] = scores[chars.spaced, Boundary.WORD] = -np.inf
        boundaries = scores.argmax(1)
        token_ends = boundaries >= Boundary.TOKEN
        is_last = chars.closing[token_ends]
        if not lines:
            features = sentence_features(chars, token_ends)
            is_last |= _scores(self.sentence_weights, features).argmax(1) == 1

        word_ends = np.flatnonzero(boundaries)
        starts = chars.spans[np.concatenate([[0], word_ends[:-1] + 1]), 0]
        spans = list(zip(starts.tolist(), chars.spans[word_ends, 1].tolist(), strict=True))
        kinds = boundaries[word_ends].tolist()
        cuts = np.searchsorted(word_ends, np.flatnonzero(token_ends)[is_last]) + 1
        for first, last in pairwise([0, *cuts.tolist()]):
            yield self._sentence(text, spans[first:last], kinds[first:last])

    def _sentence(self, text: str, found: list[Span], kinds: list[int]) -> Untagged:
        spans: list[Span] = []
        words: list[str] = []
        multiword, first = [], 0
        for (start, end), kind in zip(found, kinds, strict=True):
            form = " ".join(text[start:end].split())
            own = self._expanded(form) if kind == Boundary.FUSED else [form]
            words += own
            spans += [(start, end)] * len(own)
            if kind != Boundary.WORD:
                multiword += [(first, len(words))] if len(words) - first > 1 else []
                first = len(words)
        return Untagged(text, spans, words, tuple(multiword))

    def _expanded(self, form: str) -> list[str]:
        first, *rest = self.fused.get(folded(form), [form])
        if not rest:
            return [form]
        if form.isupper() and len(form) > 1:
            return [word.upper() for word in (first, *rest)]
        return [first.capitalize() if form[0].isupper() else first, *rest]


def _scores(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    return sum((weights[column] for column in features.T), np.zeros(weights.shape[1], np.float32))
