"""What every format is reduced to: source that stays, and units of text to translate."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from trivium.translate.literals import has_letters
from trivium.translate.shielding import Shield

_SPACE_BEFORE_A_WORD = re.compile(r" (?=[^\W\d_]|[\U000f0000-\U000ffffd])")
"""A line that began with anything else might read as a list item or a heading."""


@dataclass
class Unit:
    text: str
    line: int
    shield: Shield = field(default_factory=Shield)
    escape: Callable[[str], str] = str
    breaks: Sequence[str] = ()
    """What came between its lines. The translation is spread over as many."""
    is_doubtful: bool = False
    """Set when its translation comes with a warning."""

    def written(self, translation: str) -> str:
        first, *rest = _spread(self.escape(translation), len(self.breaks) + 1)
        lines = [first, *(gap + line for gap, line in zip(self.breaks, rest, strict=False))]
        return self.shield.restore("".join(lines))


Piece = str | Unit
Translate = Callable[[Sequence[Unit]], Iterable[str]]
"""The units' translations, as plain text."""


def filled(pieces: Iterable[Piece], translate: Translate) -> Iterator[tuple[int, str]]:
    """The new source, a stretch at a time, each with the last line that has been translated."""
    parts, line = list(pieces), 0
    done = iter(translate([part for part in parts if isinstance(part, Unit)]))
    for part in parts:
        line = line if isinstance(part, str) else part.line
        yield line, part if isinstance(part, str) else part.written(next(done))


def marked_up(
    stretches: Iterable[tuple[str, bool]], line: int, escape: Callable[[str], str] = str
) -> Unit:
    """From stretches, each with whether it is markup."""
    shield = Shield()
    parts = [
        shield.hide(text) if hidden else shield.admit(text) for text, hidden in stretches if text
    ]
    return Unit("".join(parts), line, shield, escape)


def split_markup(pattern: re.Pattern[str], text: str) -> Iterator[tuple[str, bool]]:
    edges = [0, *(edge for match in pattern.finditer(text) for edge in match.span()), len(text)]
    return ((text[a:b], bool(i % 2)) for i, (a, b) in enumerate(pairwise(edges)))


def is_prose(unit: Unit) -> bool:
    return has_letters(unit.text)


def _spread(text: str, n_lines: int) -> list[str]:
    """Lines of about equal length; fewer if there are too few words."""
    spaces = [match.start() for match in _SPACE_BEFORE_A_WORD.finditer(text)] if n_lines > 1 else []
    cuts = [-1]
    for goal in accumulate([len(text) / n_lines] * (n_lines - 1)):
        if later := [space for space in spaces if space > cuts[-1]]:
            cuts.append(min(later, key=lambda space: abs(space - goal)))
    return [text[a + 1 : b] for a, b in pairwise([*cuts, len(text)])]
