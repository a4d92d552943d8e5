"""HTML and Markdown. The source is patched, so everything but the prose stays byte for byte."""

import html
import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from markdown_it import MarkdownIt

from trivium.text.html import html_runs
from trivium.translate.documents.units import Piece, is_prose, marked_up, split_markup

_HTML_SPACE = " \t\r\n\f"
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\r?\n(?=\S).*?\n\1[ \t]*(?=\r?\n|\Z)", re.DOTALL)
_LINES = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_LINK_END = r"\](?:\((?:[^()]|\([^()]*\)){0,2000}\)|\[[^\[\]]*\])"
_INLINE_MARKUP = re.compile(
    "|".join([
        r"(?<!`)(`+)(?!`).{1,2000}?(?<!`)\1(?!`)",
        r"\\[^\w\s]|&#?\w+;|</?[A-Za-z!][^<>]*>|\{#[\w-]+\}|\$[^\s$][^$]{0,200}(?<! )\$(?!\d)",
        r"https?://[^\s<>\])]+",
        r"\[[^\[\]]*\](?![(\[]):?",  # a footnote, a task's box, or a link named by its text
        rf"!?\[|{_LINK_END}",
        r"\*+(?=\S)|(?<=\S)\*+|\b_+|_+\b|~~",
    ])
)  # fmt: skip


def html_pieces(source: str, first_line: int = 1) -> Iterator[Piece]:
    for run in html_runs(source):
        whole = "".join(stretch.source for stretch in run)
        stretches = (
            (html.unescape(re.sub(f"[{_HTML_SPACE}]+", " ", s.source)), False)
            if s.kind == "text"
            else (s.source, True)
            for s in run
        )
        unit = marked_up(stretches, first_line + run[0].line - 1, partial(html.escape, quote=False))
        if not is_prose(unit):
            yield whole
            continue
        unit.text = unit.text.strip(" ")
        yield whole[: len(whole) - len(whole.lstrip(_HTML_SPACE))] * (run[0].kind == "text")
        yield unit
        yield whole[len(whole.rstrip(_HTML_SPACE)) :] * (run[-1].kind == "text")


def markdown_pieces(source: str) -> Iterator[Piece]:
    front = _FRONT_MATTER.match(source)
    position = front.end() if front else 0
    starts = [match.start() for match in _LINES.finditer(source, position)] + [len(source)]
    n_above, row = source.count("\n", 0, position), False
    yield source[:position]
    for token in MarkdownIt("commonmark").enable("table").parse(source[position:]):
        row = token.type == "tr_open" or (row and token.type != "tr_close")
        if token.type == "html_block" and token.map:
            start, end = max(starts[token.map[0]], position), starts[token.map[1]]
            yield source[position:start]
            yield from html_pieces(source[start:end], n_above + token.map[0] + 1)
            position = end
        elif token.type == "inline" and token.map:
            content = token.content.replace("|", r"\|") if row else token.content
            for spans in _soft_wrapped(source, content, starts[token.map[0] :], position):
                text = " ".join(source[a:b] for a, b in spans)
                escape = partial(re.sub, r"[|<]" if row else "<(?=[A-Za-z/])", r"\\\g<0>")
                unit = marked_up(
                    split_markup(_INLINE_MARKUP, text), n_above + token.map[0] + 1, escape
                )
                unit.breaks = [source[a:b] for (_, a), (b, _) in pairwise(spans)]
                if is_prose(unit):
                    yield from (source[position : spans[0][0]], unit)
                    position = spans[-1][1]
    yield source[position:]


def _soft_wrapped(
    source: str, content: str, starts: list[int], position: int
) -> Iterator[list[tuple[int, int]]]:
    """Where the lines of a block's content are in the source, in runs that end at hard breaks."""
    spans: list[tuple[int, int]] = []
    for line, (start, end) in zip(content.split("\n"), pairwise(starts), strict=False):
        text = line.strip(" \t").removesuffix("\\")
        if text and (at := source.find(text, max(start, position), end)) >= 0:
            spans.append((at, at + len(text)))
        if spans and line.endswith(("  ", "\\")):
            yield spans
            spans = []
    if spans:
        yield spans
