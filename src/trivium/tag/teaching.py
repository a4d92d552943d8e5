"""Sentences for a smaller tagger to learn from."""

from contextlib import suppress
from typing import Any

from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.tag.formats import detect, read_word_file
from trivium.tag.judging import gold_tags
from trivium.tag.predictor import Tagger
from trivium.tag.score import tag_set


def sentence_rows(data: TextFile, teacher: Tagger) -> tuple[list[dict[str, Any]], bool]:
    """With the file's own tags if it has any of the teacher's kind, and whether it has."""
    lines = list(data.lines())
    if data.suffix not in (".json", ".jsonl") and detect(data, lines) == "text":
        words = [list(sentence.words) for sentence in teacher.split("".join(lines))]
    else:
        file = read_word_file(data)
        words = file.words()
        with suppress(InputError):
            if tag_set(tags := gold_tags(file, None, teacher.labels)) - {"_", "O"}:
                return [{"words": a, "tags": b} for a, b in zip(words, tags, strict=True)], True
    found = ([word.tag for word in sentence.words] for [sentence] in teacher.tag_many(words))
    return [{"words": a, "tags": b} for a, b in zip(words, found, strict=True)], False
