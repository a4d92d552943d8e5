"""Checking parallel text before it is trained on, with no model and in any pair of languages."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.scoring.findings import Findings
from trivium.text.words import plain
from trivium.translate.data import Pair, ParallelText

_PAIRS_AT_ONCE = 20_000
_N_BUCKETS = 1 << 18
_SWAP_EVIDENCE = 12.0
_WINDOW, _MAX_SHIFT = 16, 3
_LENGTH_SLACK = 10
_MAX_RATIO = 3.0


def check_pairs(text: ParallelText, dev: TextFile | None, limit: int | None = None) -> Findings:
    found, lengths = Findings(), (array("I"), array("I"))
    keys: list[tuple[str, int]] = []
    with found.reading():
        usable = _usable(islice(text, limit), found)
        while some := list(islice(usable, _PAIRS_AT_ONCE)):
            for side, own in zip(lengths, list(zip(*some, strict=True))[1:], strict=True):
                side.extend(len(sentence.split()) for sentence in own)
            keys += ((pair.place, _key(pair)) for pair in some)
            for i, kind, detail in sorted([*_swapped(some), *_misaligned(some)]):
                found.report(some[i].place, kind, detail)
        if not found.examples:
            raise InputError(f"{text.data} holds no usable pair")
    for name, side in zip(("source words", "target words"), lengths, strict=True):
        found.measure(name, side)
    held = ParallelText(dev, text.source, text.target) if dev else ()
    found.find_repeats(keys, {*map(_key, held)}, "pair")
    return found


def _key(pair: Pair) -> int:
    return hash((plain(pair.source), plain(pair.target)))


def _usable(pairs: Iterator[Pair], found: Findings) -> Iterator[Pair]:
    for pair in pairs:
        if missing := [s for s in ("source", "target") if not getattr(pair, s).strip()]:
            found.report(
                pair.place, "empty side", f"no {' and no '.join(missing)}, so it is skipped"
            )
            continue
        if pair.source == pair.target and len(pair.source.split()) > 3:
            found.report(pair.place, "untranslated", "the two sides are the same")
        found.accept({"source": pair.source, "target": pair.target})
        yield pair


def _swapped(pairs: Sequence[Pair]) -> Iterator[tuple[int, str, str]]:
    """Naive Bayes on trigrams of bytes, learnt from the other pairs, tells the two sides apart."""
    sides = [_trigrams([pair[side] for pair in pairs]) for side in (1, 2)]
    counts = [np.bincount(grams, minlength=_N_BUCKETS) for grams, _ in sides]
    balance = np.log(max(counts[1].sum(), 1) / max(counts[0].sum(), 1))
    leanings = []
    for own, (grams, owners) in enumerate(sides):
        here, there = counts[own][grams] - 1, counts[1 - own][grams]
        odds = np.log((there + 0.5) / (here + 0.5)) + (balance if own else -balance)
        leanings.append(np.bincount(owners, odds * (here + there > 0), len(pairs)))
    needed = _SWAP_EVIDENCE * (1 + 8 / len(pairs))  # a few pairs teach little
    is_swapped = (np.minimum(*leanings) > needed / 4) & (sum(leanings) > needed)
    for i in np.flatnonzero(is_swapped).tolist():
        yield i, "swapped sides", "each looks like the other's language"


def _trigrams(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each text's distinct hashed trigrams, and the text that each is from."""
    encoded = [f" {text[:300].lower()} ".encode("utf-8", "replace") for text in texts]
    data = np.frombuffer(b"".join(encoded), np.uint8).astype(np.int64)
    owners = np.repeat(np.arange(len(texts)), list(map(len, encoded)))
    grams = (data[:-2] * 66_049 + data[1:-1] * 257 + data[2:]) % _N_BUCKETS
    keys = np.sort((owners[2:] * _N_BUCKETS + grams)[owners[:-2] == owners[2:]])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return keys % _N_BUCKETS, keys // _N_BUCKETS


def _misaligned(pairs: Sequence[Pair]) -> Iterator[tuple[int, str, str]]:
    """Long sentences have long translations (Gale and Church 1993)."""
    sources, targets = (np.log([len(p[side]) + _LENGTH_SLACK for p in pairs]) for side in (1, 2))
    targets = targets - np.median(targets - sources)
    shifted = np.zeros(len(pairs), bool)
    if len(pairs) >= _WINDOW:
        shifts = sorted(range(-_MAX_SHIFT, _MAX_SHIFT + 1), key=abs)
        gaps = np.array([np.abs(sources - np.roll(targets, -shift)) for shift in shifts])
        costs = np.lib.stride_tricks.sliding_window_view(gaps, _WINDOW, axis=1).mean(-1)
        is_off = (costs[0] > 2.5 * costs.min(0)) & (costs[0] > 0.15)
        for first in np.flatnonzero(is_off).tolist():
            if not shifted[max(first - 4 * _WINDOW, 0) : first + 1].any():
                best = int(costs[:, first].argmin())
                gains = (gaps[0] - gaps[best])[max(first - _WINDOW, 0) : first + _WINDOW]
                start = max(first - _WINDOW, 0) + int(np.argmin(np.cumsum([0, *gains[:-1]])))
                way = "later" if shifts[best] > 0 else "earlier"
                detail = f"from about here, the translations seem to come {abs(shifts[best])} {way}"
                yield start, "misaligned lines", detail
            shifted[first : first + _WINDOW] = True
    for i in np.flatnonzero((np.abs(sources - targets) > np.log(_MAX_RATIO)) & ~shifted).tolist():
        sizes = f"{len(pairs[i].source)} characters against {len(pairs[i].target)}"
        yield i, "lengths far apart", f"{sizes}; the pair may be misaligned"
