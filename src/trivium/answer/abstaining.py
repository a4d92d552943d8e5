"""Saying "no answer": whether a published model can, and when a trained one should."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from trivium.answer.data import Question
from trivium.answer.score import compare

# A passage, a question that it answers, and one that it only seems to.
_PROBES = (
    ("The mill was built by Roth in 1820.", "Who built the mill?", "Who sold the mill in 1950?"),
    ("Otters eat fish and sleep in burrows.", "What do otters eat?", "What do badgers never eat?"),
    ("The ferry leaves Hull at noon.", "When does the ferry leave?", "When is the train due?"),
    ("Our clinic has twelve nurses.", "How many nurses are there?", "How many pilots were hurt?"),
    ("Mr Ito teaches physics in Lyon.", "Where does Mr Ito teach?", "Where was Mrs Park born?"),
    ("The treaty ended the war in 1648.", "When did the war end?", "When did the famine begin?"),
)  # fmt: skip


def can_abstain(answers: Callable[[list[tuple[str, str]]], Iterable[bool]]) -> bool:
    """Checkpoints do not record it, so the model is asked.

    For at least half of the probes, it must answer one question and decline the other.
    """
    pairs = [(question, passage) for passage, *questions in _PROBES for question in questions]
    answered = list(answers(pairs))
    told_apart = sum(a and not b for a, b in zip(answered[::2], answered[1::2], strict=True))
    return 2 * told_apart >= len(_PROBES)


def tune_threshold(questions: Sequence[Question], found: Sequence[tuple[str, float]]) -> float:
    """The threshold with the best F1, given each best span and the lead of "no answer"."""
    golds = [[answer.text for answer in question.answers or ()] for question in questions]
    gains = [
        compare(span, gold)[1] - compare("", gold)[1]
        for (span, _), gold in zip(found, golds, strict=True)
    ]
    leads, places = np.unique([lead for _, lead in found], return_inverse=True)
    # Choice i answers the questions with the i smallest leads.
    totals = np.cumsum([0, *np.bincount(places, gains)])
    choices = np.concatenate([leads[:1] - 1, (leads[:-1] + leads[1:]) / 2, leads[-1:] + 1])
    return float(min(choices[totals >= totals.max() - 1e-9], key=abs))
