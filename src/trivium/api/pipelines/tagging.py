"""`token-classification`. It labels the pieces of the raw text, where Trivium labels words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from trivium.api.pipelines.calls import Keywords, Pipeline, in_the_same_form
from trivium.files.memory import rows_of
from trivium.runtime.engine import Job
from trivium.runtime.predictor import require_text
from trivium.tag.words import OVERLAP_TOKENS, piece_windows
from trivium.text.tokenizer import Pieces

_POOLING: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "first": lambda chances: chances[0],
    "max": lambda chances: chances[chances.max(1).argmax()],
    "average": lambda chances: chances.mean(0),
}


class TagKeywords(Keywords):
    aggregation_strategy: Literal["none", "simple", "first", "average", "max"] = "none"
    grouped_entities: bool = False
    ignore_labels: list[str] = ["O"]  # noqa: RUF012  # Pydantic copies it
    stride: int = Field(OVERLAP_TOKENS, ge=0)


class _Item(NamedTuple):
    word: str
    start: int
    end: int
    chances: np.ndarray


class TagPipeline(Pipeline):
    keywords = TagKeywords

    def __call__(self, inputs: Any, **keywords: Any) -> Any:
        settled = self._settle(keywords)
        if isinstance(inputs, str):
            return next(self._tag([inputs], settled))
        return in_the_same_form(inputs, self._tag(rows_of(inputs), settled))

    def _tag(self, texts: Iterable[Any], keywords: TagKeywords) -> Iterator[list[dict[str, Any]]]:
        engine, tokenizer = self.predictor.engine, self.predictor.tokenizer

        def job(text: Any) -> Job[tuple[str, Pieces]]:
            require_text("`inputs`", text)
            pieces = tokenizer.encode_with_offsets(text)
            every, limit = np.arange(len(pieces.ids)), engine.network.max_tokens
            return (text, pieces), piece_windows(
                tokenizer, pieces.ids, every, limit, keywords.stride
            )

        strategy = keywords.aggregation_strategy
        strategy = "simple" if keywords.grouped_entities and strategy == "none" else strategy
        for (text, pieces), logits in engine.logits(map(job, texts)):
            found = self._entities(text, pieces, np.concatenate(logits), strategy) if logits else []
            ignored = keywords.ignore_labels
            yield [
                one for one in found if one.get("entity", one.get("entity_group")) not in ignored
            ]

    def _entities(
        self, text: str, pieces: Pieces, logits: np.ndarray, strategy: str
    ) -> list[dict[str, Any]]:
        tokenizer, names = self.predictor.tokenizer, self.predictor.labels.names
        chances = np.exp(logits - logits.max(1, keepdims=True))
        chances /= chances.sum(1, keepdims=True)
        has_prefix = bool(getattr(tokenizer.backend.model, "continuing_subword_prefix", None))
        items, opens_word = [], []
        for number, (start, end), own in zip(
            pieces.ids.tolist(), pieces.offsets.tolist(), chances, strict=True
        ):
            is_unknown = number == tokenizer.unknown_id
            word = text[start:end] if is_unknown else tokenizer.backend.id_to_token(number)
            is_spaced = not start or " " in text[start - 1 : start + 1]
            opens_word.append(is_unknown or (len(word) == end - start if has_prefix else is_spaced))
            items.append(_Item(word, start, end, own))
        if strategy == "none":
            first = len(tokenizer.single.specials[0])
            return [
                {"entity": names[x.chances.argmax()], "score": float(x.chances.max()), "index": i}
                | {"word": x.word, "start": x.start, "end": x.end}
                for i, x in enumerate(items, first)
            ]
        if pool := _POOLING.get(strategy):
            words = _runs(items, opens_word)
            items = [self._joined(run, pool(np.stack([x.chances for x in run]))) for run in words]

        tags = [names[item.chances.argmax()] for item in items]
        labels = [tag[2:] if tag[:2] in ("B-", "I-") else tag for tag in tags]
        opens = [tag[:2] == "B-" or labels[i] != labels[i - 1] for i, tag in enumerate(tags)]
        return [
            {"entity_group": names[run[0].chances.argmax()].split("-", 1)[-1]}
            | {"score": fmean(float(item.chances.max()) for item in run)}
            | dict(zip(("word", "start", "end"), self._joined(run, chances), strict=False))
            for run in _runs(items, opens)
        ]

    def _joined(self, run: Sequence[_Item], chances: np.ndarray) -> _Item:
        decoder, words = self.predictor.tokenizer.backend.decoder, [item.word for item in run]
        return _Item(
            decoder.decode(words) if decoder else " ".join(words),
            run[0].start,
            run[-1].end,
            chances,
        )


def _runs(items: list[_Item], opens: list[bool]) -> Iterator[list[_Item]]:
    edges = [i for i, is_first in enumerate(opens) if is_first and i]
    return (items[a:b] for a, b in pairwise([0, *edges, len(items)]))
