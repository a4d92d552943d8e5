"""Results as people read them on a terminal."""

from collections.abc import Mapping
from zlib import crc32

from rich.text import Text

from trivium.answer.data import Context
from trivium.answer.results import Answer, Candidate
from trivium.tag.results import Sentence
from trivium.text.sentences import split_sentences

_COLOURS = ("cyan", "green", "magenta", "yellow", "blue", "red")
_USUAL_COLOURS = dict(zip(("PER", "LOC", "ORG", "MISC"), _COLOURS, strict=False))
_MARGIN = 200


def show_answer(result: Answer, context: Context) -> Text:
    if not result.answer:
        return Text.assemble(("No answer", "bold yellow"), (f"  {result.score:.0%}", "dim"))
    return Text("\n").join(_show_candidate(found, context) for found in result.candidates)


def _show_candidate(found: Candidate, context: Context) -> Text:
    text = context[found.document or ""] if isinstance(context, Mapping) else context
    origin = max(found.start - _MARGIN, 0)
    nearby = text[origin : found.end + _MARGIN]
    start, end = found.start - origin, found.end - origin
    touched = [(a, b) for a, b in split_sentences(nearby) if a < end and b > start]
    first, last = touched[0][0], touched[-1][1]
    before = ("…" if origin and not first else "") + nearby[first:start]
    after = nearby[end:last] + ("…" if last == len(nearby) < len(text) - origin else "")
    line = text.count("\n", 0, found.start) + 1
    place = f"  {found.document}, line {line}" if found.document else ""
    answer = _one_line(found.answer)
    return Text.assemble(
        (answer, "bold green"),
        (f"  {found.score:.0%}{place}\n  ", "dim"),
        _one_line(before),
        (answer, "bold underline green"),
        _one_line(after),
    )


def _one_line(text: str) -> str:
    return " ".join(f"|{text}|".split())[1:-1]  # the bars keep a space at either end


def show_sentence(sentence: Sentence) -> Text:
    shown = Text()
    for text, label in sentence.stretches():
        if label is None:
            shown.append(text)
        else:
            colour = _USUAL_COLOURS.get(label) or _COLOURS[crc32(label.encode()) % len(_COLOURS)]
            shown.append("[", "dim").append(text, f"bold {colour}")
            shown.append(f" {label}", colour).append("]", "dim")
    return shown
