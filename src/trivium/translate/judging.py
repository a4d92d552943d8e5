"""Scoring a translator, or a file of its translations."""

from collections.abc import Sequence
from functools import partial

from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.scoring.judging import Analysis, Case, Judged, ModelRun
from trivium.translate.data import PAIR_SUFFIXES, Pair, ParallelText, read_lines, require_aligned
from trivium.translate.score import bleu_of, bleu_statistics, score_translations


def judge_translations(
    data: TextFile,
    run: ModelRun | TextFile,
    source: str | None,
    target: str | None,
    lowercase: bool,
) -> Judged:
    if isinstance(run, TextFile):
        pairs, outputs = _references(data, source, target), read_lines(run)
        while len(outputs) > len(pairs) and not outputs[-1].strip():
            outputs.pop()
        name = data if data.exists else f"{data}.{target}"
        require_aligned(name, len(pairs), run, len(outputs))
    else:
        from trivium.translate.predictor import Translator

        translator = run.predictor(Translator, source=source, target=target)
        pairs = list(ParallelText(data, source or translator.source, target or translator.target))
        if data.suffix == ".tmx":  # a unit need not have every language
            pairs = [pair for pair in pairs if pair.source and pair.target]
        outputs = [t.text for t in run.map(translator.translate_many, [p.source for p in pairs])]
        lowercase |= translator.is_lowercased
    if not pairs:
        raise InputError(f"{data} holds no text")
    scores = score_translations([pair.target for pair in pairs], outputs, lowercase=lowercase)
    return Judged(scores, partial(_analysis, pairs, outputs, lowercase))


def _references(data: TextFile, source: str | None, target: str | None) -> list[Pair]:
    """To score a file of translations, the references alone will do."""
    if not data.exists or data.suffix in PAIR_SUFFIXES:
        return list(ParallelText(data, source, target))
    return [Pair(f"line {number}", "", line) for number, line in enumerate(read_lines(data), 1)]


def _analysis(pairs: Sequence[Pair], outputs: Sequence[str], lowercase: bool) -> Analysis:
    table = bleu_statistics([pair.target for pair in pairs], outputs, lowercase=lowercase).tolist()
    cases = []
    for pair, output, row in zip(pairs, outputs, table, strict=True):
        n_written, n_wanted, n_matched = row[:3]
        loss = 1 - 2 * n_matched / max(n_written + n_wanted, 1) if n_wanted else 0
        cases.append(Case(pair.place, n_wanted, row, loss, pair.source, pair.target, output))
    return Analysis(cases, {"BLEU": bleu_of}, "words in the reference")
