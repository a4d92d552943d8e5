import json
import subprocess
import sys

import pytest


def test_help_does_not_import_pytorch():
    line = [sys.executable, "-X", "importtime", "-m", "trivium", "tag", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "Example" in done.stdout
    assert " trivium.cli" in done.stderr
    assert " torch" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tag", "missing.txt"], "cannot read missing.txt"),
        (["tag", "--text", "a", "--model", "./nowhere"], "no model folder"),
        (["translate", "--text", "a"], "--from and --to"),
        (["answer"], "give a question"),
        (["evaluate", "tag", "a.conll"], "give --model or"),
    ],
)
def test_bad_usage_is_one_line_and_exit_2(command, arguments, message):
    code, out, err = command(*arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_answers_can_be_scored_as_the_model_is(command, tiny, write, tmp_path):
    row = {"question": "Who?", "context": "Ann came \ud83d home.", "answers": ["Ann came home"]}
    data, model = write("a.jsonl", json.dumps(row | {"id": 7})), tiny("bert", "answer")
    assert (
        command("answer", "--input", data, "--model", model, "-o", tmp_path / "out.jsonl")[0] == 0
    )
    record = json.loads((tmp_path / "out.jsonl").read_text())
    assert list(record) == [
        "id",
        "answer",
        "start",
        "end",
        "score",
        "document",
        "candidates",
        "warnings",
    ]
    assert row["context"][record["start"] : record["end"]] == record["answer"]
    from_file = command(
        "evaluate", "answer", data, "--predictions", tmp_path / "out.jsonl", "--json"
    )
    assert from_file[1] == command("evaluate", "answer", data, "--model", model, "--json")[1]
    assert json.loads(from_file[1])["count"] == 1


def test_a_bad_row_gets_a_record_and_exit_2(command, tiny):
    rows = b'{"id": "a", "question": "Who?"}\n{"id": "b", "question": "Who?", "context": "Ann"}\n'
    code, out, _ = command("answer", "--input", "-", "--model", tiny("bert", "answer"), stdin=rows)
    refused, answered = map(json.loads, out.splitlines())
    assert (code, list(refused), answered["answer"]) == (2, ["id", "error"], "Ann")


def test_piped_conllu_stays_conllu(command, tiny):
    model = tiny("bert", "tag")
    _, first, _ = command(
        "tag", "--text", "We left. It rained.", "--format", "conllu", "--model", model
    )
    assert "# text = It rained.\n1\tIt\t_\t_\t_\t_\t_\t_\t_\tNER=" in first
    assert command("tag", "--model", model, stdin=first.encode())[1] == first


def test_translate_keeps_lines_and_never_overwrites_its_input(command, tiny, write):
    path, model = write("a.txt", "Hello\u2028there.\r\n\n  12"), tiny("marian", "translate")
    assert command("translate", path, "--model", model)[1].split("\r\n")[1] == "\n  12\n"
    assert command("translate", path, "--model", model, "--output", path)[0] == 2
    assert path.read_text().endswith("  12")


@pytest.mark.hub
def test_demo(command, published):
    for name in (
        "distilbert/distilbert-base-cased-distilled-squad",
        "dslim/bert-base-NER",
        "google-t5/t5-small",
    ):
        published(name)
    code, out, _ = command("demo")
    assert code == 0
    assert all(part in out for part in ("retired fishermen  ", "[Geneva LOC]", "Le phare"))
