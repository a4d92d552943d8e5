"""Scoring a tagger, or a file of its tags."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.scoring.judging import Analysis, Case, Judged, Metric, ModelRun, percentage
from trivium.tag.alignment import from_results, from_treebank, score_raw
from trivium.tag.columns import ColumnFile
from trivium.tag.conllu import ConlluFile
from trivium.tag.data import Column, WordFile
from trivium.tag.entities import Chunk, are_entity_tags, chunks
from trivium.tag.formats import read_word_file
from trivium.tag.labels import Labels
from trivium.tag.score import (
    Tags,
    in_one_scheme,
    require_common_labels,
    require_same_words,
    score_tags,
    tag_set,
)
from trivium.tag.splitting.treebank import raw_text, written_sentences


def judge_tags(data: TextFile, run: ModelRun | TextFile, column: Column | None) -> Judged:
    gold = read_word_file(data)
    if not gold.sentences:
        raise InputError(f"{data} holds no words")
    confidences: list[float] = []
    if isinstance(run, TextFile):
        found = read_word_file(run)
        require_same_words(gold, found)
        wanted = gold.tags(gold.find_column(column))
        predicted = found.tags(_predicted_column(found, column, tag_set(wanted)))
        require_common_labels(tag_set(wanted), tag_set(predicted), f"{data} and {run}")
    else:
        from trivium.tag.predictor import Tagger

        tagger = run.predictor(Tagger)
        wanted = gold_tags(gold, column, tagger.labels)
        results = [sentence.words for [sentence] in run.map(tagger.tag_many, gold.words())]
        predicted = [[word.tag for word in words] for words in results]
        confidences = [word.score for words in results for word in words]
    analyse = partial(_analysis, gold, wanted, predicted, confidences)
    return Judged(score_tags(wanted, predicted), analyse)


def judge_raw_text(data: TextFile, run: ModelRun | TextFile, column: Column | None) -> Judged:
    gold = _treebank(data)
    written = written_sentences(gold)
    if isinstance(run, TextFile):
        file, field = _treebank(run), gold.find_column(column)
        wanted, found = gold.tags(field), from_treebank(written_sentences(file), file.tags(field))
    else:
        from trivium.tag.predictor import Tagger

        tagger = run.predictor(Tagger)
        wanted = gold_tags(gold, column, tagger.labels)
        found = from_results(run.map(tagger.tag_sentences, list(tagger.split(raw_text(written)))))
    return Judged(score_raw(from_treebank(written, wanted), found), None)


def _treebank(data: TextFile) -> ConlluFile:
    file = read_word_file(data)
    if not isinstance(file, ConlluFile) or not file.sentences:
        raise InputError(f"{data} is not CoNLL-U with words in it, which --raw needs")
    return file


def gold_tags(gold: WordFile, column: Column | None, labels: Labels) -> list[list[str]]:
    own = labels.field if isinstance(gold, ConlluFile) else None
    wanted = gold.tags(gold.find_column(column or own, labels.names))
    require_common_labels(tag_set(wanted), labels.names, f"{gold.file} and the model")
    return wanted


def _predicted_column(file: WordFile, gold_column: Column | None, labels: set[str]) -> Column:
    """A file of words and tags alone needs no choice; a wider one is laid out like the gold."""
    if not isinstance(file, ConlluFile | ColumnFile) or file.n_columns == file.word_index + 2:
        return file.n_columns
    return file.find_column(gold_column, labels)


def _analysis(file: WordFile, gold: Tags, predicted: Tags, confidences: list[float]) -> Analysis:
    has_entities = are_entity_tags(tag_set(gold))
    gold, predicted = in_one_scheme(gold, predicted)
    cases, counters = [], (Counter[str](), Counter[str](), Counter[str]())
    for rows, words, ours, theirs in zip(
        file.sentences, file.words(), gold, predicted, strict=True
    ):
        wanted, found = (_units(tags, has_entities) for tags in (ours, theirs))
        sets = wanted & found, wanted, found
        for counter, units in zip(counters, sets, strict=True):
            counter.update(unit.label for unit in units)
        n_right = sum(a == b for a, b in zip(ours, theirs, strict=True))
        shown = (_listed(words, units) for units in (wanted - found, found - wanted))
        statistics = (len(words), n_right, *map(len, sets))
        loss, text = len(wanted ^ found), " ".join(words)
        cases.append(Case(f"line {rows[0].line}", len(words), statistics, loss, text, *shown))

    pairs = [
        pair for sides in zip(gold, predicted, strict=True) for pair in zip(*sides, strict=True)
    ]
    metrics: dict[str, Metric] = {"accuracy": percentage(1)}
    if has_entities:
        metrics = {"F1": _f1, "precision": percentage(2, 4), "recall": percentage(2, 3)} | metrics
    right, due, given = counters
    return Analysis(
        cases,
        metrics,
        "words in the sentence",
        labels={label: (right[label], due[label], given[label]) for label in due + given},
        confusion=Counter(pairs),
        confidences=[(x, a == b) for x, (a, b) in zip(confidences, pairs, strict=False)],
    )


def _units(tags: Sequence[str], has_entities: bool) -> set[Chunk]:
    """What is counted for each label: entities, or else single words."""
    return set(chunks(tags) if has_entities else (Chunk(i, i + 1, t) for i, t in enumerate(tags)))


def _listed(words: Sequence[str], units: set[Chunk]) -> str:
    return (
        ", ".join(f"{' '.join(words[a:b])}/{label}" for a, b, label in sorted(units)) or "(nothing)"
    )


def _f1(sums: np.ndarray) -> float:
    return 200 * float(sums[2] / max(sums[3] + sums[4], 1))
