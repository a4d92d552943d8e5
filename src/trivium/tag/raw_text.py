"""Raw text, or ready words, as sentences to be tagged."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from trivium.text.sentences import split_sentences
from trivium.text.words import Span, split_words

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r\r|\u2029")
_LINE_BREAK = re.compile(r"\n")


class Untagged(NamedTuple):
    text: str
    spans: list[Span]
    words: Sequence[str]
    """What the model reads for each span."""
    multiword: tuple[Span, ...] = ()
    """Ranges of words that are written as one token."""
    origin: int = 0
    """Where `text` starts in a longer stream."""


def ready_words(words: Sequence[str]) -> Untagged:
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    spans = [(start, start + len(word)) for word, start in zip(words, starts, strict=False)]
    return Untagged(" ".join(words), spans, words)


def paragraph_ends(text: str, *, lines: bool) -> list[int]:
    """A blank line ends a paragraph and one line break is a space, unless `lines` is set."""
    return [*(m.end() for m in (_LINE_BREAK if lines else _BLANK_LINE).finditer(text)), len(text)]


def ends_a_sentence(line: str) -> bool:
    """Whether a stream may be cut after this line, before the next has been seen."""
    tail = line.rstrip()[-40:].rstrip("\"'’”»)]") + " A"
    words = [tail[start:end] for start, end in split_words(tail)]
    return not line.strip() or (len(words) > 1 and not words[-2].strip(".!?…。！？؟।"))


def split_text(text: str, *, lines: bool = False) -> Iterator[Untagged]:
    """By rules that know no language well. With `lines`, each line is exactly one sentence."""
    for origin, end in pairwise([0, *paragraph_ends(text, lines=lines)]):
        paragraph = text[origin:end]
        words = split_words(paragraph)
        starts = [start for start, _ in words]
        sentences = [] if lines else split_sentences(paragraph)
        cuts = [bisect_left(starts, start) for start, _ in sentences[1:]]
        for first, last in pairwise([0, *cuts, len(words)]):
            if spans := [(origin + a, origin + b) for a, b in words[first:last]]:
                yield Untagged(text, spans, [text[a:b] for a, b in spans])
