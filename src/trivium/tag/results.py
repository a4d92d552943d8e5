from dataclasses import dataclass
from html import escape

from trivium.text.markup import marked, paragraph


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    start: int
    end: int
    tag: str
    score: float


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

    def stretches(self) -> list[tuple[str, str | None]]:
        """The sentence for display: pieces of text, each with its label if it has one."""
        entities = {entity.start: entity for entity in self.entities}
        stretches: list[tuple[str, str | None]] = []
        position = self.words[0].start if self.words else 0
        for word in self.words:
            if word.start < position:
                continue
            if word.start > position:
                stretches.append((" ", None))
            if entity := entities.get(word.start):
                stretches.append((" ".join(entity.text.split()), entity.label))
            else:
                stretches.append((word.text, None if word.tag == "O" else word.tag))
            position = (entity or word).end
        return stretches

    def _repr_html_(self) -> str:
        parts = (marked(text, label) if label else escape(text) for text, label in self.stretches())
        return paragraph("".join(parts))
