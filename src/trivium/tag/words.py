"""The tagger's lower stage: sentences of words in, the logits of each word's first piece out."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import TypeVar

import numpy as np

from trivium.runtime.engine import Engine
from trivium.text.packing import Indices, Tokens
from trivium.text.tokenizer import Tokenizer
from trivium.text.windows import windows

T = TypeVar("T")
OVERLAP_TOKENS = 128


def word_windows(tokenizer: Tokenizer, words: Sequence[str], max_tokens: int) -> list[Tokens]:
    """Each word is read once, in the window where it has the most context."""
    pieces = list(map(tokenizer.word_pieces, words))
    ids = np.fromiter(chain.from_iterable(pieces), np.int64)
    firsts = np.array([0, *accumulate(map(len, pieces))][:-1], np.int64)
    return piece_windows(tokenizer, ids, firsts, max_tokens, OVERLAP_TOKENS)


def piece_windows(
    tokenizer: Tokenizer, ids: Indices, read: Indices, max_tokens: int, overlap: int
) -> list[Tokens]:
    """Windows that together give the output at each of the places `read` once."""
    spans = windows(len(ids), max_tokens - tokenizer.single.n_specials, overlap)
    handovers = [(left.stop + right.start) // 2 for left, right in pairwise(spans)]
    shares = np.split(read, np.searchsorted(read, handovers)) if handovers else [read]
    found = []
    for span, share in zip(spans, shares, strict=True):
        if len(share):
            tokens, start = tokenizer.single.fill(ids[span.start : span.stop])
            found.append(tokens._replace(read=share + (start - span.start)))
    return found


def word_logits(
    engine: Engine, tokenizer: Tokenizer, jobs: Iterable[tuple[T, Sequence[str]]]
) -> Iterator[tuple[T, np.ndarray]]:
    """(words, labels) logits for the words of each job."""
    limit = engine.network.max_tokens
    windowed = ((label, word_windows(tokenizer, words, limit)) for label, words in jobs)
    for label, logits in engine.logits(windowed):
        yield label, np.concatenate(logits) if logits else np.zeros((0, 1), np.float32)
