import pytest
import synthetic
import transformers

import trivium

QUICK = {"min_steps": 0, "batch_examples": 8, "rate": 3e-3, "epochs": 5, "quiet": True}


@pytest.mark.parametrize("kind", ["bert", "modernbert"])
def test_an_answerer_learns_beyond_the_first_window(kind, tiny, tmp_path):
    rows = list(synthetic.questions(120, length=100))
    run = trivium.train("answer", rows, model=tiny(kind, "none"), out=tmp_path / "run", **QUICK)
    assert run.scores["f1"] > 90
    assert trivium.Answerer(run).answer("what", "the and of " * 60 + "7 in a").answer == "7"
    _, report = transformers.AutoModelForQuestionAnswering.from_pretrained(
        run.folder, output_loading_info=True
    )
    assert not report["missing_keys"]


def test_no_answer_is_learnt_and_its_threshold_is_kept(tiny, tmp_path):
    rows = list(synthetic.questions(200, unanswerable=0.4))
    first = trivium.train("answer", rows, model=tiny("bert", "none"), out=tmp_path / "a", **QUICK)
    answerer = trivium.Answerer(first)
    assert answerer.threshold == first.scores["threshold"]
    assert [answerer.answer("what", text).answer for text in ("the of a in", "the 4 a in")] == [
        "",
        "4",
    ]

    answerable = list(synthetic.questions(40, seed=1))
    second = trivium.train(
        "answer", answerable, model=first, out=tmp_path / "b", **QUICK | {"epochs": 1}
    )
    assert trivium.Answerer(second).threshold == answerer.threshold
