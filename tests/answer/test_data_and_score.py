import gzip
import json

import pytest

import trivium
from trivium.answer.data import GoldAnswer, Question, QuestionFile
from trivium.answer.score import compare
from trivium.files.lines import TextFile

QA = {"id": "q", "question": "Who?", "answers": [{"text": "Ann", "answer_start": 0}]}
ROW = QA | {"context": "Ann came."}
SQUAD = {"data": [{"title": "t", "paragraphs": [{"context": "Ann came.", "qas": [QA]}]}]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("squad.json", json.dumps(SQUAD, indent=2)),
        ("squad.json.gz", gzip.compress(json.dumps(SQUAD).encode())),
        ("list.json", json.dumps([ROW])),
        ("rows.jsonl", "\ufeff" + json.dumps(ROW) + "\r\n\r\n"),
        ("datasets.jsonl", json.dumps(ROW | {"answers": {"text": ["Ann"], "answer_start": [0]}})),
    ],
)
def test_layouts(write, name, content):
    expected = Question("Who?", "Ann came.", "q", (GoldAnswer("Ann", 0),))
    assert [entry.item for entry in QuestionFile(TextFile(write(name, content)))] == [expected]


def test_a_bad_row_names_its_id_and_line(write):
    _, refusal = (
        e.item
        for e in QuestionFile(TextFile(write("a.jsonl", f"{json.dumps(ROW)}\n{json.dumps(QA)}")))
    )
    assert refusal.id == "q"
    assert "a.jsonl, line 2: `context` is missing" in refusal.error


@pytest.mark.parametrize(
    ("prediction", "answers", "expected"),
    [
        ("The Blue, teapot!", ["blue teapot"], (1, 1)),
        ("blue", ["red", "blue teapot"], (0, 2 / 3)),
        ("", [], (1, 1)),
        ("", ["blue"], (0, 0)),
        ("blue", [], (0, 0)),
    ],
)
def test_compare(prediction, answers, expected):
    assert compare(prediction, answers) == pytest.approx(expected)


@pytest.mark.parametrize("predictions", [{}, {"other": "Ann"}, {"q": "Ann", "extra": "x"}])
def test_predictions_must_match_the_questions(write, predictions):
    with pytest.raises(trivium.InputError, match="has 1 questions"):
        trivium.evaluate(
            "answer",
            write("a.json", json.dumps(SQUAD)),
            predictions=write("p.json", json.dumps(predictions)),
        )


@pytest.mark.data
@pytest.mark.parametrize(
    ("version", "system", "exact", "f1"),
    [("1.1", "bert-ensemble", 86.206, 92.196), ("2.0", "bert", 78.742, 81.775)],
)
def test_published_scores(shared, version, system, exact, f1):
    folder = shared / "data/squad"
    scores = trivium.evaluate(
        "answer",
        folder / f"dev-v{version}.json.gz",
        predictions=folder / f"predictions-v{version}-{system}.json",
    )
    assert (round(scores.exact, 3), round(scores.f1, 3)) == (exact, f1)
