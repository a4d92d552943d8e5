import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

import trivium
from trivium.files.lines import TextFile
from trivium.tag.entities import Scheme, chunks
from trivium.tag.formats import detect, read_word_file
from trivium.tag.score import score_tags

NER = ["O", "B-LOC", "I-LOC"]
CONLLU = (
    "\ufeff# free comment\r\n"
    "1-2\tdu\t_\t_\t_\t_\t_\t_\t_\t_\r\n"
    "1\tde\tde\t{}\t_\t_\t0\troot\t_\tA=1|A=2{}\r\n"
    "1.1\tx\t_\t_\t_\t_\t_\t_\t_\t_\r\n"
    "2\t#\tle\t{}\t_\t_\t1\tdet\t_\t{}"
)


def retag(path, labels, column=None):
    file = read_word_file(TextFile(path))
    tags = [[labels[-1]] * len(words) for words in file.words()]
    return "".join(file.with_tags(file.find_column(column, labels), tags))


def test_conllu_changes_only_in_the_models_field(write):
    path = write("a.conllu", CONLLU.format("ADP", "", "DET", "_"))
    assert retag(path, ["NOUN", "VERB"]) == CONLLU.format("VERB", "", "VERB", "_")
    with_entities = CONLLU.format("ADP", "|NER=I-LOC", "DET", "NER=I-LOC")
    assert retag(path, NER) == retag(write("b.conllu", with_entities), NER) == with_entities


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "-DOCSTART- -X- O O\n\n#a  NN B-NP O\r\n# NN I-NP B-PER",
            "-DOCSTART- -X- O O\n\n#a  NN B-NP *\r\n# NN I-NP *",
        ),
        (
            "# text = a b\n1\ta\tO\t-\n2\tb c\tO\t-\n\t\n",
            "# text = a b\n1\ta\t*\t-\n2\tb c\t*\t-\n\t\n",
        ),
        ("\ufeffa\nb\n", "\ufeffa\t*\nb\t*\n"),
        ("\u00a0\tB-person\n\u200b\tO\n", "\u00a0\t*\n\u200b\t*\n"),
        ("a NN _\nb VB _\n", "a NN *\nb VB *\n"),
    ],
)
def test_the_column_that_fits_is_filled(write, before, after):
    assert retag(write("a.conll", before), NER) == after.replace("*", "I-LOC")


@pytest.mark.parametrize(
    "content", ["a NN\nb VB\n", "a B-LOC O\nb O B-LOC\n", "a NN B-NP\nb VB B-VP\n"]
)
def test_an_unclear_column_is_never_guessed(write, content):
    with pytest.raises(trivium.InputError, match="--column"):
        retag(write("a.conll", content), NER)
    assert retag(write("a.conll", content), NER, column=2).split()[1] == "I-LOC"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.conllu", "1" + "\t_" * 9 + "\n2\tshort\t_\n"),
        ("a.conllu", ("1" + "\t_" * 9 + "\n") * 2),
        ("a.conll", "a O\nb\nc O\n"),
    ],
)
def test_a_broken_row_is_named(write, name, content):
    with pytest.raises(trivium.InputError, match=f"{name}, line 2"):
        read_word_file(TextFile(write(name, content)))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (CONLLU, "conllu"),
        ("a\tNN\nb\tVB", "columns"),
        ("a O\nb B-X", "columns"),
        ("Good day\nMy dear", "text"),
        ("", "text"),
    ],
)
def test_formats_are_told_by_content(content, expected):
    assert detect(TextFile("-"), content.splitlines(keepends=True)) == expected


@given(st.lists(st.sampled_from(["O", *(f"{p}-{label}" for p in "BIES" for label in "XY")])))
def test_entities_match_seqeval_and_survive_every_scheme(tags):
    found = chunks(tags)
    assert [(label, first, end - 1) for first, end, label in found] == get_entities(tags)
    for example in ("B-X", "S-X", "U-X"):
        assert chunks(Scheme.of([example]).spell(found, len(tags))) == found


def test_scores():
    scores = score_tags([["B-A", "I-A", "O", "B-A", "B-B"]], [["B-A", "O", "O", "B-A", "O"]])
    assert (scores.count, scores.accuracy, scores.precision, scores.f1) == (5, 60, 50, 40)
    assert score_tags([["I-A", "I-A", "O"]], [["B-A", "E-A", "O"]]).accuracy == 100
    assert score_tags([["NOUN", "VERB"]], [["NOUN", "X"]]).f1 is None


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ("a B-LOC\n", "2 words"),
        ("a B-place\nb O\n", "no label in common"),
        ("x B-LOC\ny O\n", "same words"),
    ],
)
def test_files_that_do_not_belong_together_are_refused(write, predicted, message):
    with pytest.raises(trivium.InputError, match=message):
        trivium.evaluate(
            "tag", write("gold.conll", "a B-LOC\nb O\n"), predictions=write("p.conll", predicted)
        )


@pytest.mark.data
def test_the_published_wnut_score(shared):
    folder = shared / "data/wnut17"
    scores = trivium.evaluate(
        "tag", folder / "emerging.test.annotated", predictions=folder / "submission-uh-ritual.txt"
    )
    assert round(scores.f1, 2) == 41.86
