"""The loop's promises, shown on a tagger."""

import errno
import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import synthetic
import torch
from safetensors.torch import load_file

import trivium
from trivium.api.recipes import RECIPES, load_recipe
from trivium.ops import cpu, int8_training
from trivium.training import folder, learner
from trivium.training.batches import plan_epoch
from trivium.training.folder import read_metrics
from trivium.training.holdout import hold_out
from trivium.training.schedules import rate_share

QUICK = {"min_steps": 0, "batch_examples": 8, "rate": 3e-3, "quiet": True, "threads": 1}


@pytest.fixture
def data(write):
    return write("train.conll", synthetic.entity_file(100))


def command_line(data, model, out, *extra):
    keys = ("min_steps=0", "batch_examples=4", "rate=3e-3", "checkpoint_minutes=0.001")
    options = ["--model", model, "--out", out, "--threads", 1, *(f"--set={key}" for key in keys)]
    return ["-m", "trivium", "train", "tag", *map(str, (data, *options, *extra))]


def assert_same_weights(first, second):
    ours, theirs = (load_file(run / "model.safetensors") for run in (first, second))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_stopped_run_resumes_to_the_same_weights(data, tiny, tmp_path, number):
    model, stopped = tiny("bert", "none"), tmp_path / "stopped"
    line = [sys.executable, *command_line(data, model, stopped, "--epochs", 8, "--dev", "none")]
    with subprocess.Popen(line, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (stopped / folder.CHECKPOINT).exists():
            time.sleep(0.005)
        process.send_signal(number)
    assert "result" not in folder.read_run(stopped)

    keys = QUICK | {"batch_examples": 4, "checkpoint_minutes": 0.001, "epochs": 8, "dev": "none"}
    with pytest.raises(trivium.InputError, match="`rate` has changed"):
        trivium.train("tag", data, model=model, out=stopped, resume=True, **keys | {"rate": 1.0})
    trivium.train("tag", data, model=model, out=stopped, resume=True, **keys)
    trivium.train("tag", data, model=model, out=tmp_path / "whole", **keys)
    assert_same_weights(stopped, tmp_path / "whole")

    data.write_text(synthetic.entity_file(100, seed=1))
    with pytest.raises(trivium.InputError, match="training data has changed"):
        trivium.train("tag", data, model=model, out=stopped, resume=True, **keys)


@pytest.mark.skipif(not cpu.has_int8_path(), reason="this CPU has no int8 path")
@pytest.mark.parametrize("kind", ["bert", "modernbert"])
def test_int8_training_follows_fp32_and_repeats_itself(data, tiny, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(int8_training, "_SHORTEST", 1)
    monkeypatch.setattr(int8_training, "_LEAST_WORK", 1)
    keys = QUICK | {"model": tiny(kind, "none"), "epochs": 4, "dev": "none"}
    curves = []
    for name, precision in (("exact", "fp32"), ("first", "int8"), ("again", "int8")):
        trivium.train("tag", data, out=tmp_path / name, precision=precision, **keys)
        curves.append([record["loss"] for record in read_metrics(tmp_path / name)])
    assert curves[0] != curves[1]
    np.testing.assert_allclose(curves[1], curves[0], rtol=0.1)
    assert_same_weights(tmp_path / "first", tmp_path / "again")


@pytest.mark.parametrize("task", ["answer", "tag", "translate"])
def test_bf16_training_follows_fp32(task, tiny, write, tmp_path):
    data = {
        "answer": write("a.jsonl", synthetic.json_lines(synthetic.questions(40))),
        "tag": write("a.conll", synthetic.entity_file(40)),
        "translate": write("a.tsv", synthetic.pair_file(40)),
    }[task]
    own = {"width": 16} if task == "translate" else {"model": tiny("bert", "none")}
    losses = []
    for precision in ("fp32", "bf16"):
        out, keys = tmp_path / precision, QUICK | own | {"dropout": 0.0, "evaluations": 1}
        trivium.train(task, data, out=out, epochs=2, precision=precision, **keys)
        losses.append(read_metrics(out)[-1]["loss"])
    assert losses[1] == pytest.approx(losses[0], rel=0.03)


def test_two_processes_follow_the_curve_of_one(data, tiny, tmp_path, command):
    model, two = tiny("bert", "none"), tmp_path / "two"
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--standalone", "--local-addr=127.0.0.1"]
    extra = "--epochs", 2, "--set=dropout=0", "--set=accumulate=2", "--precision=fp32"
    subprocess.run(
        [*launch, *command_line(data, model, two, *extra)], check=True, capture_output=True
    )
    keys = QUICK | {"batch_examples": 4, "dropout": 0.0, "accumulate": 2, "precision": "fp32"}
    trivium.train("tag", data, model=model, out=tmp_path / "one", epochs=2, **keys)
    curves = [[record["loss"] for record in read_metrics(tmp_path / run)] for run in ("one", "two")]
    np.testing.assert_allclose(*curves, rtol=2e-3)

    tag = ["tag", str(data), "--model", str(two), "--precision", "fp32"]
    sharded = subprocess.run([*launch, "-m", "trivium", *tag], check=True, capture_output=True)
    assert sharded.stdout.decode() == command(*tag)[1]


def test_a_folder_with_files_is_not_overwritten(data, tiny, tmp_path):
    with pytest.raises(trivium.InputError, match="is not empty"):
        trivium.train("tag", data, model=tiny("bert", "none"), out=tmp_path, **QUICK)
    assert data.exists()


def test_a_full_disk_leaves_the_last_checkpoint(data, tiny, tmp_path, monkeypatch):
    keys = QUICK | {"model": tiny("bert", "none"), "epochs": 2, "out": tmp_path / "run"}
    save, calls = folder.save_file, []

    def filling(tensors, path, metadata):
        calls.append(path)
        if len(calls) > 1:
            path.write_bytes(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        save(tensors, path, metadata)

    with monkeypatch.context() as patch, pytest.raises(trivium.TrainingError, match="No space"):
        patch.setattr(folder, "save_file", filling)
        trivium.train("tag", data, **keys)
    assert folder.RunFolder(tmp_path / "run").load_checkpoint()[0].step > 0
    assert trivium.train("tag", data, resume=True, **keys).steps == 24


def test_a_loss_that_is_not_finite_stops_the_run(data, tiny, tmp_path):
    with pytest.raises(trivium.TrainingError, match="not finite"):
        keys = QUICK | {"rate": 1e30, "clip": 0.0}
        trivium.train("tag", data, model=tiny("bert", "none"), out=tmp_path / "run", **keys)


def test_a_budget_in_minutes_runs_the_whole_schedule(data, tiny, tmp_path, monkeypatch):
    now, update = [time.monotonic()], learner.Learner.update

    def slow_update(*arguments, **keywords):
        now[0] += 1
        return update(*arguments, **keywords)

    monkeypatch.setattr(learner.Learner, "update", slow_update)
    monkeypatch.setattr(
        "trivium.training.clock.time", type("Time", (), {"monotonic": lambda: now[0]})
    )
    keys = QUICK | {"model": tiny("bert", "none"), "started": now[0]}
    run = trivium.train("tag", data, out=tmp_path / "run", minutes=2, **keys)
    rates = [record["rate"] for record in read_metrics(run.folder) if "rate" in record]
    assert 100 < run.seconds <= 120
    assert rates[-1] < max(rates) / 5


def test_find_lr_suggests_a_rate_that_trains(data, tiny, tmp_path):
    keys = {"model": tiny("bert", "none"), "quiet": True}
    result = trivium.find_lr("tag", data, steps=40, plot=tmp_path / "lr.png", **keys)
    run = trivium.train(
        "tag", data, out=tmp_path / "run", rate=result.suggestion, min_steps=150, **keys
    )
    assert run.scores["f1"] > 80
    assert (tmp_path / "lr.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("task", "name"), [(t, n) for t, kind in RECIPES.items() for n in kind.names()]
)
def test_a_printed_recipe_reads_back(task, name, write):
    recipe = load_recipe(task, name)
    assert load_recipe(task, write("mine.toml", recipe.to_toml())).to_toml() == recipe.to_toml()


def test_an_unknown_key_suggests_the_right_one(write):
    with pytest.raises(trivium.InputError, match="did you mean `warmup`"):
        load_recipe("tag", write("mine.toml", "warm_up = 0.1"))


@pytest.mark.parametrize("keys", [{"batch_tokens": 100}, {"batch_examples": 7, "accumulate": 3}])
def test_an_epoch_has_every_example_once(keys):
    lengths = np.random.default_rng(0).integers(1, 300, 500)
    plan = plan_epoch(lengths, load_recipe("tag", **keys), 0)
    assert sorted(np.concatenate([b for update in plan for b in update])) == list(range(500))


@pytest.mark.parametrize("schedule", ["linear", "cosine", "inverse-sqrt", "one-cycle"])
def test_schedules_rise_and_then_fall(schedule):
    shares = np.array([rate_share(schedule, 0.2, done / 100) for done in range(101)])
    assert shares[20] == 1
    assert (np.diff(shares[:21]) > 0).all() and (np.diff(shares[20:]) < 0).all()


def test_held_out_data_shares_no_text_with_training():
    texts = [json.dumps(i % 300) for i in range(30_000)]
    train, dev = hold_out(texts, texts)
    assert len(dev) == 2000
    assert not set(train) & set(dev)
