import json
import os
import shutil
import subprocess
import sys

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import trivium

WORDS = ["The", "Arle", "was", "crossed", "at", "Carlisle"]


@pytest.fixture
def folder(tiny, tmp_path):
    return shutil.copytree(tiny("bert", "tag"), tmp_path / "model")


def tag(folder):
    return trivium.Tagger(folder, precision="fp32").tag(WORDS)


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_old_pickled_weights(folder):
    expected, tensors = tag(folder), load_file(folder / "model.safetensors")
    renamed = {name.replace("Norm.weight", "Norm.gamma"): x for name, x in tensors.items()}
    torch.save(renamed, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    assert tag(folder) == expected


def test_a_pickle_that_would_run_code_is_refused(folder):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(folder / "ran"),)

    torch.save({"weight": MakesFolder()}, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(trivium.ModelError, match="more than plain weights"):
        tag(folder)
    assert not (folder / "ran").exists()


def test_sharded_weights(tiny, folder):
    (folder / "model.safetensors").unlink()
    model = transformers.AutoModelForTokenClassification.from_pretrained(tiny("bert", "tag"))
    model.save_pretrained(folder, max_shard_size="40KB")
    assert len(list(folder.glob("*.safetensors"))) > 1
    assert tag(folder) == tag(tiny("bert", "tag"))


def test_a_tokenizer_without_its_json_is_converted(folder):
    expected = tag(folder)
    vocabulary = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
    (folder / "tokenizer.json").unlink()
    with pytest.raises(trivium.ModelError, match="no tokenizer"):
        tag(folder)
    (folder / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)))
    assert tag(folder) == expected


@pytest.mark.parametrize("kind", ["bert", "modernbert"])
@pytest.mark.parametrize("claims", [None, [], ["BertForTokenClassification"]])
def test_an_encoder_with_no_head_is_refused(tiny, tmp_path, kind, claims):
    folder = shutil.copytree(tiny(kind, "none"), tmp_path / "model")
    if claims is not None:
        edit_config(folder, architectures=claims)
    with pytest.raises(trivium.ModelError, match=r"no head trained|no trained weights"):
        trivium.Tagger(folder)


def test_a_model_for_another_job_is_refused(tiny):
    with pytest.raises(trivium.ModelError, match="for `tag`, not for `answer`"):
        trivium.Answerer(tiny("bert", "tag"))


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("config.json", "config.json"),
        ("model.safetensors", "damaged"),
        ("tokenizer.json", "tokenizer"),
    ],
)
def test_a_file_cut_short_is_named(folder, file, message):
    (folder / file).write_bytes((folder / file).read_bytes()[:100])
    with pytest.raises(trivium.ModelError, match=message):
        tag(folder)


def test_settings_that_contradict_the_weights(folder):
    edit_config(folder, intermediate_size=99)
    with pytest.raises(trivium.ModelError, match="shape"):
        tag(folder)


@pytest.mark.hub
def test_a_cached_model_works_offline_and_another_says_why_not(published):
    def run(name):
        line = [sys.executable, "-m", "trivium", "tag", "--text", "In Oslo.", "--model", name]
        return subprocess.run(
            line, env=os.environ | {"HF_HUB_OFFLINE": "1"}, capture_output=True, text=True
        )

    assert run(published("dslim/bert-base-NER")).stdout == "In [Oslo LOC].\n"
    missing = run("nobody/nothing")
    assert missing.returncode == 2
    assert "HF_HUB_OFFLINE forbids" in missing.stderr


@pytest.mark.parametrize(("version", "is_used"), [("4.18.0", False), ("5.1.0", True)])
def test_a_marian_head_that_transformers_4_ignored_is_ignored(tiny, tmp_path, version, is_used):
    folder = shutil.copytree(tiny("marian", "translate"), tmp_path / "marian")
    stored, settings = load_file(folder / "model.safetensors"), folder / "config.json"
    head = torch.randn_like(stored["model.shared.weight"])
    save_file(stored | {"lm_head.weight": head}, tmp_path / "new")
    (tmp_path / "new").replace(folder / "model.safetensors")
    changed = json.loads(settings.read_bytes()) | {"transformers_version": version}
    settings.write_text(json.dumps(changed))
    found = trivium.Translator(folder, precision="fp32").engine.network.head.weight
    assert torch.equal(found, head if is_used else stored["model.shared.weight"])
