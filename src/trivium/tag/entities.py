"""Entity tags in the IO, IOB1, IOB2, BIOES and BILOU schemes."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

_PREFIXED = re.compile(r"([BIESLU])-(.+)")
_SYNONYMS = {"L": "E", "U": "S"}


class Chunk(NamedTuple):
    first: int
    end: int
    label: str


@cache
def parse(tag: str) -> tuple[str, str]:
    """The prefix (B, I, E, S or O) and the label."""
    if match := _PREFIXED.fullmatch(tag):
        return _SYNONYMS.get(match[1], match[1]), match[2]
    return ("O", "") if tag == "O" else ("I", tag)


def are_entity_tags(tags: Collection[str]) -> bool:
    bare = "O" in tags and "PER" in tags
    return bool(tags) and (bare or all(tag == "O" or _PREFIXED.fullmatch(tag) for tag in tags))


def labels_of(tags: Iterable[str]) -> set[str]:
    return {parse(tag)[1] for tag in tags} - {""}


def chunks(tags: Sequence[str]) -> list[Chunk]:
    """By the rule of CoNLL's scorer: a tag that cannot continue an entity starts one."""
    found: list[Chunk] = []
    open_label = None
    for i, tag in enumerate(tags):
        prefix, label = parse(tag)
        if prefix in "IE" and label == open_label:
            found[-1] = Chunk(found[-1].first, i + 1, label)
        elif prefix != "O":
            found.append(Chunk(i, i + 1, label))
        open_label = label if prefix in "BI" else None
    return found


class Scheme(NamedTuple):
    """The prefixes of an entity's only word, and of its first, middle and last words."""

    only: str
    first: str
    middle: str
    last: str

    @classmethod
    def of(cls, tags: Iterable[str]) -> "Scheme":
        prefixes = {match[1] for tag in tags if (match := _PREFIXED.fullmatch(tag))}
        if not prefixes:
            return cls("", "", "", "")
        if prefixes & set("ES"):
            return cls("S-", "B-", "I-", "E-")
        return cls("U-", "B-", "I-", "L-") if prefixes & set("LU") else IOB2

    def spell(self, entities: Iterable[Chunk], length: int) -> list[str]:
        tags = ["O"] * length
        for first, end, label in entities:
            tags[first:end] = [self.middle + label] * (end - first)
            tags[end - 1] = self.last + label
            tags[first] = (self.only if end - first == 1 else self.first) + label
        return tags


IOB2 = Scheme("B-", "B-", "I-", "I-")
