"""A model's labels: what kind they are, and how logits become tags."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, cast

import numpy as np

from trivium.tag.entities import Chunk, Scheme, are_entity_tags, chunks, parse
from trivium.text.packing import Indices

Field = Literal["upos", "xpos", "feats", "ner"]
"""Where tags belong in CoNLL-U."""

UPOS = frozenset([
    "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM",
    "PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X",
])  # fmt: skip


class Labels:
    def __init__(
        self, names: Sequence[str], field: str | None = None, *, is_own: bool = False
    ) -> None:
        """`is_own` says that Trivium trained the model, and so on legal sequences only."""
        self.names = tuple(names)
        self.scheme = Scheme.of(names) if are_entity_tags(names) else None
        self.field = cast(Field, field or self._likely_field())
        self._is_constrained = is_own and self.scheme is not None and bool(self.scheme.first)

    def decode(self, logits: np.ndarray) -> tuple[list[str], list[float], list[Chunk]]:
        """Each word's tag and the probability of its choice, and the entities that they form."""
        choices = logits.argmax(1)
        if self._is_constrained and self._barriers[[0, *choices + 1], [*choices + 1, 0]].any():
            choices = self._best_legal_path(logits)
        chosen = logits[np.arange(len(logits)), choices]
        scores = (1 / np.exp((logits - chosen[:, None]).clip(max=80)).sum(1)).tolist()
        tags = [self.names[i] for i in choices.tolist()]
        if not self.scheme:
            return tags, scores, []
        entities = chunks(tags)
        return self.scheme.spell(entities, len(tags)), scores, entities

    def _likely_field(self) -> Field:
        if self.scheme:
            return "ner"
        if 2 * len(UPOS.intersection(self.names)) > len(self.names):
            return "upos"
        return "feats" if any("=" in name.strip("=") for name in self.names) else "xpos"

    @cached_property
    def _barriers(self) -> np.ndarray:
        """(from, to) -inf where one tag cannot follow another. Index 0 is the sentence's edge."""
        parsed = [parse(name) for name in ("O", *self.names)]
        must_close = any(prefix == "E" for prefix, _ in parsed)
        barriers = np.zeros((len(parsed), len(parsed)), np.float32)
        for i, (before, open_label) in enumerate(parsed):
            for j, (after, label) in enumerate(parsed):
                if after in "IE":
                    is_legal = before in "BI" and label == open_label
                else:
                    is_legal = not (must_close and before in "BI")
                barriers[i, j] = 0 if is_legal else -np.inf
        return barriers

    def _best_legal_path(self, logits: np.ndarray) -> Indices:
        """Viterbi's algorithm."""
        totals, pointers = logits[0] + self._barriers[0, 1:], []
        for row in logits[1:]:
            options = totals[:, None] + self._barriers[1:, 1:]
            pointers.append(options.argmax(0))
            totals = options.max(0) + row
        path = [(totals + self._barriers[1:, 0]).argmax()]
        for back in reversed(pointers):
            path.append(back[path[-1]])
        return np.array(path[::-1])
