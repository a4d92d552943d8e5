import csv
import pickle
import stat

import documents
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trivium
from trivium.answer.documents.passages import cut_passages
from trivium.answer.results import NO_MATCH


@pytest.fixture
def folder(tmp_path, write):
    (tmp_path / "docs/.git").mkdir(parents=True)
    write("docs/farm.txt", "Nothing here.\r\n" * 200 + "The tractor is kept in the barn.\r\n")
    write("docs/pump.pdf", documents.pdf("A cover.", "", "The pump needs oil monthly."))
    write("docs/staff.docx", documents.word("A list.", ["Beekeeper", "Ines Duarte"]))
    write(
        "docs/shop.html",
        "<script>wizard</script>\n<h1>Shop</h1>\n<p>Honey costs <b>six</b>\ncrowns.",
    )
    write("docs/中文.md", "图书馆早上九点开门。火车站在城北。")
    write("docs/broken.pdf", "not a PDF")
    write("docs/.git/notes.txt", "wizard")
    write("docs/.env", "wizard")
    (tmp_path / "docs/link.txt").symlink_to(write("outside.txt", "wizard"))
    return tmp_path / "docs"


@pytest.fixture(scope="module")
def answerer(tiny):
    return trivium.Answerer(tiny("bert", "answer"), precision="fp32", no_answer="off")


@pytest.mark.parametrize(
    ("question", "name", "places"),
    [
        ("Where are tractors?", "farm.txt", {(line, None) for line in range(140, 202)}),
        ("What does the pump need?", "pump.pdf", {(None, 1), (None, 3)}),
        ("Who is the beekeeper?", "staff.docx", {(1, None), (2, None)}),
        ("What does honey cost?", "shop.html", {(2, None), (3, None), (4, None)}),
        ("图书馆几点开门？", "中文.md", {(1, None)}),
    ],
)
def test_an_answer_names_its_file_and_its_place(answerer, folder, question, name, places):
    searched = trivium.Documents(folder)
    result = answerer.answer(question, searched, top_k=5)
    for found in result.candidates:
        assert found.document == str(folder / name)
        assert (found.line, found.page) in places
        assert searched.text(found.document)[found.start : found.end] == found.answer
    assert result.candidates
    assert result.read.passages == 1 < result.read.total_passages


def test_places_are_exact(folder):
    files = trivium.Documents(folder).index().files
    for name, word, place in (
        ("pump.pdf", "oil", {"page": 3}),
        ("shop.html", "crowns", {"line": 4}),
    ):
        document = files[str(folder / name)].document
        assert document.place(document.text.index(word)) == place


def test_hidden_and_linked_files_are_not_read_and_faults_are_reported(answerer, folder):
    searched = trivium.Documents(folder)
    result = answerer.answer("Who is the wizard?", searched)
    assert (result.answer, result.warnings, result.read.passages) == ("", (NO_MATCH,), 0)
    reasons = "\n".join(searched.skipped)
    assert all(text in reasons for text in ("broken.pdf", "no text on page 2", "link out of"))
    everything = answerer.answer("Who is the wizard?", trivium.Documents(folder, passages=None))
    assert everything.read.passages == everything.read.total_passages


def test_the_index_is_private_and_follows_the_files(answerer, folder, monkeypatch):
    searched = trivium.Documents(folder)
    assert stat.S_IMODE(searched._entry.stat().st_mode) == 0o600
    with monkeypatch.context() as patch:
        patch.delattr("trivium.answer.documents.index.read_document")
        assert answerer.answer("The pump?", pickle.loads(pickle.dumps(searched))).read.passages
    (folder / "pump.pdf").unlink()
    (folder / "farm.txt").write_text("A wizard came.")
    assert answerer.answer("Who is the wizard?", folder).document == str(folder / "farm.txt")
    assert b"needs oil" not in searched._entry.read_bytes()


def test_a_table_of_questions_gets_answer_columns(tiny, folder, write, command):
    table = write("q.csv", "Frage;Nr\n=Who is the beekeeper?;007\n;008\nwizard;-9\n")
    options = "--model", tiny("bert", "answer"), "--no-answer", "off", "--columns", "question=Frage"
    code, out, _ = command("answer", "--input", table, folder, *options)
    header, first, second, third = csv.reader(out.splitlines(), delimiter=";")
    assert (code, header) == (2, ["Frage", "Nr", "answer", "score", "source", "note"])
    assert first[:2] == ["'=Who is the beekeeper?", "007"] and "staff.docx, line" in first[4]
    assert second[5] == "error: the question is empty"
    assert (third[1], third[5]) == ("-9", NO_MATCH)


def test_labelled_answers_are_found_in_the_documents(folder):
    rows = [{"id": "a", "question": "Who keeps bees?", "answer": "ines  duarte"}]
    rows.append({"id": "b", "question": "Where is the tractor?", "answer": "bar"})
    found = trivium.check("answer", rows, documents=folder)
    assert [(problem.where, problem.kind) for problem in found.problems] == [
        ("b", "answer not in the documents")
    ]
    assert found.sample[0]["answers"][0]["text"] == "Ines Duarte"


@given(
    st.lists(st.text(max_size=40) | st.sampled_from([". ", "word " * 200, "字" * 900])).map("".join)
)
def test_passages_cover_all_of_the_text(text):
    covered = {i for start, end in cut_passages(text) for i in range(start, end)}
    assert all(char.isspace() for i, char in enumerate(text) if i not in covered)
