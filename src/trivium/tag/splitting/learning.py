"""Learning a splitter from a treebank, with averaged perceptrons (Collins 2002)."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, takewhile

import numba
import numpy as np

from trivium.tag.raw_text import paragraph_ends
from trivium.tag.splitting.features import (
    N_BUCKETS,
    Characters,
    folded,
    sentence_features,
    word_features,
)
from trivium.tag.splitting.splitter import Boundary, Splitter
from trivium.tag.splitting.treebank import Token, Written, raw_text

_MAX_TOKENS = 300_000
"""More would cost time and memory, and teach little."""
_EPOCHS = 6
_MARGIN = 8.0


def learn_splitter(sentences: Sequence[Written]) -> Splitter | None:
    """None if the file does not record its spacing, and so cannot teach how to split."""
    if all(token.space_after for sentence in sentences for token in sentence.tokens):
        return None
    sizes = takewhile(_MAX_TOKENS.__gt__, accumulate(len(s.tokens) for s in sentences))
    sample = sentences[: len(list(sizes)) + 1]
    text = raw_text(sample)
    chars = Characters.of(text, 0, len(text), paragraph_ends(text, lines=False))
    boundaries, ends_sentence = _targets(sample, chars)
    token_ends = (boundaries >= Boundary.TOKEN) | chars.closing
    is_open = ~chars.closing[token_ends]
    sentence_examples = sentence_features(chars, token_ends), ends_sentence[token_ends]

    expansions: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for token in (token for sentence in sentences for token in sentence.tokens if _is_fused(token)):
        expansions[folded(token.form)][tuple(map(str.lower, token.words))] += 1
    return Splitter(
        _perceptron(word_features(chars), boundaries, len(Boundary)),
        _perceptron(sentence_examples[0][is_open], sentence_examples[1][is_open], 2),
        fused={form: list(seen.most_common(1)[0][0]) for form, seen in expansions.items()},
        has_spaced_words=bool((chars.spaced & (boundaries == Boundary.NONE)).any()),
    )


def _is_fused(token: Token) -> bool:
    return len(token.words) > 1 and "".join(token.words) != token.form


def _targets(sentences: Sequence[Written], chars: Characters) -> tuple[np.ndarray, np.ndarray]:
    """For each character: the boundary after it, and whether a sentence ends there."""
    marks, position = [], 0
    for sentence in sentences:
        position += 2 * sentence.opens_paragraph
        for token in sentence.tokens:
            if not (is_fused := _is_fused(token)):
                inner_ends = accumulate(map(len, token.words[:-1]))
                marks += [(position + end, Boundary.WORD, False) for end in inner_ends]
            position += len(token.form)
            kind = Boundary.FUSED if is_fused else Boundary.TOKEN
            marks.append((position, kind, token is sentence.tokens[-1]))
            position += token.space_after
    offsets, kinds, is_last = np.array(marks).T
    places: np.ndarray = np.searchsorted(chars.spans[:, 0], np.asarray(offsets)) - 1
    boundaries, ends_sentence = np.zeros((2, len(chars.spans)), np.int64)
    boundaries[places] = kinds
    ends_sentence[places[is_last == 1]] = 1
    return boundaries, ends_sentence


def _perceptron(features: np.ndarray, targets: np.ndarray, n_classes: int) -> np.ndarray:
    weights, timed = np.zeros((2, N_BUCKETS, n_classes), np.float32)
    random = np.random.default_rng(0)
    for epoch in range(_EPOCHS):
        _epoch(features, targets, random.permutation(len(targets)), epoch, weights, timed)
    return weights - timed


@numba.njit
def _epoch(
    features: np.ndarray, targets: np.ndarray, order: np.ndarray, epoch: int,
    weights: np.ndarray, timed: np.ndarray,
) -> None:  # fmt: skip
    """`timed` gets each update times the share of training before it, for the average."""
    scores = np.zeros(weights.shape[1], np.float32)
    for i, example in enumerate(order):
        right, rival = targets[example], 0
        for kind in range(len(scores)):
            scores[kind] = -_MARGIN if kind == right else 0
        for bucket in features[example]:
            for kind in range(len(scores)):
                scores[kind] += weights[bucket, kind]
        for kind in range(len(scores)):
            rival = kind if scores[kind] > scores[rival] else rival
        if rival != right:
            before = (epoch + i / len(order)) / _EPOCHS
            for bucket in features[example]:
                weights[bucket, right] += 1
                weights[bucket, rival] -= 1
                timed[bucket, right] += before
                timed[bucket, rival] -= before
