"""A training corpus of any size. Its text waits on disk; only hashes and ids stay in memory."""

import hashlib
import tempfile
from array import array
from collections.abc import Iterator, Sequence
from itertools import compress, islice

import numpy as np

from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.text.words import plain
from trivium.training.holdout import held_out
from trivium.training.objective import Dev
from trivium.translate.cleaning import Dropped, cleaned
from trivium.translate.data import Pair, ParallelText
from trivium.translate.recipe import TranslateRecipe
from trivium.translate.vocabularies import PairVocabulary

_BYTES_IN_MEMORY = 1 << 27
_PAIRS_AT_ONCE = 10_000
_RATIO_SLACK = 5
"""Tokens added to both lengths, since a short sentence may well be thrice its translation."""


class Sequences:
    """Many sequences of ids, end to end, in two bytes each where that is enough."""

    def __init__(self, n_pieces: int) -> None:
        self._ids = array("H" if n_pieces <= 1 << 16 else "I")
        self._edges = array("q", [0])

    def append(self, ids: Sequence[int]) -> None:
        self._ids.extend(ids)
        self._edges.append(len(self._ids))

    def __getitem__(self, index: int) -> list[int]:
        return self._ids[self._edges[index] : self._edges[index + 1]].tolist()

    @property
    def ids(self) -> np.ndarray:
        return np.asarray(self._ids)

    @property
    def distinct_ids(self) -> np.ndarray:
        parts = np.array_split(self.ids, 1 + len(self._ids) // 10_000_000)  # counting widens them
        return np.unique(np.concatenate([np.flatnonzero(np.bincount(part)) for part in parts]))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self._edges)


class Corpus:
    """The pairs to train on and the dev pairs, with none on both sides."""

    def __init__(self, data: TextFile, dev: Dev, recipe: TranslateRecipe) -> None:
        self.dropped, self._recipe = Dropped(), recipe
        self._spool = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        text = ParallelText(data, recipe.source or None, recipe.target or None)
        hashes = array("Q")
        for pair in cleaned(text, self.dropped, questions_only=recipe.questions_only):
            self._spool.write("\t".join((" ".join(pair.place.split()), *pair[1:])).encode() + b"\n")
            hashes.extend(_hashes(pair))
        self.languages = text.source, text.target
        self._require_any(len(hashes), data)
        sources, targets = np.asarray(hashes).reshape(-1, 2).T
        both = _joint(sources, targets)

        self._kept = np.ones(len(both), bool)
        self.dev: list[Pair] = []
        if recipe.deduplicate:
            is_first = np.zeros(len(both), bool)
            is_first[np.unique(both, return_index=True)[1]] = True
            self._drop(~is_first, "it repeats an earlier pair")
        if dev == "hold out":
            held = self._kept.copy()
            held[held] = held_out(sources[held].view(np.int64), recipe.held_out)
            self.dev = list(self._read(held))
            self._kept &= ~held
            self._drop(np.isin(targets, targets[held]), "its target is also in dev")
        elif dev != "none":
            text = ParallelText(dev, *self.languages)
            self.dev = list(cleaned(text, Dropped(), questions_only=recipe.questions_only))
            if not self.dev:
                raise InputError(f"{dev} holds no usable pair")
            in_dev = _joint(*np.array([_hashes(pair) for pair in self.dev], np.uint64).T)
            self._drop(np.isin(both, in_dev), "it is also in dev")
        self._require_any(int(self._kept.sum()), data)
        self._data = data

    def sample(self, size: int) -> list[Pair]:
        """At most `size` pairs, spread evenly."""
        stride = -(-int(self._kept.sum()) // size)
        return list(islice(self._read(self._kept), 0, None, stride))

    def encode(
        self, vocabulary: PairVocabulary, n_pieces: int, max_length: int
    ) -> tuple[Sequences, Sequences]:
        """The sources and the targets that are within the caps. This uses up the text."""
        sources, targets = Sequences(n_pieces), Sequences(n_pieces)
        pairs, max_ratio = self._read(self._kept), self._recipe.max_ratio or np.inf
        while some := list(islice(pairs, _PAIRS_AT_ONCE)):
            encoded = vocabulary.encode_pairs([p.source for p in some], [p.target for p in some])
            for pair, source, target in zip(some, *encoded, strict=True):
                shorter, longer = sorted((len(source), len(target)))
                if not shorter:
                    self.dropped.add("a side is empty", pair.place)
                elif vocabulary.unknown_id in target and not vocabulary.has_whole_words:
                    self.dropped.add("the model cannot spell its target", pair.place)
                elif longer > max_length:
                    self.dropped.add(f"a side has more than {max_length} tokens", pair.place)
                elif longer + _RATIO_SLACK > max_ratio * (shorter + _RATIO_SLACK):
                    self.dropped.add(f"a side is over {max_ratio:g} times the other", pair.place)
                else:
                    sources.append(source)
                    targets.append(target)
        self._spool.close()
        self._require_any(len(sources.ids), self._data)
        return sources, targets

    def _read(self, wanted: np.ndarray) -> Iterator[Pair]:
        self._spool.seek(0)
        return (Pair(*line[:-1].decode().split("\t")) for line in compress(self._spool, wanted))

    def _drop(self, unwanted: np.ndarray, reason: str) -> None:
        if (unwanted := unwanted & self._kept).any():
            for pair in self._read(unwanted):
                self.dropped.add(reason, pair.place)
            self._kept &= ~unwanted

    def _require_any(self, count: int, data: TextFile) -> None:
        if not count:
            raise InputError("; ".join([f"{data} has no pair to train on", *self.dropped.notes()]))


def _hashes(pair: Pair) -> list[int]:
    digests = (hashlib.blake2b(plain(text).encode(), digest_size=8).digest() for text in pair[1:])
    return list(map(int.from_bytes, digests))


def _joint(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return sources * np.uint64(3) + targets
