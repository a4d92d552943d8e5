"""Terms whose translation is fixed."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import tee
from typing import Self

import regex

from trivium.errors import InputError
from trivium.files.lines import FileName, TextFile
from trivium.files.memory import open_data
from trivium.runtime.predictor import require_text
from trivium.translate.data import ParallelText
from trivium.translate.literals import links_and_placeholders
from trivium.translate.results import Translation
from trivium.translate.shielding import TERMS, Shield

_SPACED_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"
_EDGE = rf"(?:(?<!{_SPACED_LETTER})|(?!{_SPACED_LETTER}))"


class Glossary:
    """Terms match as whole words, the longest first. One in lower case matches in any case."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._terms = {" ".join(a.split()): " ".join(b.split()) for a, b in terms.items()}
        self._terms.pop("", None)
        any_case = [term for term in self._terms if term == term.lower()]
        lists = r"(?:\L<exact>|(?i:\L<any_case>))"
        self._pattern = regex.compile(
            rf"(?V1p){_EDGE}{lists}{_EDGE}", exact=[*self._terms, "\0"], any_case=[*any_case, "\0"]
        )

    @classmethod
    def of(
        cls, given: Mapping[str, str] | FileName | TextFile, source: str | None, target: str | None
    ) -> Self:
        """From a mapping, or from any file of parallel text."""
        if isinstance(given, Mapping):
            return cls(given)
        if not (file := open_data(given)).exists:
            raise InputError(f"there is no glossary {file}")
        terms: dict[str, str] = {}
        for place, term, translation in ParallelText(file, source, target):
            if not term.strip() or not translation.strip():
                raise InputError(f"{file}, {place}: expected a term and its translation")
            if terms.setdefault(term.strip(), translation.strip()) != translation.strip():
                raise InputError(f"{file}, {place}: a second translation of {term!r}")
        return cls(terms)

    def around(
        self, translate: Callable[[Iterable[str]], Iterable[Translation]], texts: Iterable[str]
    ) -> Iterator[Translation]:
        hidden, shields = tee(map(self._hide, texts))
        for result, (_, shield) in zip(
            translate(text for text, _ in hidden), shields, strict=False
        ):
            yield Translation(
                shield.restore(result.text), tuple(map(shield.restore, result.warnings))
            )

    def _hide(self, text: str) -> tuple[str, Shield]:
        require_text("the input", text)
        shield = Shield(TERMS)
        text = shield.admit(text)
        kept = {at for start, end in links_and_placeholders(text) for at in range(start, end)}

        def replace(match: regex.Match[str]) -> str:
            found = match[0]
            translation = self._terms.get(found) or self._terms.get(found.lower())
            if translation is None or match.start() in kept:
                return found
            if found not in self._terms and found[0].isupper():
                translation = translation[0].upper() + translation[1:]
            return shield.hide(translation)

        return self._pattern.sub(replace, text), shield
