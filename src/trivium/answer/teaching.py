"""Questions for a smaller answerer to learn from."""

from typing import Any

from trivium.answer.data import Question, QuestionFile
from trivium.answer.predictor import Answerer
from trivium.errors import InputError
from trivium.files.lines import TextFile


def question_rows(data: TextFile, teacher: Answerer) -> tuple[list[dict[str, Any]], bool]:
    """The teacher answers those that have no label. Also gives whether all had one."""
    questions = []
    for _, item, _ in QuestionFile(data):
        if not isinstance(item, Question):
            raise InputError(f"question {item.id}: {item.error}")
        questions.append(item)
    unlabelled = [question for question in questions if question.answers is None]
    results, rows = teacher.answer_many(unlabelled), []
    for question in questions:
        gold: Any = question.answers
        if gold is None:
            gold = [(found.answer, found.start)] if (found := next(results)).answer else []
        answers = [{"text": text, "answer_start": start} for text, start in gold]
        rows.append(vars(question) | {"answers": answers})
    return rows, not unlabelled
