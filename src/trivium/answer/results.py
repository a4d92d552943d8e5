from dataclasses import dataclass, field
from html import escape

from trivium.text.markup import marked, paragraph

NO_MATCH = "no passage matched the question, so nothing was read"


@dataclass(frozen=True)
class Candidate:
    """A span of a document, so that `context[start:end] == answer`."""

    answer: str
    start: int
    end: int
    score: float
    document: str | None = None
    line: int | None = field(default=None, metadata={"rare": True})
    page: int | None = field(default=None, metadata={"rare": True})
    around: tuple[str, str] = field(default=("", ""), repr=False, metadata={"unwritten": True})
    """A little of the text before the answer, and after it."""

    def sentence(self) -> tuple[str, str]:
        """The rest of the answer's sentence: before it, and after it."""
        from trivium.text.sentences import split_sentences  # which `--help` must not wait for

        before, after = self.around
        text, end = before + self.answer + after, len(before) + len(self.answer)
        touched = [(a, b) for a, b in split_sentences(text) if a < end and b > len(before)]
        return before[touched[0][0] :], text[end : touched[-1][1]]


@dataclass(frozen=True)
class Coverage:
    """How much of some documents was read for a question. With no passages, none matched."""

    passages: int
    total_passages: int
    files: int
    skipped: int

    def __str__(self) -> str:
        files = f"{self.files:,} file{'s' * (self.files != 1)}"
        return f"read {self.passages:,} of {self.total_passages:,} passages in {files}"


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The best span. For "no answer", `answer` is empty and the offsets are None."""

    id: str | int | None = None
    answer: str
    start: int | None
    end: int | None
    score: float
    document: str | None = None
    line: int | None = field(default=None, metadata={"rare": True})
    page: int | None = field(default=None, metadata={"rare": True})
    candidates: tuple[Candidate, ...] = ()
    """The best distinct spans, best first, even when "no answer" beats them."""
    warnings: tuple[str, ...] = ()
    read: Coverage | None = field(default=None, metadata={"rare": True})

    def _repr_html_(self) -> str:
        before, after = map(
            escape, self.candidates[0].sentence() if self.answer and self.candidates else ("", "")
        )
        note = f"{self.score:.0%} {place_of(self)}".strip()
        lines = [before + marked(self.answer or "(no answer)", note) + after]
        others = self.candidates[1:] if self.answer else self.candidates
        lines += [escape(f"{other.answer} ({other.score:.0%})") for other in others]
        return paragraph("\n".join([*lines, *map(escape, self.warnings)]))


def place_of(found: Answer | Candidate) -> str:
    """Such as "manual.pdf, page 3"."""
    within = f", page {found.page}" if found.page else f", line {found.line}" if found.line else ""
    return (found.document or "") + within


@dataclass(frozen=True)
class Refusal:
    """Stands in the place of a question that could not be put to the model."""

    id: str | int | None
    error: str
