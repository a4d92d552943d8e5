"""Beam search over any `Decoding`. Greedy search is a beam of one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trivium.networks.interface import Decoding
from trivium.text.packing import Indices


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    beam: int
    start_ids: tuple[int, ...]
    """What the decoder reads before its first choice."""
    end_ids: tuple[int, ...]
    banned: tuple[tuple[int, ...], ...] = ()
    """Runs of ids that may not appear."""
    length_penalty: float = 1.0
    """A finished hypothesis scores its log-probability over its length to this power."""
    early_stopping: bool = False
    """Stop at `beam` finished hypotheses, even if an open one looks better."""
    max_tokens: int | None = None
    """A limit on the output, besides the one that follows from the source's length."""


class Hypothesis(NamedTuple):
    ended: bool
    """False if it was cut at the length limit. Any that ended is preferred."""
    score: float
    ids: list[int]


def search(
    decoding: Decoding, limits: Indices, settings: SearchSettings
) -> Iterator[tuple[int, Hypothesis]]:
    """Each source's index and best hypothesis, of at most `limits` tokens, once it is known."""
    beam, n_sources = settings.beam, len(limits)
    for token in settings.start_ids[:-1]:
        decoding.step(np.full(n_sources, token), 1)
    finished: list[list[Hypothesis]] = [[] for _ in limits]
    sources = np.arange(n_sources)  # those still open; each owns as many rows as `scores` is wide
    scores = np.zeros((n_sources, 1), np.float32)
    history = np.full((n_sources, 1), settings.start_ids[-1])

    while True:
        length = history.shape[1]
        totals, tokens, parents = _extend(decoding, history, scores, settings)
        ended = (tokens[..., None] == settings.end_ids).any(-1)
        cut = limits[sources] <= length
        divisor = length**settings.length_penalty

        closing = (ended | cut[:, None])[:, :beam] & np.isfinite(totals[:, :beam])
        for i, rank in np.argwhere(closing).tolist():
            last = [] if ended[i, rank] else [int(tokens[i, rank])]
            ids = history[parents[i, rank], 1:].tolist() + last
            finished[sources[i]].append(Hypothesis(not last, float(totals[i, rank] / divisor), ids))

        totals = np.where(ended, -np.inf, totals)
        kept = np.arange(len(sources))[:, None], np.argsort(-totals, kind="stable")[:, :beam]
        scores, tokens, parents = totals[kept], tokens[kept], parents[kept]
        hopes = (scores[:, 0] / divisor).tolist()
        is_open = ~cut & [
            _may_improve(finished[source], hope, settings)
            for source, hope in zip(sources.tolist(), hopes, strict=True)
        ]
        for source in sources[~is_open].tolist():
            yield source, max(finished[source], default=Hypothesis(False, -np.inf, []))
        if not is_open.any():
            return
        sources, scores, rows = sources[is_open], scores[is_open], parents[is_open].ravel()
        if not np.array_equal(rows, np.arange(len(history))):
            decoding.select(rows)
        history = np.column_stack([history[rows], tokens[is_open].ravel()])


def _extend(
    decoding: Decoding, history: Indices, scores: np.ndarray, settings: SearchSettings
) -> tuple[np.ndarray, Indices, Indices]:
    """(sources, candidates), best first: total log-probability, new token, and row extended."""
    k = settings.beam + len(settings.end_ids) + len(settings.banned)
    log_probs, tokens = decoding.step(history[:, -1].copy(), k)
    for *before, last in settings.banned:
        if len(before) < history.shape[1]:
            follows = (history[:, history.shape[1] - len(before) :] == before).all(1)
            log_probs[(tokens == last) & follows[:, None]] = -np.inf
    n_sources, width = scores.shape
    totals = (log_probs + scores.reshape(-1, 1)).reshape(n_sources, -1)
    source, order = np.arange(n_sources)[:, None], np.argsort(-totals, kind="stable")
    parents = source * width + order // tokens.shape[1]
    return totals[source, order], tokens.reshape(n_sources, -1)[source, order], parents


def _may_improve(found: list[Hypothesis], hope: float, settings: SearchSettings) -> bool:
    if len(found) < settings.beam:
        return hope > -np.inf
    return not settings.early_stopping and hope > sorted(found)[-settings.beam].score
