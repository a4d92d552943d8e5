"""Scoring a model, or a file of its predictions, on labelled data."""

from collections.abc import Mapping
from typing import Any

from trivium.answer.judging import judge_answers
from trivium.answer.score import AnswerScores
from trivium.api.check import DocumentsGiven, as_documents
from trivium.errors import InputError
from trivium.files.memory import Data, open_data
from trivium.runtime.processes import Processes
from trivium.scoring.judging import Judged, ModelRun, Progress
from trivium.settings import Task, require_choice
from trivium.tag.alignment import RawScores
from trivium.tag.data import Column
from trivium.tag.judging import judge_raw_text, judge_tags
from trivium.tag.score import TagScores
from trivium.translate.judging import judge_translations
from trivium.translate.score import TranslationScores

Scores = AnswerScores | TagScores | RawScores | TranslationScores


def evaluate(
    task: Task, data: Data, *, model: Any = None, predictions: Data | None = None, **options: Any
) -> Scores:
    """Scores from 0 to 100. `model` is a folder, a Hugging Face id or a predictor.

    `options` are those of `judge`, and of a new predictor.
    """
    return judge(task, data, model=model, predictions=predictions, **options).scores


def judge(
    task: Task,
    data: Data,
    *,
    model: Any = None,
    predictions: Data | None = None,
    documents: DocumentsGiven = None,
    column: Column | None = None,
    raw: bool = False,
    source: str | None = None,
    target: str | None = None,
    lowercase: bool = False,
    encoding: str = "utf-8",
    columns: Mapping[str, str] | None = None,
    progress: Progress = lambda results, total: results,
    processes: Processes | None = None,
    **options: Any,
) -> Judged:
    """The scores, and a way to look at each result.

    `raw` scores a tagger on a treebank's text, which it must split for itself. `progress` wraps
    the stream of a model's results, and is told how many there will be.
    """
    require_choice("the task", task, Task)
    if (model is None) == (predictions is None):
        raise InputError("give either a model or a file of predictions")
    gold, searched = open_data(data, encoding, columns), as_documents(task, documents, encoding)
    run = (
        ModelRun(model, options, progress, processes or Processes())
        if predictions is None
        else open_data(predictions, encoding)
    )
    if task == "answer":
        return judge_answers(gold, run, searched)
    if task == "tag":
        return (judge_raw_text if raw else judge_tags)(gold, run, column)
    return judge_translations(gold, run, source, target, lowercase)
