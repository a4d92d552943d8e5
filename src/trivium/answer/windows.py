"""A question and its context as the windows that a network reads."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from trivium.errors import InputError
from trivium.files.limits import MAX_QUESTION_CHARACTERS
from trivium.text.packing import Indices, Tokens
from trivium.text.sentences import split_sentences
from trivium.text.tokenizer import Tokenizer
from trivium.text.windows import windows
from trivium.text.words import unbreakable_units, visible_length

WINDOW_TOKENS = 384
OVERLAP_TOKENS = 128


@dataclass(frozen=True)
class Passage:
    """A tokenised context. Answers are made of its units (see `unbreakable_units`)."""

    text: str
    ids: Indices
    units: Indices
    first_units: Indices
    last_units: Indices
    """(pieces,) The units that each piece touches. For a blank piece, last is before first."""


class Window(NamedTuple):
    tokens: Tokens
    """Reads the first position, which stands for "no answer", and then the context's pieces."""
    pieces: range


class Windower:
    def __init__(
        self, tokenizer: Tokenizer, max_tokens: int, overlap: int = OVERLAP_TOKENS
    ) -> None:
        self._tokenizer, self._overlap = tokenizer, overlap
        self._room = max_tokens - tokenizer.pair.n_specials
        self._question_limit = max_tokens // 3
        # Questions about one context usually come together.
        self.passage = lru_cache(maxsize=1)(self._passage)

    def cut(self, question_length: int, context_length: int) -> list[range]:
        return windows(context_length, self._room - question_length, self._overlap)

    def windows(self, question: Indices, passage: Passage) -> list[Window]:
        if not len(passage.units) or not len(passage.ids):
            return []
        found = []
        for pieces in self.cut(len(question), len(passage.ids)):
            tokens, start = self._tokenizer.pair.fill(
                question, passage.ids[pieces.start : pieces.stop]
            )
            read = np.arange(start - 1, start + len(pieces))
            read[0] = 0
            found.append(Window(tokens._replace(read=read), pieces))
        return found

    def question(self, text: str, ids: list[int] | None = None) -> tuple[Indices, tuple[str, ...]]:
        """The question's pieces, and a warning if it had to be shortened.

        `ids` are the pieces of the whole question, if the caller has them.
        """
        if len(text) > MAX_QUESTION_CHARACTERS:
            raise InputError(
                f"the question is over the limit of {MAX_QUESTION_CHARACTERS:,} characters"
            )
        if not visible_length(text):
            raise InputError("the question is empty")
        ids = ids or self._tokenizer.encode(text.strip())
        if len(ids) <= self._question_limit:
            return np.array(ids, np.int64), ()
        warning = (
            f"the question has {len(ids)} tokens and the limit is {self._question_limit}, "
            "so it was shortened to the sentence that asks and those just before it"
        )
        return np.array(self._shortened(text), np.int64), (warning,)

    def _shortened(self, text: str) -> list[int]:
        sentences = split_sentences(text)
        asking = [i for i, (a, b) in enumerate(sentences) if set(text[a:b]) & set("?？؟")]
        last = asking[-1] if asking else len(sentences) - 1
        kept: list[int] = []
        for start, _ in reversed(sentences[: last + 1]):
            ids = self._tokenizer.encode(text[start : sentences[last][1]])
            # Background misleads these models, so only a little of it is kept.
            if len(ids) > (self._question_limit // 4 if kept else self._question_limit):
                break
            kept = ids
        if not kept:
            raise InputError(
                f"the question's own sentence is over the limit of {self._question_limit} tokens"
            )
        return kept

    def _passage(self, text: str) -> Passage:
        ids, offsets = self._tokenizer.encode_with_offsets(text)
        units = unbreakable_units(text)
        first = np.searchsorted(units[:, 1], offsets[:, 0], side="right")
        last = np.searchsorted(units[:, 0], offsets[:, 1], side="left") - 1
        return Passage(text, ids, units, first, last)
