"""Results as people read them on a terminal."""

from zlib import crc32

from rich.text import Text

from trivium.answer.results import NO_MATCH, Answer, Candidate, place_of
from trivium.tag.results import Sentence

_COLOURS = ("cyan", "green", "magenta", "yellow", "blue", "red")
_USUAL_COLOURS = dict(zip(("PER", "LOC", "ORG", "MISC"), _COLOURS, strict=False))


def show_answer(result: Answer) -> Text:
    lines = [_show_candidate(found) for found in result.candidates]
    if NO_MATCH in result.warnings:
        lines = [Text("No passage matched", "bold yellow")]
    elif not result.answer:
        lines = [Text.assemble(("No answer", "bold yellow"), (f"  {result.score:.0%}", "dim"))]
    return Text("\n").join(lines + ([Text(str(result.read), "dim")] if result.read else []))


def _show_candidate(found: Candidate) -> Text:
    (before, after), answer = map(_one_line, found.sentence()), _one_line(found.answer)
    note = f"  {found.score:.0%}  {place_of(found)}".rstrip()
    return Text.assemble(
        (answer, "bold green"),
        (f"{note}\n  ", "dim"),
        before,
        (answer, "bold underline green"),
        after,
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
