"""Checking tagged words before they are trained on."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.scoring.findings import Findings
from trivium.tag.data import Column, Row
from trivium.tag.entities import Scheme, are_entity_tags, chunks, parse
from trivium.tag.formats import read_word_file
from trivium.tag.labels import UPOS
from trivium.tag.score import is_iob1, tag_set
from trivium.text.words import plain

_MIN_REPEATED_WORDS = 3
"""Shorter sentences, like "Thanks.", recur in any real text."""


def check_words(data: TextFile, dev: TextFile | None, wanted: Column | None) -> Findings:
    found = Findings()
    with found.reading():
        file = read_word_file(data, found.report_error)
        if not file.sentences:
            raise InputError(f"{data} holds no usable sentence")
        column = file.find_column(wanted)
        words, tags = file.words(), file.tags(column)
        for own_words, own_tags in zip(words, tags, strict=True):
            found.accept({"words": own_words, "tags": own_tags})
        found.counts = {"words": sum(map(len, words))}
        found.measure("sentence words", map(len, words))
        found.count_labels(tag for own in tags for tag in own)
        for row, kind, detail in _wrong_tags(file.sentences, tags, column, found.labels):
            found.report(f"line {row.line}", kind, detail)

        held: set[Hashable] = set(map(_key, read_word_file(dev).words())) if dev else set()
        sentences = zip(file.sentences, words, strict=True)
        keys = (
            (f"line {r[0].line}", _key(w)) for r, w in sentences if len(w) >= _MIN_REPEATED_WORDS
        )
        found.find_repeats(keys, held, "sentence")
    return found


def _key(words: Sequence[str]) -> str:
    return plain(" ".join(words))


def _wrong_tags(
    sentences: list[list[Row]], tags: list[list[str]], column: Column, counts: dict[str, int]
) -> Iterator[tuple[Row, str, str]]:
    proper = {tag for tag in counts if are_entity_tags([tag])}
    has_entities = bool(proper - {"O"}) and 10 * sum(map(counts.__getitem__, proper)) > 7 * sum(
        counts.values()
    )
    spellings = defaultdict(list)
    for tag in counts:  # commonest first
        spellings[tag.casefold()].append(tag)
    scheme, loose = Scheme.of(tag_set(tags)), has_entities and is_iob1(tags)
    for rows, own in zip(sentences, tags, strict=True):
        legal = scheme.spell(chunks(own), len(own)) if has_entities else own
        for i, (row, tag) in enumerate(zip(rows, own, strict=True)):
            if not tag or (tag == "_" and column in ("upos", "xpos")):
                yield row, "word without a tag", "it is read, but not learnt from"
            elif has_entities and tag not in proper:
                yield (
                    row,
                    "illegal tag",
                    f"{tag!r} is neither O nor a prefix and a label, like B-PER",
                )
            elif column == "upos" and tag not in UPOS:
                yield row, "illegal tag", f"{tag!r} is not a universal part-of-speech tag"
            elif (usual := spellings[tag.casefold()][0]) != tag:
                yield row, "tag in another letter case", f"{tag!r}, where others have {usual!r}"
            elif tag != legal[i] and not (loose and parse(tag)[0] == "I"):
                before = f"after {own[i - 1]}" if i else "at the start"
                yield row, "illegal tag sequence", f"{tag} {before}; it is read as {legal[i]}"
