"""Raw text as sentences of words."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from trivium.text.sentences import split_sentences
from trivium.text.words import Span, split_words

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r\r|\u2029")
_LINE_BREAK = re.compile(r"\n")


def split_text(text: str, *, lines: bool = False) -> Iterator[list[Span]]:
    """The word spans of each sentence.

    A blank line ends a sentence and one line break is a space. With `lines`, each line is
    exactly one sentence.
    """
    breaks = (match.end() for match in (_LINE_BREAK if lines else _BLANK_LINE).finditer(text))
    for origin, end in pairwise([0, *breaks, len(text)]):
        paragraph = text[origin:end]
        words = split_words(paragraph)
        starts = [start for start, _ in words]
        sentences = [] if lines else split_sentences(paragraph)
        cuts = [bisect_left(starts, start) for start, _ in sentences[1:]]
        for first, last in pairwise([0, *cuts, len(words)]):
            if first < last:
                yield [(origin + a, origin + b) for a, b in words[first:last]]
