import json

import pytest
import synthetic

import trivium

QUICK = {"min_steps": 0, "batch_examples": 8, "rate": 3e-3, "epochs": 10, "quiet": True}


@pytest.mark.parametrize("labelled", [True, False])
def test_a_tagger_is_shrunk(labelled, tiny, write, tmp_path):
    data = write("a.conll", synthetic.entity_file(150))
    teacher = trivium.train("tag", data, model=tiny("bert", "none"), out=tmp_path / "a", **QUICK)
    if not labelled:
        sentences = (" ".join(word for word, _ in s) for s in synthetic.entity_sentences(150, 1))
        data = write("b.txt", "\n\n".join(sentences))
    result = trivium.shrink(teacher, data, out=tmp_path / "b", **QUICK)
    assert result.is_labelled == labelled
    assert result.after.score > 90
    assert result.after.megabytes < result.before.megabytes
    assert json.loads((tmp_path / "b/config.json").read_text())["num_hidden_layers"] == 1


def test_an_answerer_is_shrunk_from_unlabelled_questions(tiny, tmp_path):
    rows = list(synthetic.questions(150))
    teacher = trivium.train("answer", rows, model=tiny("bert", "none"), out=tmp_path / "a", **QUICK)
    bare = [{"question": row["question"], "context": row["context"]} for row in rows]
    result = trivium.shrink(
        teacher, bare, dev=list(synthetic.questions(30, 1)), out=tmp_path / "b", **QUICK
    )
    assert result.is_labelled and result.after.score > 90


@pytest.fixture(scope="module")
def translator(tmp_path_factory):
    rows = [{"fr": a, "en": b} for a, b in synthetic.number_pairs(1500)]
    keys = {
        "width": 48,
        "encoder_layers": 1,
        "decoder_layers": 2,
        "rate": 0.02,
        "batch_tokens": 800,
    }
    keys |= {"epochs": 12, "min_steps": 0, "dropout": 0.0, "evaluations": 1, "quiet": True}
    return trivium.train("translate", rows, out=tmp_path_factory.mktemp("translator"), **keys)


def test_a_translator_is_shrunk_from_source_lines(translator, write, tmp_path):
    lines = write("a.txt", "\n".join(source for source, _ in synthetic.number_pairs(800, 1)))
    result = trivium.shrink(translator, lines, out=tmp_path / "b", **QUICK | {"epochs": 5})
    assert result.before.score == pytest.approx(100, abs=2) and result.after.score > 80
    assert json.loads((tmp_path / "b/config.json").read_text())["decoder_layers"] == 1


@pytest.mark.parametrize(
    ("kind", "task", "name"), [("bert", "answer", "out"), ("roberta", "tag", "a.onnx")]
)
def test_onnx_agrees(kind, task, name, tiny, tmp_path):
    result = trivium.export(tiny(kind, task), to="onnx", out=tmp_path / name)
    assert result.agreement == 100 and result.largest_logit_error < 1e-3
    assert result.path.is_file() == name.endswith(".onnx")
    with pytest.raises(trivium.InputError, match="exists"):
        trivium.export(tiny(kind, task), to="onnx", out=tmp_path / name)


def test_ctranslate2_decodes_a_trained_model_alike(translator, tmp_path):
    assert trivium.export(translator, to="ctranslate2", out=tmp_path / "out").agreement == 100
    with pytest.raises(trivium.ModelError, match="cannot go to onnx"):
        trivium.export(translator, to="onnx", out=tmp_path / "other")
