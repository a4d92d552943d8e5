"""Scoring a model, or a file of its predictions, on labelled data."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from trivium.answer.data import read_labelled
from trivium.answer.score import AnswerScores, read_predictions, score_answers
from trivium.errors import InputError
from trivium.files.lines import FileName, TextFile
from trivium.settings import Task, require_choice
from trivium.tag.columns import ColumnFile
from trivium.tag.data import Column, WordFile
from trivium.tag.formats import read_word_file
from trivium.tag.score import (
    TagScores,
    require_common_labels,
    require_same_words,
    score_tags,
    tag_set,
)
from trivium.translate.data import read_lines, read_parallel, require_aligned
from trivium.translate.score import TranslationScores, score_translations

T = TypeVar("T")
Scores = AnswerScores | TagScores | TranslationScores
Progress = Callable[[Iterable[Any], int], Iterable[Any]]


def evaluate(
    task: Task,
    data: FileName,
    *,
    model: Any = None,
    predictions: FileName | None = None,
    column: Column | None = None,
    source: str | None = None,
    target: str | None = None,
    encoding: str = "utf-8",
    progress: Progress = lambda results, total: results,
    **options: Any,
) -> Scores:
    """Scores from 0 to 100.

    `model` is a folder, a Hugging Face id or a predictor; `options` go to a new predictor.
    `progress` wraps the stream of a model's results, and is told how many there will be.
    """
    require_choice("the task", task, Task)
    if (model is None) == (predictions is None):
        raise InputError("give either a model or a file of predictions")
    gold = TextFile(data, encoding)
    run = _Run(model, options, progress) if predictions is None else TextFile(predictions, encoding)
    if task == "answer":
        return _evaluate_answers(gold, run)
    if task == "tag":
        return _evaluate_tags(gold, run, column)
    return _evaluate_translations(gold, run, source, target)


class _Run:
    """A model to be scored. Scoring a file needs no PyTorch, so predictors are imported late."""

    def __init__(self, model: Any, options: dict[str, Any], progress: Progress) -> None:
        self._model, self._options, self.progress = model, options, progress

    def predictor(self, kind: type[T], **options: Any) -> T:
        if isinstance(self._model, kind):
            return self._model
        build: Callable[..., T] = kind
        return build(self._model, **self._options, **options)


def _evaluate_answers(data: TextFile, run: _Run | TextFile) -> AnswerScores:
    questions = read_labelled(data)
    if isinstance(run, TextFile):
        return score_answers(questions, read_predictions(run, questions, data))
    from trivium.answer.predictor import Answerer

    answers = run.progress(run.predictor(Answerer).answer_many(questions), len(questions))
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
    wanted = gold.tags(gold.find_column(column, tagger.labels.names))
    require_common_labels(tag_set(wanted), tagger.labels.names, f"{data} and the model")
    results = run.progress(tagger.tag_many(gold.words()), len(wanted))
    return score_tags(wanted, [[word.tag for word in sentence.words] for [sentence] in results])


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
        outputs = [t.text for t in run.progress(translator.translate_many(sources), len(sources))]
    return score_translations(references, outputs)
