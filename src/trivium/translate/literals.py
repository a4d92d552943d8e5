"""Text that must come through unchanged: links, placeholders, and what the vocabulary cannot spell.

The model sees a short stand-in for each, which it copies like a name.
"""

from functools import lru_cache
from itertools import count

import regex

from trivium.text.words import EMAIL, LINK, Span, unbreakable_units
from trivium.translate.vocabularies import PairVocabulary

_LITERAL = regex.compile(
    "|".join([
        LINK,
        EMAIL,
        r"`[^`]{1,200}`",
        r"\$?\{\{?[^{}]{0,80}\}\}?",
        r"(?<!\d)%(?:\(\w+\)|\d+\$)?[-+0#]?\d*(?:\.\d+)?[sdifx@](?!\p{L})",
        r"</?[A-Za-z_][\w:-]*(?:\s+[\w:-]+=[^<>]{0,300})?\s*/?>",
    ])
)  # fmt: skip
_LETTER = regex.compile(r"\p{L}")
_PLAIN_PUNCTUATION = dict(zip("‘’‚‹›“”„«»–—‐‑−", "'''''\"\"\"\"\"-----", strict=True))


def has_letters(text: str) -> bool:
    return _LETTER.search(text) is not None


def links_and_placeholders(text: str) -> list[Span]:
    return [match.span() for match in _LITERAL.finditer(text)]


class LiteralFinder:
    def __init__(self, vocabulary: PairVocabulary) -> None:
        self._is_unknown = lru_cache(maxsize=1 << 16)(vocabulary.lacks)
        self._folds = {ord(a): b for a, b in _PLAIN_PUNCTUATION.items() if vocabulary.lacks(a)}

    def with_known_punctuation(self, text: str) -> str:
        return text if text.isascii() else text.translate(self._folds)

    def find(self, text: str) -> list[Span]:
        """In order. Neighbours with no letter between them are one literal."""
        spans = links_and_placeholders(text)
        if unknown := {char for char in set(text) if self._is_unknown(char)}:
            units = unbreakable_units(text).tolist()
            spans += [(a, b) for a, b in units if not unknown.isdisjoint(text[a:b])]
        merged: list[Span] = []
        for start, end in sorted(spans):
            if merged and not has_letters(text[merged[-1][1] : start]):
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged


def mask(text: str, spans: list[Span]) -> tuple[str, dict[str, str]]:
    """The text with stand-ins, and the literal that each stands for."""
    names = (name for n in count(1) if (name := f"X{n}") not in text)
    literals, masked, position = {}, "", 0
    for (start, end), name in zip(spans, names, strict=False):
        literals[name] = text[start:end]
        masked += text[position:start] + name
        position = end
    return masked + text[position:], literals


def unmask(text: str, literals: dict[str, str]) -> str | None:
    """None if the model lost or repeated a stand-in."""
    if not literals:
        return text
    names = regex.compile(r"\L<names>(?!\d)", names=list(literals))
    if sorted(names.findall(text)) != sorted(literals):
        return None
    return names.sub(lambda match: literals[match[0]], text)
