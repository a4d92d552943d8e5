"""A treebank's sentences as they were written, before they were split."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from trivium.tag.conllu import ConlluFile
from trivium.tag.data import blocks

_NEW_PARAGRAPH = re.compile(r"#\s*new(?:par|doc)\b")
_RANGE = re.compile(r"\d+-(\d+)")


class Token(NamedTuple):
    form: str
    words: tuple[str, ...]
    """More than one for a multiword token."""
    space_after: bool


class Written(NamedTuple):
    tokens: list[Token]
    opens_paragraph: bool


def written_sentences(file: ConlluFile) -> list[Written]:
    sentences, opens = [], True
    for block in blocks(file.lines):
        opens |= any(_NEW_PARAGRAPH.match(line) for _, line in block)
        if tokens := _tokens(line.split("\t") for _, line in block if not line.startswith("#")):
            sentences.append(Written(tokens, opens))
            opens = False
    return sentences


def raw_text(sentences: Iterable[Written]) -> str:
    """With a blank line between paragraphs."""
    return "".join(
        "\n\n" * sentence.opens_paragraph
        + "".join(token.form + " " * token.space_after for token in sentence.tokens)
        for sentence in sentences
    )


def _tokens(rows: Iterable[list[str]]) -> list[Token]:
    tokens: list[Token] = []
    last_covered = 0
    for number, form, *_, misc in rows:
        space_after = "SpaceAfter=No" not in misc.split("|")
        if covering := _RANGE.fullmatch(number):
            tokens.append(Token(form, (), space_after))
            last_covered = int(covering[1])
        elif number.isdecimal() and int(number) <= last_covered:
            tokens[-1] = tokens[-1]._replace(words=(*tokens[-1].words, form))
        elif number.isdecimal():
            tokens.append(Token(form, (form,), space_after))
    return [token for token in tokens if token.words]
