"""Checking labelled questions before they are trained on."""

import reprlib
from collections.abc import Hashable, Iterator

from trivium.answer.data import Question, QuestionFile
from trivium.answer.documents.collection import Documents
from trivium.answer.documents.grounding import grounded
from trivium.answer.gold import locate
from trivium.answer.results import Refusal
from trivium.errors import InputError
from trivium.files.lines import TextFile
from trivium.scoring.findings import Findings
from trivium.text.words import plain, visible_length

_QUOTE = reprlib.Repr()
_QUOTE.maxstring = 60


def check_questions(data: TextFile, dev: TextFile | None, documents: Documents | None) -> Findings:
    found = Findings()
    usable: list[tuple[str, Question]] = []
    with found.reading():
        usable.extend(_usable(data, documents, found))
    questions = [question for _, question in usable]
    contexts = {text: plain(text) for text in {str(q.context) for q in questions}}
    found.counts = {"contexts": len(contexts)}
    found.measure("question words", (len(q.question.split()) for q in questions))
    found.measure("context words", (len(text.split()) for text in contexts))
    found.measure("answer words", (len(q.answers[0].text.split()) for q in questions if q.answers))
    found.count_labels("answerable" if q.answers else "unanswerable" for q in questions)

    def key(question: Question) -> Hashable:
        context = str(question.context)
        return plain(question.question), contexts.get(context) or plain(context)

    others = [entry.item for entry in QuestionFile(dev, documents)] if dev else []
    held = [grounded(item) or item for item in others if isinstance(item, Question)]
    found.find_repeats(((where, key(q)) for where, q in usable), set(map(key, held)), "question")
    return found


def _usable(
    data: TextFile, documents: Documents | None, found: Findings
) -> Iterator[tuple[str, Question]]:
    ids: set[str] = set()
    for where, item, _ in QuestionFile(data, documents):
        if str(item.id) in ids:
            found.report(where, "repeated id")
        ids.add(str(item.id))
        if isinstance(item, Refusal):
            found.report(where, "unreadable", item.error)
        elif item.answers is None:
            found.report(where, "no `answers` field")
        elif not visible_length(item.question):
            found.report(where, "empty question")
        elif (question := grounded(item)) is None:
            what = repr(item.answers[0].text) if item.answers else "no passage matches the question"
            found.report(where, "answer not in the documents", what)
        elif not visible_length(str(question.context)):
            found.report(where, "empty context")
        elif (answers := _located(where, question, found)) or not question.answers:
            fields = {"id": question.id, "question": question.question, "context": question.context}
            found.accept(fields | {"answers": answers})
            yield where, question
    if not ids:
        raise InputError(f"{data} holds no questions")


def _located(where: str, question: Question, found: Findings) -> list[dict[str, object]]:
    context, answers = str(question.context), []
    for answer in dict.fromkeys(question.answers or ()):
        if (place := locate(context, answer)) is None:
            found.report(where, "answer not in the context", _QUOTE.repr(answer.text))
            continue
        if place.moved:
            start = place.start - (len(answer.text) - len(answer.text.lstrip()))
            detail = f"{_QUOTE.repr(answer.text)} is not at {answer.start}; repaired to {start}"
            found.report(where, "wrong answer start", detail)
        answers.append({"text": context[place.start : place.end], "answer_start": place.start})
    return answers
