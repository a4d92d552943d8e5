"""Scoring an answerer, or a file of its answers."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from trivium.answer.data import Question, read_labelled
from trivium.answer.documents.collection import Documents
from trivium.answer.documents.grounding import report_missing
from trivium.answer.score import compare, read_predictions, score_answers
from trivium.files.lines import TextFile
from trivium.scoring.judging import Analysis, Case, Judged, ModelRun, percentage

_QUESTION_WORD = re.compile(r"\b(?:how many|how much|how|what|when|where|which|who|why)", re.I)
_EXCERPT = 150


def judge_answers(data: TextFile, run: ModelRun | TextFile, documents: Documents | None) -> Judged:
    questions = read_labelled(data, documents)
    report_missing(questions)
    confidences: list[float] = []
    if isinstance(run, TextFile):
        answers = read_predictions(run, questions, data)
    else:
        from trivium.answer.predictor import Answerer

        results = run.map(run.predictor(Answerer).answer_many, questions)
        answers, confidences = [r.answer for r in results], [r.score for r in results]
    analyse = partial(_analysis, questions, answers, confidences)
    return Judged(score_answers(questions, answers), analyse)


def _analysis(
    questions: Sequence[Question], answers: Sequence[str], confidences: Sequence[float]
) -> Analysis:
    cases = list(map(_case, questions, answers))
    kinds = ("no answer", "an answer")
    pairs = zip(questions, answers, strict=True)
    return Analysis(
        cases,
        {"F1": percentage(2), "exact match": percentage(1)},
        "words in the context",
        confusion=Counter((kinds[bool(q.answers)], kinds[bool(answer)]) for q, answer in pairs),
        confidences=[(x, bool(c.statistics[1])) for x, c in zip(confidences, cases, strict=False)],
    )


def _case(question: Question, answer: str) -> Case:
    golds = list(dict.fromkeys(gold.text for gold in question.answers or ()))
    exact, f1 = compare(answer, golds)
    context = question.context if isinstance(question.context, str) else ""
    at = max(context.find(golds[0] if golds else answer), 0)
    word = _QUESTION_WORD.search(question.question)
    return Case(
        name=str(question.id),
        length=len(context.split()),
        statistics=(1, exact, f1),
        loss=1 - f1,
        text=f"{question.question}\n{context[max(at - _EXCERPT, 0) : at + _EXCERPT]}",
        gold=" | ".join(golds) or "(no answer)",
        predicted=answer or "(no answer)",
        group=word[0].lower() if word else "other",
    )
