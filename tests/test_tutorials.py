"""Each tutorial's commands run as written, on tiny models and made-up data."""

import gzip
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import synthetic
import transformers

from trivium.cli import app

ROOT = Path(__file__).parents[1]
QUICK = ["--set=min_steps=0", "--set=evaluations=1"]
SMALL = ["width=16", "encoder_width=16", "decoder_width=16", "inner_width=16", "encoder_layers=1"]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def walk(page, extra, replaced=()):
    """Gives the names of the commands that ran."""
    text, done = (ROOT / "docs" / "tutorials" / page).read_text("utf-8"), []
    for line in "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).splitlines():
        for old, new in replaced:
            line = line.replace(old, new)
        match shlex.split(line):
            case ["python", script]:
                subprocess.run([sys.executable, ROOT / script], check=True)
            case ["echo", content, ">", file]:
                Path(file).write_text(content + "\n", encoding="utf-8")
            case ["trivium", name, *arguments] if name not in ("data", "serve"):
                status = app([name, *arguments, *extra.get(name, ())], standalone_mode=False)
                assert not status or name == "check"
                done.append(name)
    return done


def test_manuals(tiny):
    shutil.copytree(tiny("bert", "answer"), "long")
    config = transformers.AutoConfig.from_pretrained("long", max_position_embeddings=512)
    transformers.AutoModelForQuestionAnswering.from_config(config).save_pretrained("long")
    replaced = [("deepset/roberta-base-squad2", "long"), ("--minutes 3", "--epochs 0.1")]
    done = walk("manuals.md", {"train": QUICK}, replaced)
    assert done == ["answer", "answer", "check", "train", "evaluate"]
    assert len(Path("answered.csv").read_text("utf-8").splitlines()) > 40
    assert "tuned" in Path("report.html").read_text("utf-8")


def test_treebank(tiny):
    from udtools import Validator

    Path("sequoia").mkdir()
    for seed, part in enumerate(("train", "dev")):
        Path(f"sequoia/fr_sequoia-ud-{part}.conllu").write_text(synthetic.treebank(60, seed))
    walk("treebank.md", {"train": [*QUICK, f"--model={tiny('bert', 'none')}"]})
    assert re.search(r"\d-\d\tdu\t", Path("notes.conllu").read_text("utf-8"))
    assert Validator(lang="fr", level=1).validate_files(["notes.conllu"]).passed()


def test_ladder(capfd):
    Path("multi30k").mkdir()
    for seed, part in enumerate(("train", "val", "test_2016_flickr")):
        sides = zip(*synthetic.number_pairs(70, seed), strict=True)
        for language, lines in zip(("fr", "en"), sides, strict=True):
            content = gzip.compress("\n".join(lines).encode())
            Path(f"multi30k/{part}.{language}.gz").write_bytes(content)
    small = [*QUICK, *(f"--set={key}" for key in SMALL)]
    done = walk("ladder.md", {"train": small, "find-lr": [*small, "--steps=10"]})
    assert done.count("train") == 4
    [row] = re.findall(r"(?m)^gru-attention .*", capfd.readouterr().out)
    assert len(re.findall(r"\([\d.]+ to [\d.]+\)", row)) == 2  # on dev and on the test
    assert all(Path(f"{name}.png").exists() for name in ("find-lr", "compare", "map"))
