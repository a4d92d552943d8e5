from dataclasses import dataclass
from html import escape

from trivium.text.markup import marked, paragraph


@dataclass(frozen=True)
class Candidate:
    """A span of a document, so that `context[start:end] == answer`."""

    answer: str
    start: int
    end: int
    score: float
    document: str | None = None


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The best span. For "no answer", `answer` is empty and the offsets are None."""

    id: str | int | None = None
    answer: str
    start: int | None
    end: int | None
    score: float
    document: str | None = None
    candidates: tuple[Candidate, ...] = ()
    """The best distinct spans, best first, even when "no answer" beats them."""
    warnings: tuple[str, ...] = ()

    def _repr_html_(self) -> str:
        lines = [marked(self.answer or "(no answer)", f"{self.score:.0%}")]
        others = self.candidates[1:] if self.answer else self.candidates
        lines += [escape(f"{other.answer} ({other.score:.0%})") for other in others]
        return paragraph("\n".join([*lines, *map(escape, self.warnings)]))


@dataclass(frozen=True)
class Refusal:
    """Stands in the place of a question that could not be put to the model."""

    id: str | int | None
    error: str
