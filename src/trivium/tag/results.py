from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape

from trivium.text.markup import marked, paragraph


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    start: int
    end: int
    tag: str
    score: float
    form: str | None = field(default=None, metadata={"rare": True})
    """The word that was tagged, if it is not `text`: `de` and `le` both have the text `du`."""


@dataclass(frozen=True, slots=True)
class Entity:
    text: str
    start: int
    end: int
    label: str
    score: float
    """The mean of its words' scores."""


@dataclass(frozen=True, slots=True)
class Sentence:
    """Offsets are into the text that was tagged; for ready words, into `" ".join(words)`."""

    words: tuple[Word, ...]
    entities: tuple[Entity, ...]
    multiword_tokens: tuple[tuple[int, int], ...] = field(default=(), metadata={"rare": True})
    """Ranges of words, end excluded, that are written as one token."""

    def tokens(self) -> Iterator[tuple[str, tuple[Word, ...]]]:
        """Each token as it is written, with its words."""
        stops, first = dict(self.multiword_tokens), 0
        while first < len(self.words):
            words = self.words[first : stops.get(first, first + 1)]
            yield "".join({word.start: word.text for word in words}.values()), words
            first += len(words)

    def stretches(self) -> list[tuple[str, str | None]]:
        """The sentence for display: pieces of text, each with its label if it has one."""
        entities = {entity.start: entity for entity in self.entities}
        stretches: list[tuple[str, str | None]] = []
        position = self.words[0].start if self.words else 0
        for word in self.words:
            if word.start < position and (self.entities or not word.form):
                continue
            if word.start > position:
                stretches.append((" ", None))
            if entity := entities.get(word.start):
                stretches.append((" ".join(entity.text.split()), entity.label))
            else:
                stretches.append((word.form or word.text, None if word.tag == "O" else word.tag))
            position = (entity or word).end
        return stretches

    def _repr_html_(self) -> str:
        parts = (marked(text, label) if label else escape(text) for text, label in self.stretches())
        return paragraph("".join(parts))
