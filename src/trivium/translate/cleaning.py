"""Which pairs are fit to learn from."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from trivium.errors import InputError
from trivium.text.tokenizer import without_surrogates
from trivium.translate.data import Pair, ParallelText
from trivium.translate.languages import normalise

_ENGLISH_QUESTION = re.compile(r"Wh[^.!?]*\?")
_ANY_QUESTION = re.compile(r"[^.!?]+\?")
_PLACES_KEPT = 5


class Dropped:
    """Every pair that is left out, counted by reason."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._places: dict[str, list[str]] = defaultdict(list)

    def add(self, reason: str, place: str) -> None:
        self.counts[reason] += 1
        if self.counts[reason] <= _PLACES_KEPT:
            self._places[reason].append(place)

    def notes(self) -> list[str]:
        return [
            f"{count:,} dropped, as {reason}: {', '.join(self._places[reason])}"
            + ", …" * (count > _PLACES_KEPT)
            for reason, count in self.counts.items()
        ]


def cleaned(text: ParallelText, dropped: Dropped, *, questions_only: bool) -> Iterator[Pair]:
    """With single spaces between words, and without the pairs that lack a side."""
    pairs: Iterable[Pair] = _questions(text, dropped) if questions_only else text
    for place, *sides in pairs:
        source, target = (" ".join(without_surrogates(side).split()) for side in sides)
        if source and target:
            yield Pair(place, source, target)
        else:
            dropped.add("a side is empty", place)


def _questions(text: ParallelText, dropped: Dropped) -> Iterator[Pair]:
    """The opening "Wh…?" question of the English side, with the other side's opening question."""
    patterns: list[re.Pattern[str]] = []
    for place, source, target in text:
        if not patterns:
            codes = [code and normalise(code) for code in (text.source, text.target)]
            if "en" not in codes:
                raise InputError("`questions_only` needs English as --from or as --to")
            patterns = [_ENGLISH_QUESTION if code == "en" else _ANY_QUESTION for code in codes]
        if (a := patterns[0].match(source.lstrip())) and (b := patterns[1].match(target)):
            yield Pair(place, a[0], b[0])
        else:
            dropped.add('it is not a "Wh…?" question', place)
