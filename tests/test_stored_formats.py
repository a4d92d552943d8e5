"""What a release has stored opens in every later one. The fixtures are never rewritten."""

import json
import shutil
from pathlib import Path

import pytest

import trivium

FIXTURES = Path(__file__).parent / "fixtures/format-1"
RUNS = json.loads((FIXTURES / "runs.json").read_text())


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "stored"))


def test_models_give_the_results_that_they_gave(stored):
    [sentence] = trivium.Tagger("tagger", precision="fp32").tag("Ana du water don't.")
    assert [(word.form or word.text, word.tag) for word in sentence.words] == [
        ("Ana", "PROPN"), ("de", "ADP"), ("le", "DET"), ("water", "NOUN"),
        ("do", "AUX"), ("n't", "PART"), (".", "PUNCT"),
    ]  # fmt: skip
    answer = trivium.Answerer("answerer", precision="fp32").answer("what", "the 7 of a")
    assert answer.score == pytest.approx(0.6835, abs=1e-3)
    for name, text in (("transformer", "four four four four"), ("gru", "three three two two")):
        assert (
            trivium.Translator(name, precision="fp32").translate("un deux trois six").text == text
        )


@pytest.mark.parametrize("name", RUNS)
def test_checkpoints_resume(name, stored, capfd):
    run = trivium.train(**RUNS[name], out=name, resume=True)
    assert "Resuming after step" in capfd.readouterr().err
    assert run.steps in (120, 180)


@pytest.mark.parametrize("file", ["trivium.json", "run.json"])
def test_a_newer_format_is_refused(file, stored):
    path = Path("tagger", file)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(trivium.TriviumError, match="newer Trivium"):
        trivium.Tagger("tagger")
        trivium.train(**RUNS["tagger"], out="tagger", resume=True)
