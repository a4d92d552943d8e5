"""Sentence boundaries, as spans of the text with no white space at either end."""

from collections.abc import Iterator

import sentencex

from trivium.text.tokenizer import without_surrogates
from trivium.text.words import Span

_STRETCH = 4000
"""Characters given to sentencex at once: its time is quadratic on some scripts."""
LINE_BREAKS_TO_SPACES = dict.fromkeys(map(ord, "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"), " ")


def split_sentences(text: str, language: str = "en") -> list[Span]:
    """Line breaks count as spaces. Every other character is in exactly one span."""
    starts = [
        0,
        *_later_starts(without_surrogates(text).translate(LINE_BREAKS_TO_SPACES), language),
    ]
    spans = (trimmed(text, *span) for span in zip(starts, [*starts[1:], len(text)], strict=True))
    return [(start, end) for start, end in spans if start < end]


def trimmed(text: str, start: int, end: int) -> Span:
    stretch = text[start:end].lstrip()
    start = end - len(stretch)
    return start, start + len(stretch.rstrip())


def _later_starts(text: str, language: str) -> Iterator[int]:
    position = 0
    while True:
        found = sentencex.get_sentence_boundaries(language, text[position : position + _STRETCH])
        starts = [position + sentence["start_index"] for sentence in found[1:]]
        if position + _STRETCH >= len(text):
            yield from starts
            return
        # A boundary near the cut may be an effect of the cut, so the next stretch judges it.
        safe_end = position + _STRETCH * 3 // 4
        starts = [start for start in starts if position < start <= safe_end]
        yield from starts
        position = starts[-1] if starts else position + _STRETCH // 2
