"""Finding the passage of a labelled answer that came with no context."""

import logging
from collections.abc import Sequence

from trivium.answer.data import GoldAnswer, Question, with_context
from trivium.answer.documents.collection import Documents
from trivium.answer.gold import cuts_a_word, locate

log = logging.getLogger("trivium")

_CANDIDATES = 200
_MARGIN = 1000


def grounded(question: Question) -> Question | None:
    """With the best-matching passage that holds its answer as its context; None if none does.

    An unanswerable question gets the best match. One that has a context already stays as it is.
    """
    if not isinstance(question.context, Documents):
        return question
    index = question.context.index()
    query = " ".join([question.question, *(answer.text for answer in question.answers or ())])
    spans = [hit[:3] for hit in index.search(query, _CANDIDATES)]
    if not question.answers:
        for name, start, end in spans:
            return with_context(question, index.files[name].document.text[start:end], None)
        return None
    # An answer may lie across the end of a passage, so whole documents are the last resort.
    wholes = [(name, 0, len(file.document.text)) for name, file in index.files.items()]
    for name, start, end in (*spans, *wholes):
        text = index.files[name].document.text[start:end]
        for answer in question.answers:
            found = locate(text, GoldAnswer(answer.text, None))
            if found and not cuts_a_word(text, found.start, found.end):
                origin = max(found.start - _MARGIN, 0)
                gold = GoldAnswer(text[found.start : found.end], found.start - origin)
                return with_context(question, text[origin : found.end + _MARGIN], gold)
    return None


def report_missing(questions: Sequence[Question]) -> list[Question]:
    """The questions that could be grounded. The others are named in a warning."""
    found = list(map(grounded, questions))
    missing = [str(q.id) for q, own in zip(questions, found, strict=True) if own is None]
    if missing:
        listed = ", ".join(missing[:10]) + ", …" * bool(missing[10:])
        log.warning("%d answers were not found in the documents: %s", len(missing), listed)
    return [question for question in found if question]
