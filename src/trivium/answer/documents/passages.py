"""Cutting a document into passages, and a passage into search terms."""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

import regex

from trivium.text.sentences import split_sentences
from trivium.text.words import Span

PASSAGE_BYTES = 700
"""In UTF-8, which evens out the scripts: about 150 tokens of English, or 230 Chinese characters."""
_STEM_LENGTH = 6
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_TERM = regex.compile(
    rf"([{_UNSPACED}]+)|[[\p{{L}}\p{{N}}\p{{M}}\u00ad]--[{_UNSPACED}]]+", regex.V1
)
_ACCENTS = regex.compile(r"[\u0300-\u036f\u00ad]")
_LAST_SPACE = regex.compile(r"(?r)\s")


def cut_passages(text: str) -> list[Span]:
    """Runs of whole sentences. Each shares its last one with the next, if that is short."""
    passages: list[Span] = []
    run: list[tuple[int, int, int]] = []
    for start, end in _short_sentences(text):
        size = len(text[start:end].encode("utf-8", "replace"))
        if run and sum(own for _, _, own in run) + size > PASSAGE_BYTES:
            passages.append((run[0][0], run[-1][1]))
            run = run[-1:] if len(run) > 1 and 3 * run[-1][2] < PASSAGE_BYTES else []
        run.append((start, end, size))
    return [*passages, (run[0][0], run[-1][1])] if run else passages


def _short_sentences(text: str) -> Iterator[Span]:
    for start, end in split_sentences(text):
        while end - start > PASSAGE_BYTES:
            space = _LAST_SPACE.search(text, start + PASSAGE_BYTES // 4, start + PASSAGE_BYTES // 2)
            cut = space.end() if space else start + PASSAGE_BYTES // 4
            yield start, cut
            start = cut
        yield start, end


def search_terms(text: str) -> list[str]:
    """Stems of words; in scripts without spaces, characters and pairs of them."""
    terms: list[str] = []
    for match in _TERM.finditer(unicodedata.normalize("NFKC", text)):
        if run := match[1]:
            terms += [*run, *(run[i : i + 2] for i in range(len(run) - 1))]
        elif stem := _stem(match[0]):
            terms.append(stem)
    return terms


@lru_cache(maxsize=1 << 17)
def _stem(word: str) -> str:
    """English endings go, and a cut to a few letters does for the endings of other languages."""
    word = _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold()))
    if word in _stop_words():
        return ""
    if not word.isalpha():
        return word
    return regex.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", word)[:_STEM_LENGTH]


@cache
def _stop_words() -> frozenset[str]:
    from bm25s.stopwords import STOPWORDS_EN_PLUS

    return frozenset(STOPWORDS_EN_PLUS)
