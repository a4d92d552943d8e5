"""Hiding stretches of text from the translator, behind private-use characters that it keeps."""

import re

from trivium.errors import InputError

MARKUP, TERMS = "\U000f0000-\U000ffffd", "\U00100000-\U0010fffd"
"""Markup must keep its order, and is no part of the sentence. A term stands where a word would."""


class Shield:
    def __init__(self, characters: str = MARKUP) -> None:
        self._own = re.compile(f"[{characters}]")
        self._first, self._last = ord(characters[0]), ord(characters[-1])
        self._hidden: dict[int, str] = {}

    def hide(self, replacement: str) -> str:
        """The character that `restore` turns into `replacement`."""
        if (code := self._first + len(self._hidden)) > self._last:
            raise InputError(
                f"a paragraph is over the limit of {len(self._hidden):,} pieces of markup"
            )
        self._hidden[code] = replacement
        return chr(code)

    def admit(self, text: str) -> str:
        """Any of our characters that the text has already must come back as they were."""
        return self._own.sub(lambda match: self.hide(match[0]), text)

    def restore(self, text: str) -> str:
        return text.translate(self._hidden) if self._hidden else text
