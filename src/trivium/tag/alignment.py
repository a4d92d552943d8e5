"""Scoring tags on raw text, where the words themselves may be wrong (Zeman et al. 2018, 3.1)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trivium.errors import InputError
from trivium.tag.results import Sentence
from trivium.tag.splitting.treebank import Token, Written
from trivium.text.words import Span, visible_length


@dataclass(frozen=True)
class RawScores:
    count: int
    accuracy: float
    """F1 of the words that were both found and tagged right: the shared task's UPOS figure."""
    words_f1: float
    sentences_f1: float
    aligned_accuracy: float
    """Among the words that were found."""


class Tagged(NamedTuple):
    tokens: Sequence[Token]
    tags: Sequence[str]


class _Token(NamedTuple):
    span: Span
    """Counted in visible characters, so that spacing does not matter."""
    words: list[tuple[str, str]]


def from_treebank(written: Iterable[Written], tags: Iterable[Sequence[str]]) -> list[Tagged]:
    return [Tagged(sentence.tokens, own) for sentence, own in zip(written, tags, strict=True)]


def from_results(sentences: Iterable[Sentence]) -> list[Tagged]:
    return [
        Tagged(
            [
                Token(text, tuple(w.form or w.text for w in words), True)
                for text, words in s.tokens()
            ],
            [word.tag for word in s.words],
        )
        for s in sentences
    ]


def score_raw(gold: Sequence[Tagged], found: Sequence[Tagged]) -> RawScores:
    (ours, our_sentences), (theirs, their_sentences) = _placed(gold), _placed(found)
    if not theirs or ours[-1].span[1] != theirs[-1].span[1]:
        raise InputError("the predictions do not spell the same text as the gold file")
    pairs = list(_aligned_tags(ours, theirs))
    n_gold, n_found = (sum(len(token.words) for token in side) for side in (ours, theirs))
    n_right = sum(a == b for a, b in pairs)
    n_sentences = len(set(our_sentences) & set(their_sentences))
    return RawScores(
        count=n_gold,
        accuracy=200 * n_right / (n_gold + n_found),
        words_f1=200 * len(pairs) / (n_gold + n_found),
        sentences_f1=200 * n_sentences / (len(our_sentences) + len(their_sentences)),
        aligned_accuracy=100 * n_right / max(len(pairs), 1),
    )


def _placed(sentences: Sequence[Tagged]) -> tuple[list[_Token], list[Span]]:
    tokens, spans, position = [], [], 0
    for sentence in sentences:
        tags, first = iter(sentence.tags), position
        for token in sentence.tokens:
            start, position = position, position + visible_length(token.form)
            tokens.append(_Token((start, position), [(w.lower(), next(tags)) for w in token.words]))
        spans.append((first, position))
    return tokens, spans


def _aligned_tags(gold: list[_Token], found: list[_Token]) -> Iterator[tuple[str, str]]:
    """Plain tokens match by their spans; around a multiword token, words match by their forms."""
    i = j = 0
    while i < len(gold) and j < len(found):
        ours, theirs = gold[i], found[j]
        if len(ours.words) == len(theirs.words) == 1:
            if ours.span == theirs.span:
                yield ours.words[0][1], theirs.words[0][1]
            i += ours.span == theirs.span or ours.span[0] <= theirs.span[0]
            j += ours.span == theirs.span or ours.span[0] > theirs.span[0]
            continue
        start, end = (ours if len(ours.words) > 1 else theirs).span
        i += len(ours.words) == 1 and ours.span[0] < start
        j += len(theirs.words) == 1 and theirs.span[0] < start
        first_i, first_j = i, j
        while _is_within(gold, i, end) or _is_within(found, j, end):
            if i < len(gold) and (j == len(found) or gold[i].span[0] <= found[j].span[0]):
                token, i = gold[i], i + 1
            else:
                token, j = found[j], j + 1
            end = max(end, token.span[1]) if len(token.words) > 1 else end
        sides = gold[first_i:i], found[first_j:j]
        yield from _common(*([word for token in side for word in token.words] for side in sides))


def _is_within(tokens: list[_Token], i: int, end: int) -> bool:
    if i == len(tokens):
        return False
    return tokens[i].span[0] < end if len(tokens[i].words) > 1 else tokens[i].span[1] <= end


def _common(gold: list[tuple[str, str]], found: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """The tags of the longest common subsequence of the forms."""
    best: list[list[tuple[str, str]]] = [[] for _ in range(len(found) + 1)]
    for form, tag in gold:
        above, best = best, [[]]
        for j, (other_form, other_tag) in enumerate(found):
            matched = [*above[j], (tag, other_tag)] if form == other_form else []
            best.append(max(above[j + 1], best[j], matched, key=len))
    return best[-1]
