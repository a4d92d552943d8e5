import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trivium
from trivium.answer.data import Question
from trivium.answer.spans import best_answer

FILLER = "The gardener swept the path before lunch. "


@pytest.fixture(scope="module", params=["bert", "roberta", "xlm-roberta"])
def answerer(request, tiny):
    return trivium.Answerer(tiny(request.param, "answer"), no_answer="off")


@given(context=st.text(max_size=200))
def test_candidates_are_distinct_slices_of_the_context(answerer, context):
    found = answerer.answer("What?", context, top_k=5).candidates
    assert len({(c.start, c.end) for c in found}) == len(found)
    assert all(c.answer == context[c.start : c.end] == c.answer.strip() != "" for c in found)
    assert [c.score for c in found] == sorted((c.score for c in found), reverse=True)
    assert sum(c.score for c in found) <= 1.0001


def planted(answerer, context, start, end, null=0.0):
    """The answer when every window gives 5 to the pieces at these characters and 0 to the rest."""
    reading = answerer.reader.prepare(Question("What?", context))
    [(_, passage, windows)] = reading.excerpts
    spans = passage.units[np.minimum(passage.first_units, len(passage.units) - 1)]
    per_piece = 5.0 * ((spans[:, :1] <= [start, end - 1]) & (spans[:, 1:] > [start, end - 1]))
    logits = [np.vstack([[null, null], per_piece[w.pieces]]).astype(np.float32) for w in windows]
    return best_answer(reading, logits, top_k=1, threshold=0.0)


def test_a_span_is_found_in_any_window_and_no_answer_can_beat_it(answerer):
    for n_before in range(6):
        context = FILLER * n_before + "blue cafe\u0301 " + FILLER * (5 - n_before)
        start = len(FILLER) * n_before
        result = planted(answerer, context, start + 1, start + 7)
        assert (result.answer, result.start) == ("blue cafe\u0301", start)
    declined = planted(answerer, context, start, start + 4, null=9.0)
    assert (declined.answer, declined.start, declined.candidates[0].answer) == ("", None, "blue")


def test_a_long_question_keeps_the_sentence_that_asks(answerer):
    long, short = (answerer.answer(q, FILLER) for q in (FILLER * 30 + "Who? Thanks.", "Who?"))
    assert "shortened" in long.warnings[0]
    assert (long.answer, short.warnings) == (short.answer, ())
    with pytest.raises(trivium.InputError, match="limit of"):
        answerer.answer("why " * 500 + "?", FILLER)


def test_bad_pairs_are_refused_in_place(answerer):
    pairs = [("Who?", "Ann."), (" ", "Ann."), ("Who?", None), "Who?", ("Who?", " \u200b")]
    results = list(answerer.answer_many(pairs, keep_going=True))
    assert [type(r).__name__ for r in results] == ["Answer", *["Refusal"] * 3, "Answer"]
    assert (results[-1].id, results[-1].answer) == (5, "")


@pytest.mark.hub
@pytest.mark.parametrize(
    ("name", "abstains"),
    [
        ("distilbert/distilbert-base-cased-distilled-squad", False),
        ("deepset/roberta-base-squad2", True),
    ],
)
def test_published_models(published, name, abstains):
    answerer = trivium.Answerer(published(name))
    documents = {"a": FILLER * 20, "b": FILLER * 200 + "The shed was built in 1911. " + FILLER * 50}
    result = answerer.answer("When was the shed built?", documents)
    assert (result.answer, result.document) == ("1911", "b")
    assert (answerer.answer("How deep is the lake?", FILLER).answer == "") == abstains
