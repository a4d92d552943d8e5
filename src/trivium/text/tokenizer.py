"""A subword tokenizer that treats all of its input as text and never cuts it."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np
import tokenizers

from trivium.text.packing import Indices, Tokens

_SURROGATES = re.compile("[\ud800-\udfff]")
_TEXTS_AT_ONCE = 1000
_UNKNOWN_NAMES = ("[UNK]", "<unk>")


class Vocabulary(Protocol):
    unknown_id: int | None

    def encode(self, text: str) -> list[int]:
        """Pieces of the text alone: never a control token, whatever the text spells."""

    def decode(self, ids: Sequence[int]) -> str: ...


class Pieces(NamedTuple):
    ids: Indices
    offsets: Indices
    """(pieces, 2) As the library gives them: a span may be empty or begin with a space."""


class Template(NamedTuple):
    """The special tokens around the sequences of an input, and the segment of everything."""

    specials: list[Indices]
    special_segments: list[Indices]
    segments: list[int]

    @property
    def n_specials(self) -> int:
        return sum(map(len, self.specials))

    def fill(self, *sequences: Indices) -> tuple[Tokens, int]:
        """The whole input, and where the last sequence starts in it."""
        ids, segments = [self.specials[0]], [self.special_segments[0]]
        for i, sequence in enumerate(sequences):
            ids += [sequence, self.specials[i + 1]]
            segments += [np.full(len(sequence), self.segments[i]), self.special_segments[i + 1]]
        return Tokens(np.concatenate(ids), np.concatenate(segments)), sum(map(len, ids[:-2]))


class Tokenizer:
    def __init__(self, backend: tokenizers.Tokenizer) -> None:
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True  # a typed "[SEP]" is text
        self.backend = backend
        found = (backend.token_to_id(name) for name in _UNKNOWN_NAMES)
        self.unknown_id: int | None = next((i for i in found if i is not None), None)
        added = backend.get_added_tokens_decoder()
        self._control_ids = frozenset(i for i, token in added.items() if token.special)
        self.word_pieces = lru_cache(maxsize=1 << 16)(self._word_pieces)

    @cached_property
    def single(self) -> Template:
        return self._template("a")

    @cached_property
    def pair(self) -> Template:
        return self._template("a", "a")

    def encode(self, text: str) -> list[int]:
        return self._plain_ids(self._encoding(text))

    def encode_with_offsets(self, text: str) -> Pieces:
        return self._pieces(self._encoding(text))

    def spans_and_words(self, text: str) -> tuple[Indices, Indices]:
        """Each piece's span, and the number of the word that the tokenizer counts it to."""
        encoding = self._encoding(text)
        return self._pieces(encoding).offsets, np.array(encoding.word_ids, np.int64)

    def encode_many(self, texts: Sequence[str]) -> Iterator[list[int]]:
        return map(self._plain_ids, self._encodings(texts))

    def encode_many_with_offsets(self, texts: Sequence[str]) -> Iterator[Pieces]:
        return map(self._pieces, self._encodings(texts))

    def decode(self, ids: Sequence[int]) -> str:
        return self.backend.decode(ids, skip_special_tokens=True)

    def _word_pieces(self, word: str) -> list[int]:
        """At least one piece, as the word would have in the middle of a sentence."""
        return self.encode(" " + word) or [self.unknown_id or 0]

    def _encoding(self, text: str) -> tokenizers.Encoding:
        return self.backend.encode(without_surrogates(text), add_special_tokens=False)

    def _encodings(self, texts: Sequence[str]) -> Iterator[tokenizers.Encoding]:
        """On all cores."""
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            some = list(map(without_surrogates, texts[first : first + _TEXTS_AT_ONCE]))
            yield from self.backend.encode_batch(some, add_special_tokens=False)

    def _pieces(self, encoding: tokenizers.Encoding) -> Pieces:
        offsets = np.fromiter(chain.from_iterable(encoding.offsets), np.int64).reshape(-1, 2)
        return Pieces(np.array(self._plain_ids(encoding), np.int64), offsets)

    def _plain_ids(self, encoding: tokenizers.Encoding) -> list[int]:
        # Unigram vocabularies list "</s>" as a piece like any other.
        if self.unknown_id is None or self._control_ids.isdisjoint(encoding.ids):
            return encoding.ids
        return [self.unknown_id if i in self._control_ids else i for i in encoding.ids]

    def _template(self, *texts: str) -> Template:
        encoding = self.backend.encode(texts[0], texts[1] if len(texts) > 1 else None)
        ids, types = np.array(encoding.ids), np.array(encoding.type_ids)
        owners = np.array([-1 if owner is None else owner for owner in encoding.sequence_ids])
        gaps = [(owners < 0) & (np.maximum.accumulate(owners) == i) for i in range(-1, len(texts))]
        segments = [int(types[owners == i][0]) for i in range(len(texts))]
        return Template([ids[gap] for gap in gaps], [types[gap] for gap in gaps], segments)


def without_surrogates(text: str) -> str:
    """Replace halves of emoji, which JSON exports leave behind, keeping every offset."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)
