"""Batches in which the tokens of many sequences lie end to end, with no padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]


class Tokens(NamedTuple):
    """One sequence as a network takes it, special tokens included."""

    ids: Indices
    segments: Indices | None = None
    read: Indices | None = None
    """The positions whose output is wanted; None for all."""


@dataclass(frozen=True)
class Packing:
    """Where each sequence lies among the rows of a packed matrix."""

    lengths: Indices

    @cached_property
    def starts(self) -> Indices:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def longest(self) -> int:
        return int(self.lengths.max())

    @cached_property
    def positions(self) -> Indices:
        """(tokens,) Each token's place in its own sequence."""
        return np.arange(self.lengths.sum()) - np.repeat(self.starts, self.lengths)

    @cached_property
    def mask(self) -> NDArray[np.bool_]:
        """(sequences, longest) True where a padded layout holds a real token."""
        return np.arange(self.longest) < self.lengths[:, None]

    @cached_property
    def rows(self) -> Indices:
        """(sequences, longest) Each token's row; padding repeats the sequence's last."""
        return self.starts[:, None] + np.minimum(np.arange(self.longest), self.lengths[:, None] - 1)

    def split(self, n_tokens: int) -> Iterator[tuple[int, "Packing"]]:
        """Even runs of whole sequences, of about `n_tokens` at most, each with its first row."""
        total = int(self.lengths.sum())
        runs = self.starts * -(-total // n_tokens) // total
        for run in np.unique(runs):
            yield int(self.starts[runs == run][0]), Packing(self.lengths[runs == run])


@dataclass(frozen=True)
class Batch:
    ids: Indices
    segments: Indices
    packing: Packing
    read: Indices
    """The rows whose output is wanted."""

    @classmethod
    def pack(cls, sequences: Sequence[Tokens]) -> Self:
        packing = Packing(np.array([len(tokens.ids) for tokens in sequences]))
        segments = [np.zeros_like(t.ids) if t.segments is None else t.segments for t in sequences]
        read = [
            start + (np.arange(len(tokens.ids)) if tokens.read is None else tokens.read)
            for start, tokens in zip(packing.starts, sequences, strict=True)
        ]
        ids = np.concatenate([tokens.ids for tokens in sequences])
        return cls(ids, np.concatenate(segments), packing, np.concatenate(read))


def group_by_length(lengths: Sequence[int], *, max_tokens: int) -> list[list[int]]:
    """Batches of indices, longest first, that would hold at most `max_tokens` even if padded."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        if not batches or (len(batches[-1]) + 1) * lengths[batches[-1][0]] > max_tokens:
            batches.append([])
        batches[-1].append(index)
    return batches
