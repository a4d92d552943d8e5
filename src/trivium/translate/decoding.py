"""The translator's lower stage: sequences of source ids in, hypotheses out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from trivium.networks.interface import Decoder
from trivium.ops import Ops
from trivium.runtime.engine import Engine, Job
from trivium.runtime.loading import Trial
from trivium.runtime.samples import Sample
from trivium.text.packing import Batch, Indices, Tokens
from trivium.text.sentences import split_sentences
from trivium.translate.routes import Route
from trivium.translate.search import Hypothesis, SearchSettings, search

T = TypeVar("T")

LOGIT_TOLERANCE = 0.16
_BATCH_TOKENS = 4096
_TRIAL_STEPS = 24
_TRIAL_CANDIDATES = 4


def decode(
    engine: Engine, settings: SearchSettings, jobs: Iterable[Job[T]]
) -> Iterator[tuple[T, list[Hypothesis]]]:
    batch_tokens = int(_BATCH_TOKENS / settings.beam**0.7)
    return engine.map(_Search(engine, settings), jobs, batch_tokens=batch_tokens)


@dataclass(frozen=True)
class _Search:
    engine: Engine
    settings: SearchSettings

    def __call__(self, sources: list[Tokens]) -> Iterator[tuple[int, Hypothesis]]:
        network, settings = self.engine.network, self.settings
        batch, n_forced = Batch.pack(sources), len(settings.start_ids)
        room = network.max_tokens - n_forced
        limits = np.minimum(3 * batch.packing.lengths + 10, min(settings.max_tokens or room, room))
        decoding = network.start(self.engine.ops, batch, int(limits.max()) + n_forced)
        return search(decoding, limits, settings)


def decoder_trial(route: Route) -> Trial:
    """Every precision is led along the words that fp32 chose, and its top scores are compared."""
    paths: dict[tuple[Sample, ...], list[Indices]] = {}

    def logits(network: Decoder, ops: Ops, samples: Sequence[Sample]) -> np.ndarray:
        texts = [s.text[a:b] for s in samples for a, b in split_sentences(s.text)]
        room = network.max_tokens - len(route.before) - len(route.after)
        batch = Batch.pack([route.tokens(route.vocabulary.encode(text)[:room]) for text in texts])
        n_steps = min(_TRIAL_STEPS, network.max_tokens)
        decoding, scores = network.start(ops, batch, n_steps), []
        forced = [np.full(len(texts), token) for token in route.search.start_ids]
        path = paths.setdefault(tuple(samples), forced)
        for step in range(n_steps):
            tokens = path[step]
            if step >= len(route.search.start_ids):
                going = np.flatnonzero(~np.isin(tokens, route.search.end_ids))
                if not len(going):
                    break
                decoding.select(going)
                tokens = tokens[going]
            log_probs, ids = decoding.step(tokens, _TRIAL_CANDIDATES)
            scores.append(log_probs)
            if step + 1 == len(path):
                path.append(ids[:, 0])
        return np.concatenate(scores)

    variant = route.before, route.search.start_ids
    return Trial(logits, route.vocabulary, LOGIT_TOLERANCE, variant)
