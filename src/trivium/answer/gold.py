"""Where a labelled answer lies in its context."""

import re
from typing import NamedTuple
from unicodedata import normalize

from trivium.answer.data import GoldAnswer
from trivium.text.sentences import trimmed
from trivium.text.words import is_one_word


class Located(NamedTuple):
    start: int
    end: int
    moved: bool
    """Whether the stated start was wrong."""


def locate(context: str, answer: GoldAnswer) -> Located | None:
    """The occurrence nearest to the stated start; with none stated, the first whole-word one."""
    if not answer.text.strip():
        return None
    if (
        answer.start is not None
        and answer.start >= 0
        and context.startswith(answer.text, answer.start)
    ):
        return Located(*trimmed(context, answer.start, answer.start + len(answer.text)), False)
    # Exports change line ends, spacing and accents, and people who type answers change their case.
    spellings = {answer.text, normalize("NFC", answer.text), normalize("NFD", answer.text)}
    pattern = "|".join(r"\s+".join(map(re.escape, text.split())) for text in sorted(spellings))
    for flags in (re.NOFLAG, re.IGNORECASE):
        if spans := [match.span() for match in re.finditer(pattern, context, flags)]:
            if answer.start is None:
                return Located(*min(spans, key=lambda span: cuts_a_word(context, *span)), False)
            stated = answer.start
            return Located(*min(spans, key=lambda span: abs(span[0] - stated)), True)
    return None


def cuts_a_word(text: str, start: int, end: int) -> bool:
    return any(0 < at < len(text) and is_one_word(text[at - 1 : at + 1]) for at in (start, end))
