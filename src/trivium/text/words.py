"""Finding words in raw text, with no model and in any script."""

import numpy as np
import regex

from trivium.text.packing import Indices

Span = tuple[int, int]

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_JOINED = _UNSPACED + r"\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
VISIBLE_CHARACTER = r"(?![\s\p{Cc}\p{Cf}\p{Cs}])\X"


def _run(excluded: str) -> str:
    """Letters and digits, with their accents and any soft hyphens or joiners among them."""
    letter = rf"[[\p{{L}}\p{{N}}]--[{excluded}]]"
    return rf"{letter}(?:{letter}++|\p{{M}}++|[\u00ad\u200c\u200d\u2060]++(?={letter}))*+"


_INVISIBLE = regex.compile(r"[\s\p{Cc}\p{Cf}\p{Cs}]")
_UNIT = regex.compile(f"{_run(_JOINED)}|{VISIBLE_CHARACTER}", regex.V1)

_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\u3000-\u303f\uff00-\uffef"
"""These follow a link without a space."""
LINK = rf"(?:https?://|www\.)[^\s<>\"{_CJK}]*[^\s<>\".,;:!?'’”)\]{_CJK}]"
_ADDRESS = "A-Za-z0-9À-ÖØ-öø-ÿ_"
EMAIL = rf"(?<![{_ADDRESS}])[{_ADDRESS}.+-]{{1,64}}@[{_ADDRESS}-]+(?:\.[{_ADDRESS}-]+)+"
_PART = _run(_UNSPACED)
_CLITIC = r"['’](?i:s|re|ve|ll|d|m)\b"
_WORD = regex.compile(
    "|".join([
        LINK,
        EMAIL,
        r"(?:\p{L}\.){2,}+(?!\w)",  # U.S.
        r"(?:Mrs?|Ms|Dr|Prof|St|Jr|Sr|vs|\p{Lu})\.(?= +\w)",
        rf"(?<=\w){_CLITIC}",
        r"(?i:[cdjlmnst]|qu)['’](?=\p{Ll}{3}|(?<=\p{Ll}.)\p{Lu})",  # l'Europe, but O'Brien
        rf"{_PART}(?:(?:[-&_]|(?!{_CLITIC})['’]|(?<=\d)[.,:/](?=\d)){_PART})*+",
        r"\.{2,}|-{2,}|[!?]{2,}",
        VISIBLE_CHARACTER,
    ]),
    regex.V1,
)  # fmt: skip


def split_words(text: str) -> list[Span]:
    """Words and marks of punctuation. Chinese and Japanese come one character at a time."""
    return [match.span() for match in _WORD.finditer(text)]


def plain(text: str) -> str:
    """What makes two texts the same, for finding duplicates and keeping train and dev apart."""
    return " ".join(text.casefold().split())


def is_one_word(text: str) -> bool:
    return _UNIT.fullmatch(text) is not None


def visible_length(text: str) -> int:
    return len(_INVISIBLE.sub("", text))


def unbreakable_units(text: str) -> Indices:
    """(units, 2) Spans that a result should never cut through.

    They are whole words where a script spaces its words, and otherwise characters with their
    accents. White space and invisible characters lie outside them.
    """
    return np.array([match.span() for match in _UNIT.finditer(text)], np.int64).reshape(-1, 2)
