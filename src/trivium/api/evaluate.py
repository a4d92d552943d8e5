"""Scoring a model, or a file of its predictions, on labelled data."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from trivium.answer.data import read_labelled
from trivium.answer.score import AnswerScores, read_predictions, score_answers
from trivium.errors import InputError
from trivium.files.lines import FileName, TextFile
from trivium.runtime.processes import Processes
from trivium.settings import Task, require_choice
from trivium.tag.alignment import RawScores, from_results, from_treebank, score_raw
from trivium.tag.columns import ColumnFile
from trivium.tag.conllu import ConlluFile
from trivium.tag.data import Column, WordFile
from trivium.tag.formats import read_word_file
from trivium.tag.labels import Labels
from trivium.tag.score import (
    TagScores,
    require_common_labels,
    require_same_words,
    score_tags,
    tag_set,
)
from trivium.tag.splitting.treebank import raw_text, written_sentences
from trivium.translate.data import read_lines, read_parallel, require_aligned
from trivium.translate.score import TranslationScores, score_translations

T = TypeVar("T")
Scores = AnswerScores | TagScores | RawScores | TranslationScores
Progress = Callable[[Iterable[Any], int], Iterable[Any]]


def evaluate(
    task: Task,
    data: FileName,
    *,
    model: Any = None,
    predictions: FileName | None = None,
    column: Column | None = None,
    raw: bool = False,
    source: str | None = None,
    target: str | None = None,
    encoding: str = "utf-8",
    progress: Progress = lambda results, total: results,
    processes: Processes | None = None,
    **options: Any,
) -> Scores:
    """Scores from 0 to 100.

    `model` is a folder, a Hugging Face id or a predictor; `options` go to a new predictor.
    `progress` wraps the stream of a model's results, and is told how many there will be.
    `raw` scores a tagger on a treebank's text, which it must split for itself.
    """
    require_choice("the task", task, Task)
    if (model is None) == (predictions is None):
        raise InputError("give either a model or a file of predictions")
    gold = TextFile(data, encoding)
    run = (
        _Run(model, options, progress, processes or Processes())
        if predictions is None
        else TextFile(predictions, encoding)
    )
    if task == "answer":
        return _evaluate_answers(gold, run)
    if task == "tag":
        return (_evaluate_raw if raw else _evaluate_tags)(gold, run, column)
    return _evaluate_translations(gold, run, source, target)


@dataclass
class _Run:
    """A model to be scored. Scoring a file needs no PyTorch, so predictors are imported late."""

    model: Any
    options: dict[str, Any]
    progress: Progress
    processes: Processes

    def map(self, predict: Callable[[Iterable[Any]], Iterable[T]], items: list[Any]) -> Iterable[T]:
        return self.progress(self.processes.map(predict, items), len(items))

    def predictor(self, kind: type[T], **options: Any) -> T:
        if isinstance(self.model, kind):
            return self.model
        build: Callable[..., T] = kind
        return build(self.model, **self.options, **options)


def _evaluate_answers(data: TextFile, run: _Run | TextFile) -> AnswerScores:
    questions = read_labelled(data)
    if isinstance(run, TextFile):
        return score_answers(questions, read_predictions(run, questions, data))
    from trivium.answer.predictor import Answerer

    answers = run.map(run.predictor(Answerer).answer_many, questions)
    return score_answers(questions, [result.answer for result in answers])


def _evaluate_tags(data: TextFile, run: _Run | TextFile, column: Column | None) -> TagScores:
    gold = read_word_file(data)
    if not gold.sentences:
        raise InputError(f"{data} holds no words")
    if isinstance(run, TextFile):
        found = read_word_file(run)
        require_same_words(gold, found)
        wanted = gold.tags(gold.find_column(column))
        predicted = found.tags(_predicted_column(found, column, tag_set(wanted)))
        require_common_labels(tag_set(wanted), tag_set(predicted), f"{data} and {run}")
        return score_tags(wanted, predicted)
    from trivium.tag.predictor import Tagger

    tagger = run.predictor(Tagger)
    wanted = _gold_tags(gold, column, tagger.labels)
    results = run.map(tagger.tag_many, gold.words())
    return score_tags(wanted, [[word.tag for word in sentence.words] for [sentence] in results])


def _evaluate_raw(data: TextFile, run: _Run | TextFile, column: Column | None) -> RawScores:
    gold = _treebank(data)
    written = written_sentences(gold)
    if isinstance(run, TextFile):
        file, field = _treebank(run), gold.find_column(column)
        wanted, found = gold.tags(field), from_treebank(written_sentences(file), file.tags(field))
    else:
        from trivium.tag.predictor import Tagger

        tagger = run.predictor(Tagger)
        wanted = _gold_tags(gold, column, tagger.labels)
        found = from_results(run.map(tagger.tag_sentences, list(tagger.split(raw_text(written)))))
    return score_raw(from_treebank(written, wanted), found)


def _treebank(data: TextFile) -> ConlluFile:
    file = read_word_file(data)
    if not isinstance(file, ConlluFile) or not file.sentences:
        raise InputError(f"{data} is not CoNLL-U with words in it, which --raw needs")
    return file


def _gold_tags(gold: WordFile, column: Column | None, labels: Labels) -> list[list[str]]:
    own = labels.field if isinstance(gold, ConlluFile) else None
    wanted = gold.tags(gold.find_column(column or own, labels.names))
    require_common_labels(tag_set(wanted), labels.names, f"{gold.file} and the model")
    return wanted


def _predicted_column(file: WordFile, gold_column: Column | None, labels: set[str]) -> Column:
    """A file of words and tags alone needs no choice; a wider one is laid out like the gold."""
    if isinstance(file, ColumnFile) and file.n_columns == file.word_index + 2:
        return file.n_columns
    return file.find_column(gold_column, labels)


def _evaluate_translations(
    data: TextFile, run: _Run | TextFile, source: str | None, target: str | None
) -> TranslationScores:
    if isinstance(run, _Run):
        from trivium.translate.predictor import Translator

        translator = run.predictor(Translator, source=source, target=target)
        source, target = source or translator.source, target or translator.target
    sources, references, reference_file = read_parallel(data, source, target)
    if not references:
        raise InputError(f"{reference_file} holds no text")
    if isinstance(run, TextFile):
        outputs = read_lines(run)
        require_aligned(reference_file, len(references), run, len(outputs))
    elif sources is None:
        raise InputError(f"{data} has no sources: give TSV, JSON Lines or the prefix of two files")
    else:
        outputs = [t.text for t in run.map(translator.translate_many, sources)]
    return score_translations(references, outputs)
