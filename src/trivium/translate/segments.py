"""Cutting a line into what the model translates and what stays as it is."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import regex

from trivium.text.sentences import LINE_BREAKS_TO_SPACES, split_sentences, trimmed
from trivium.text.words import Span
from trivium.translate.literals import (
    Literal,
    LiteralFinder,
    has_letters,
    links_and_placeholders,
    mask,
)
from trivium.translate.shielding import TERMS
from trivium.translate.vocabularies import PairVocabulary

MAX_SENTENCE_TOKENS = 160
"""Translators are trained on sentences, and skip parts of anything much longer."""
_PIECE_TOKENS = 48
LIST_MARK = regex.compile(r"\s*(?:(?:[-*+•◦▪–>]|#{1,6}|\d{1,3}[.)]|\(?[a-z]\)|\[[ x]\])\s+)*")
_WORD_LIKE = regex.compile(rf"[\p{{L}}\p{{N}}{TERMS}]")
_BREAKS = [
    regex.compile(pattern) for pattern in (r"[.!?;:]\s|[。！？；：]", r",\s|[，、]", r"\s", r"\X")
]


@dataclass(frozen=True)
class Segment:
    text: str
    literal_spans: list[Span]
    ids: list[int]
    literals: dict[str, Literal]


Part = str | Segment


class Segmenter:
    def __init__(self, vocabulary: PairVocabulary, language: str | None, max_tokens: int) -> None:
        self._vocabulary = vocabulary
        self._language = language or "en"
        self._max_tokens = min(max_tokens, MAX_SENTENCE_TOKENS)
        self._finder = LiteralFinder(vocabulary)

    def split(self, line: str) -> list[Part]:
        line = line.translate(LINE_BREAKS_TO_SPACES)
        start = LIST_MARK.match(line).end()  # type: ignore[union-attr]
        parts: list[Part] = [line[:start]]
        line, position = line[start:], 0
        for start, end in _whole_sentences(line, self._language):
            parts += [line[position:start], *self._sentence(line[start:end], self._max_tokens)]
            position = end
        return [part for part in (*parts, line[position:]) if part]

    def around_literals(self, segment: Segment) -> list[Part]:
        """For when the model loses a stand-in: each stretch between literals on its own."""
        parts: list[Part] = []
        edges = [0, *(edge for span in segment.literal_spans for edge in span), len(segment.text)]
        for i, (start, end) in enumerate(pairwise(edges)):
            stretch = segment.text[start:end]
            parts += (
                [stretch] if i % 2 else self._sentence(stretch, self._max_tokens, protect=False)
            )
        return [part for part in parts if part]

    def _sentence(self, text: str, limit: int, *, protect: bool = True) -> Iterator[Part]:
        start, end = trimmed(text, 0, len(text))
        folded = self._finder.with_known_punctuation(text)
        spans = self._finder.find(folded) if protect else []
        # Emoji and the like at either end need no stand-in.
        if spans and spans[0][0] == start and _is_decoration(text[slice(*spans[0])]):
            start = trimmed(text, spans.pop(0)[1], end)[0]
        if spans and spans[-1][1] == end and _is_decoration(text[slice(*spans[-1])]):
            end = trimmed(text, start, spans.pop()[0])[1]
        core, spans = text[start:end], [(a - start, b - start) for a, b in spans]
        if not any(
            has_letters(core[a:b]) for (_, a), (b, _) in pairwise([(0, 0), *spans, (len(core), 0)])
        ):
            yield text
            return

        masked, literals = mask(core, spans)
        ids = self._vocabulary.encode(self._finder.with_known_punctuation(masked))
        yield text[:start]
        if len(ids) > limit and (cut := _middle_break(core, spans)):
            for half in (core[:cut], core[cut:]):
                yield from self._sentence(half, min(limit, _PIECE_TOKENS), protect=protect)
        else:
            yield Segment(core, spans, ids, literals)
        yield text[end:]


def _interior(spans: list[Span]) -> set[int]:
    return {position for start, end in spans for position in range(start + 1, end)}


def _whole_sentences(line: str, language: str) -> Iterator[Span]:
    """The sentences, joined again wherever a boundary fell inside a link or a placeholder."""
    inside, start = _interior(links_and_placeholders(line)), None
    for first, end in split_sentences(line, language):
        start = first if start is None else start
        if end not in inside:
            yield start, end
            start = None


def _is_decoration(literal: str) -> bool:
    return not _WORD_LIKE.search(literal)


def _middle_break(text: str, literals: list[Span]) -> int:
    """The strongest kind of break in the middle half of the text, outside literals; 0 if none."""
    inside = _interior(literals)
    for margin in (len(text) // 4, 0):
        for pattern in _BREAKS:
            ends = (match.end() for match in pattern.finditer(text, margin, len(text) - margin))
            if cuts := [end for end in ends if end < len(text) and end not in inside]:
                return min(cuts, key=lambda cut: abs(2 * cut - len(text)))
    return 0
