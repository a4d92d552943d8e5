"""BLEU and chrF, through sacreBLEU."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex
from sacrebleu.metrics import BLEU, CHRF

_HAN = regex.compile(r"\p{Han}")
_OTHER_UNSPACED = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")


@dataclass(frozen=True)
class TranslationScores:
    count: int
    bleu: float
    chrf: float
    signature: str
    chrf_signature: str


def score_translations(
    references: Sequence[str], outputs: Sequence[str], *, lowercase: bool = False
) -> TranslationScores:
    if len(references) != len(outputs):  # sacreBLEU would score them regardless
        raise ValueError(f"{len(references)} references for {len(outputs)} outputs")
    bleu, chrf = _bleu(references, lowercase), CHRF(lowercase=lowercase)
    scores = [
        metric._aggregate_and_compute(_statistics(metric, references, outputs)).score
        for metric in (bleu, chrf)
    ]
    signatures = str(bleu.get_signature()), str(chrf.get_signature())
    return TranslationScores(len(references), scores[0], scores[1], *signatures)


def bleu_statistics(
    references: Sequence[str], outputs: Sequence[str], *, lowercase: bool = False
) -> np.ndarray:
    """(lines, 10) The sum of any rows gives their BLEU, through `bleu_of`."""
    return np.array(_statistics(_bleu(references, lowercase), references, outputs))


def bleu_of(sums: np.ndarray) -> float:
    n_written, n_wanted, *grams = map(int, sums)
    return BLEU.compute_bleu(grams[:4], grams[4:], n_written, n_wanted, smooth_method="exp").score


def _statistics(
    metric: BLEU | CHRF, references: Sequence[str], outputs: Sequence[str]
) -> list[list[int]]:
    """Line by line, since `corpus_score` would hold the n-grams of every reference at once."""
    lines = zip(outputs, references, strict=True)
    return [metric._extract_corpus_statistics([output], [[wanted]])[0] for output, wanted in lines]


def _bleu(references: Sequence[str], lowercase: bool) -> BLEU:
    return BLEU(lowercase=lowercase, tokenize=_tokenizer_for(references), force=True)


def _tokenizer_for(references: Sequence[str]) -> str:
    """By the references' script: the default finds no words in text without spaces."""
    text = "".join(references[:: 1 + len(references) // 500])
    if 10 * len(_OTHER_UNSPACED.findall(text)) > len(text):
        return "char"
    return "zh" if 5 * len(_HAN.findall(text)) > len(text) else "13a"
