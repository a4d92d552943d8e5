"""HTML as runs of text between block boundaries, with their places in the source."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

Kind = Literal["text", "inline", "block", "verbatim", "hidden"]
"""Verbatim text is shown but is no prose, like code; hidden text, like a script, is not shown."""

_INLINE = frozenset([
    "a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i",
    "img", "ins", "kbd", "mark", "q", "s", "samp", "small", "span", "strike", "strong", "sub",
    "sup", "time", "tt", "u", "var", "wbr",
])  # fmt: skip
_VERBATIM = frozenset(["code", "kbd", "math", "pre", "samp", "textarea", "var"])
_HIDDEN = frozenset(["script", "style", "svg", "template"])
_VOID = frozenset(
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "wbr"]
)


class Stretch(NamedTuple):
    kind: Kind
    source: str
    line: int


def html_runs(html: str) -> Iterator[list[Stretch]]:
    """All of the source, in order. A run is either block markup, or the content between such."""
    scanner = _Scanner()
    scanner.feed(html)
    scanner.close()
    line_starts = [0, *(match.end() for match in re.finditer("\n", html))]
    marks = [(line_starts[line - 1] + column, kind, line) for kind, line, column in scanner.marks]
    ends: list[tuple[int, Kind, int]] = [(0, "block", 1), *marks, (len(html), "block", 0)]
    stretches = (Stretch(kind, html[a:b], line) for (a, kind, line), (b, _, _) in pairwise(ends))
    for _, run in groupby(stretches, key=lambda stretch: stretch.kind in ("block", "hidden")):
        yield list(run)


class _Scanner(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.marks: list[tuple[Kind, int, int]] = []
        self._inside: Kind = "text"
        self._until, self._depth = "", 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._mark_tag(tag)
        is_kept = tag in _VERBATIM or ("translate", "no") in attrs
        if tag == self._until:
            self._depth += 1
        elif not self._depth and tag not in _VOID and (is_kept or tag in _HIDDEN):
            self._inside = "hidden" if tag in _HIDDEN else "verbatim"
            self._until, self._depth = tag, 1

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._mark_tag(tag)

    def handle_endtag(self, tag: str) -> None:
        self._mark_tag(tag)
        self._depth -= tag == self._until
        if not self._depth:
            self._inside, self._until = "text", ""

    def handle_data(self, data: str) -> None:
        self.marks.append((self._inside, *self.getpos()))

    def handle_comment(self, data: str) -> None:
        self._mark_tag("span")

    def handle_decl(self, data: str) -> None:
        self._mark_tag("")

    handle_pi = unknown_decl = handle_decl

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """To a browser `<![…>` is a comment. Some Pythons raise on all but a few kinds."""
        return self.parse_bogus_comment(i)

    def _mark_tag(self, tag: str) -> None:
        self.marks.append(("inline" if tag in _INLINE else "block", *self.getpos()))
