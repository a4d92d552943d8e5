"""Hard-wrapped text, and SRT subtitles."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from trivium.files.lines import TextFile, split_ending, split_lines
from trivium.translate.documents.units import Piece, marked_up, split_markup
from trivium.translate.segments import LIST_MARK

_TIMING = re.compile(r"\s*\d+:\d\d:\d\d[,.]\d+\s*-->")
_STYLING = re.compile(r"</?[A-Za-z][^<>]*>|\{\\[^{}]*\}")
_SPEAKER = re.compile(r"\s*(?:<[^<>]*>)*[-–—]")


def joined_paragraphs(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each paragraph or list item as one line, with the number of its first."""
    first, parts, ending = 0, list[str](), ""
    for number, line in enumerate(lines, 1):
        content, own_ending = split_ending(line)
        mark = LIST_MARK.match(content)[0].strip()  # type: ignore[index]
        is_text = any(map(str.isalnum, content))
        if parts and (mark or not is_text):
            yield first, " ".join(parts) + ending
            parts = []
        if not is_text or mark.startswith("#"):
            yield number, line
            continue
        first, ending = first if parts else number, own_ending
        parts.append(content.strip() if parts else content.rstrip())
    if parts:
        yield first, " ".join(parts) + ending


def subtitle_pieces(source: str, file: TextFile) -> Iterator[Piece]:
    lines = split_lines(source)
    timings = {i for i, line in enumerate(lines) if _TIMING.match(line)}
    if source.strip() and not timings:
        raise file.error(1, "no subtitle has a timing like 00:00:01,000 --> 00:00:02,000")

    def is_spoken(i: int) -> bool:
        is_counter = i + 1 in timings and lines[i].strip().isdecimal()
        return bool(lines[i].strip()) and i not in timings and not is_counter

    for spoken, group in groupby(range(len(lines)), key=is_spoken):
        numbers = list(group)
        if not spoken:
            yield from (lines[i] for i in numbers)
            continue
        starts = [i for i in numbers if i == numbers[0] or _SPEAKER.match(lines[i])]
        for start, end in zip(starts, [*starts[1:], numbers[-1] + 1], strict=True):
            contents, endings = zip(*map(split_ending, lines[start:end]), strict=True)
            unit = marked_up(split_markup(_STYLING, " ".join(contents)), start + 1)
            unit.breaks = endings[:-1]
            yield from (unit, endings[-1])
