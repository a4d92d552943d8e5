"""Labelled questions as training windows. Each context is tokenised and kept only once."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trivium.answer.data import Question
from trivium.answer.gold import locate
from trivium.answer.windows import Windower
from trivium.errors import InputError
from trivium.text.packing import Indices
from trivium.text.tokenizer import Pieces, Tokenizer


class Example(NamedTuple):
    question: Indices
    context: Indices
    """The window's pieces."""
    answer: tuple[int, int] | None
    """Its first and last piece in `context`."""


class Prepared(NamedTuple):
    examples: list[Example]
    problems: dict[str, list[str | int | None]]
    """What was done about a kind of fault, and the questions that had it."""


def prepare(
    questions: Sequence[Question], tokenizer: Tokenizer, windower: Windower, *, empty_windows: int
) -> Prepared:
    contexts = list(dict.fromkeys(str(question.context) for question in questions))
    tokenised = dict(zip(contexts, tokenizer.encode_many_with_offsets(contexts), strict=True))
    asked = tokenizer.encode_many([question.question.strip() for question in questions])
    examples: list[Example] = []
    problems = defaultdict(list)
    random = np.random.default_rng(0)
    for question, plain_ids in zip(questions, asked, strict=True):
        context = str(question.context)
        pieces = tokenised[context]
        try:
            ids = windower.question(question.question, plain_ids)[0]
        except InputError as error:
            problems[f"dropped, as {error}"].append(question.id)
            continue
        if not len(pieces.ids):
            problems["dropped, as the context is empty"].append(question.id)
            continue
        span = None
        if question.answers:
            found = next(filter(None, (locate(context, a) for a in question.answers)), None)
            span = found and _pieces_of(pieces, found.start, found.end)
            if not found or not span:
                problems["dropped, as the answer is not in the context"].append(question.id)
                continue
            if found.moved:
                problems["repaired, as the answer's start was wrong"].append(question.id)

        windows = windower.cut(len(ids), len(pieces.ids))
        holding = [w for w in windows if span and span[0] in w and span[1] in w]
        if span and not holding:  # longer than the overlap, and across a window's edge
            start = max((sum(span) + 1 - len(windows[0])) // 2, 0)
            holding = [range(start, min(start + len(windows[0]), len(pieces.ids)))]
            if span[0] not in holding[0] or span[1] not in holding[0]:
                problems["dropped, as the answer is longer than a window"].append(question.id)
                continue
        empty = [w for w in windows if not span or w.stop <= span[0] or w.start > span[1]]
        if len(empty) > empty_windows:
            empty = [empty[i] for i in random.permutation(len(empty))[:empty_windows]]
        for window in (*holding, *empty):
            at = window.start
            answer = (span[0] - at, span[1] - at) if span and window in holding else None
            examples.append(Example(ids, pieces.ids[at : window.stop], answer))
    return Prepared(examples, problems)


def _pieces_of(pieces: Pieces, start: int, end: int) -> tuple[int, int] | None:
    offsets = pieces.offsets
    touching = np.flatnonzero((offsets[:, 1] > start) & (offsets[:, 0] < end))
    return (int(touching[0]), int(touching[-1])) if len(touching) else None
