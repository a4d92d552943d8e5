"""Text that must come through unchanged: links, placeholders, and what the vocabulary cannot spell.

The model sees a short stand-in for each, which it copies like a name.
"""

from functools import lru_cache
from itertools import count
from typing import NamedTuple

import regex

from trivium.text.words import EMAIL, LINK, Span, unbreakable_units
from trivium.translate.shielding import MARKUP, TERMS
from trivium.translate.vocabularies import PairVocabulary

_LITERAL = regex.compile(
    "|".join([
        LINK,
        EMAIL,
        r"`[^`]{1,200}`",
        f"[{MARKUP}{TERMS}]",
        r"[$%]?\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,80}\}){0,200}+\}){0,200}+\}",  # ICU messages nest
        r"(?<!\d)%(?:\(\w+\)|\d+\$)?[-+0#]?\d*(?:\.\d+)?[sdifx@](?!\p{L})",
        r"\$[A-Z_][A-Z_0-9]+\b|(?<!\w):[a-z][a-z_]+:(?!\w)|\[(?:CLS|SEP|MASK|PAD|UNK)\]",
        r"</?[A-Za-z_][\w:-]*(?:\s+[\w:-]+=[^<>]{0,300})?\s*/?>",
    ])
)  # fmt: skip
_MARKUP = regex.compile(f"[{MARKUP}<]")
_ORDERED = regex.compile(rf"{_MARKUP.pattern}|%[^(]|\{{\}}")
"""Tags, and placeholders that are filled in by their position."""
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


class Literal(NamedTuple):
    text: str
    glued_left: bool
    glued_right: bool
    """Whether it touched its neighbour, so that a space beside its stand-in is not to stay."""
    words_around: tuple[bool, bool]
    """For markup, whether words came before and after. Lost, they would leave a tag empty."""


def mask(text: str, spans: list[Span]) -> tuple[str, dict[str, Literal]]:
    """The text with stand-ins, and the literal that each stands for."""
    names = (name for n in count(1) if (name := f"X{n}") not in text)
    literals, masked, position = {}, "", 0
    for (start, end), name in zip(spans, names, strict=False):
        left, right = text[start - 1 : start].strip(), text[end : end + 1].strip()
        if _MARKUP.search(literal := text[start:end]):
            around = has_letters(text[position:start]), has_letters(text[end:])
            literals[name] = Literal(literal, bool(left), bool(right), around)
        else:
            literals[name] = Literal(literal, left.isalnum(), right.isalnum(), (False, False))
        masked += text[position:start] + " " * left.isalnum() + name + " " * right.isalnum()
        position = end
    return masked + text[position:], literals


def unmask(text: str, literals: dict[str, Literal]) -> str | None:
    """None if the model lost or repeated a stand-in, or moved one whose place matters."""
    if not literals:
        return text
    names = regex.compile(r"( ?)(\L<names>)(?!\d)(?:( )(?!X\d))?", names=list(literals))
    found = [match[2] for match in names.finditer(text)]
    ordered = [name for name, literal in literals.items() if _ORDERED.search(literal.text)]
    if sorted(found) != sorted(literals) or [name for name in found if name in ordered] != ordered:
        return None
    has_words = list(map(has_letters, names.split(text)[::4]))
    for i, name in enumerate(found):
        if any(map(bool.__gt__, literals[name].words_around, has_words[i : i + 2])):
            return None

    def restored(match: regex.Match[str]) -> str:
        literal, left, right, _ = literals[match[2]]
        return match[1] * (not left) + literal + (match[3] or "") * (not right)

    return names.sub(restored, text)
