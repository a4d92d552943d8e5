"""A model's labels: what kind they are, and how logits become tags."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from trivium.tag.entities import Chunk, Scheme, are_entity_tags, chunks

Field = Literal["upos", "xpos", "feats", "ner"]
"""Where tags belong in CoNLL-U."""

UPOS = frozenset(
    [
        "ADJ",
        "ADP",
        "ADV",
        "AUX",
        "CCONJ",
        "DET",
        "INTJ",
        "NOUN",
        "NUM",
        "PART",
        "PRON",
        "PROPN",
        "PUNCT",
        "SCONJ",
        "SYM",
        "VERB",
        "X",
    ]
)


class Labels:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self.scheme = Scheme.of(names) if are_entity_tags(names) else None

    @property
    def field(self) -> Field:
        if self.scheme:
            return "ner"
        if 2 * len(UPOS.intersection(self.names)) > len(self.names):
            return "upos"
        return "feats" if any("=" in name.strip("=") for name in self.names) else "xpos"

    def decode(self, logits: np.ndarray) -> tuple[list[str], list[float], list[Chunk]]:
        """Each word's tag and the probability of its choice, and the entities that they form."""
        weights = np.exp(logits - logits.max(1, keepdims=True))
        tags = [self.names[i] for i in logits.argmax(1).tolist()]
        scores = (1 / weights.sum(1)).tolist()
        if not self.scheme:
            return tags, scores, []
        entities = chunks(tags)
        return self.scheme.spell(entities, len(tags)), scores, entities
