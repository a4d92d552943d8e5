"""The input cases in the shared folder, with the results that its README states."""

import json
import re

import pytest

import trivium
from trivium.answer.data import read_labelled
from trivium.files.lines import TextFile
from trivium.translate.scratch.fasttext import read_vectors

pytestmark = pytest.mark.data
ANSWERER = "distilbert/distilbert-base-cased-distilled-squad"


@pytest.fixture
def cases(shared):
    return shared / "cases"


@pytest.fixture(scope="module")
def answerer(published):
    return trivium.Answerer(published(ANSWERER))


@pytest.fixture(scope="module")
def tagger(published):
    return trivium.Tagger(published("dslim/bert-base-NER"))


@pytest.fixture(scope="module")
def translator(published):
    return trivium.Translator(published("google-t5/t5-small"), source="en", target="fr")


def rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def text(path):
    return path.read_bytes().decode("utf-8-sig")


@pytest.mark.parametrize(
    ("task", "name", "examples", "places"),
    [
        ("answer", "qa_offsets.jsonl", 6, []),
        ("answer", "qa_wrong_starts.json", 6, ["off-by-one", "utf16", "crlf", "absent"]),
        ("answer", "qa_spreadsheet.csv", 4, []),
        ("tag", "tag_structure.conllu", 3, []),
        ("tag", "tag_invisible_words.conll", 3, []),
        ("tag", "tag_columns_iob1.conll", 3, []),
        ("translate", "mt_separators", 5, ["line 4"]),
        ("translate", "mt_quotes.tsv", 6, []),
        ("translate", "mt_memory.tmx", 2, ["unit 3"]),
    ],
)
def test_checks(task, name, examples, places, cases):
    found = trivium.check(task, cases / name, source="en", target="de")
    assert (found.examples, sorted({problem.where for problem in found.problems})) == (
        examples,
        sorted(places),
    )


@pytest.mark.parametrize(
    ("task", "name", "message"),
    [
        ("tag", "tag_broken.conllu", "tag_broken.conllu, line 5"),
        ("tag", "tag_missing_blank.conllu", "line 3"),
        ("translate", "mt_uneven", r"mt_uneven\.en has 4 lines and .*mt_uneven\.de has 3"),
    ],
)
def test_refusals(task, name, message, cases, tiny, tmp_path):
    found = trivium.check(task, cases / name, source="en", target="de")
    assert re.search(message, found.problems[0].message)
    keys = {"model": tiny("bert", "none")} if task == "tag" else {"source": "en", "target": "de"}
    with pytest.raises(trivium.InputError, match=message):
        trivium.train(task, cases / name, out=tmp_path / "run", **keys)


def test_values_as_read(cases):
    table = read_labelled(TextFile(cases / "qa_spreadsheet.csv"))
    assert [(q.id, q.answers[0].text) for q in table] == [
        ("001", "NA"),
        ("002", "null"),
        ("003", "007"),
        ("004", "1.50"),
    ]
    memory = trivium.check("translate", cases / "mt_memory.tmx", source="en", target="de").sample
    assert [[*pair.values()] for pair in memory] == [
        ["Close the gate now.", "Schließe jetzt das Tor."], ["Salt & pepper", "Salz & Pfeffer"],
    ]  # fmt: skip
    vectors = read_vectors(str(cases / "vectors_odd_words.vec"), ["rose", "Rose", "\u00a0", "2024"])
    assert [vectors.by_word[word].argmax() for word in ("rose", "Rose", "\u00a0")] == [0, 1, 2]
    assert vectors.n_listed == 4
    scores = trivium.evaluate(
        "tag", cases / "tag_score_gold.conll", predictions=cases / "tag_score_pred.conll"
    )
    assert (scores.precision, scores.f1) == (50, 40)


@pytest.mark.hub
def test_answers(answerer, cases):
    def answered(name):
        given = rows(cases / name)
        results = list(answerer.answer_many(given, top_k=5, keep_going=True))
        for row, result in zip(given, results, strict=True):
            for found in getattr(result, "candidates", ()):
                assert (
                    row["context"][found.start : found.end] == found.answer == found.answer.strip()
                )
        return {result.id: getattr(result, "answer", "") for result in results}

    assert all("blue teapot" in answer for answer in answered("qa_long_document.jsonl").values())
    assert answered("qa_long_question.jsonl")["short"] == "1911"
    assert all(answered("qa_offsets.jsonl").values())
    markers = answered("qa_marker_text.jsonl").values()
    assert all(a in b for a, b in zip(("cellar", "six crowns", "rake"), markers, strict=True))
    empty = answered("qa_empty.jsonl")
    assert (empty["empty"], empty["blank"], "vet" in empty["fine"]) == ("", "", True)


@pytest.mark.hub
def test_tags(tagger, cases):
    long = tagger.tag(text(cases / "tag_one_long_line.txt"))
    assert sum(len(sentence.words) for sentence in long) == 1538
    assert "Helsinki" in [entity.text for sentence in long for entity in sentence.entities]
    raw = tagger.tag(text(cases / "tag_raw_offsets.txt"))
    assert len(raw) == 2
    assert {(16, 26), (48, 55)} <= {(e.start, e.end) for sentence in raw for e in sentence.entities}


@pytest.mark.hub
def test_translations(translator, cases):
    def translated(name):
        return translator.translate(text(cases / name)).text.removesuffix("\n").split("\n")

    layout = translated("mt_layout.txt")
    assert [not line.strip() for line in layout] == [n in (1, 3, 4, 8) for n in range(1, 9)]
    assert all(part in layout[1] for part in ("11", "22", "33", "44", "🐔"))
    assert "260" in translated("mt_long_sentence.txt")[0]
    kept = "\n".join(translated("mt_keep_literal.txt"))
    assert all(part in kept for part in ("{name}", "%d", "<s>9</s>", "6", "Łódź", "http"))
    assert all(len(line.split()) <= 6 for line in translated("mt_short_inputs.txt")[:4])
    assert len(translated("mt_separators.en")) == 6
