import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny import ENCODERS, TRANSLATORS

import trivium
from trivium.ops import cpu
from trivium.runtime.samples import samples
from trivium.tag import predictor as tag_predictor
from trivium.tag.words import word_logits
from trivium.translate.decoding import decoder_trial

needs_int8 = pytest.mark.skipif(not cpu.has_int8_path(), reason="this CPU has no int8 path")
SENTENCES = [sample.text.split() for sample in samples("check")[:4]]


def logits(tagger, sentences=SENTENCES):
    return np.concatenate(
        [x for _, x in word_logits(tagger.engine, tagger.tokenizer, enumerate(sentences))]
    )


def relative_error(found, expected):
    return np.sqrt(np.mean((found - expected) ** 2)) / expected.std()


@pytest.fixture(params=["avx512-vnni", "avx-vnni", "avx2", "onednn"])
def kernel(request, monkeypatch):
    from trivium.ops.int8.products import available_multipliers

    if request.param not in available_multipliers():
        pytest.skip(f"this CPU cannot run the {request.param} product")
    monkeypatch.setenv("TRIVIUM_INT8_KERNEL", request.param)


@needs_int8
@pytest.mark.parametrize("kind", ENCODERS)
def test_int8_encoders_follow_fp32_whatever_the_batch(tiny, kernel, kind):
    fast, exact = (trivium.Tagger(tiny(kind, "tag"), precision=p) for p in ("int8", "fp32"))
    assert 0 < relative_error(logits(fast), logits(exact)) < 0.04
    alone = np.concatenate([logits(fast, [words]) for words in SENTENCES])
    np.testing.assert_allclose(alone, logits(fast), atol=1e-5)


@needs_int8
@pytest.mark.parametrize("kind", TRANSLATORS)
@torch.no_grad()
def test_int8_decoders_follow_fp32_whatever_the_batch(tiny, kernel, kind):
    exact, fast = (
        trivium.Translator(tiny(kind, "translate"), target="fr", precision=p, device="cpu")
        for p in ("fp32", "int8")
    )
    trial = decoder_trial(exact.route)
    expected, found = (
        trial.logits(t.engine.network, t.engine.ops, samples("check")) for t in (exact, fast)
    )
    assert 0 < relative_error(found, expected) < 0.15
    lines = [" ".join(words[:n]) for n, words in enumerate(SENTENCES, 2)]
    assert list(fast.translate_many(lines)) == [fast.translate(line) for line in lines]


@needs_int8
@pytest.mark.parametrize("threads", [3, 20])
def test_helpers_do_not_change_a_lone_result(tiny, threads):
    words = [word for sentence in SENTENCES for word in sentence][:30]
    alone, helped = (
        trivium.Tagger(tiny("bert", "tag"), precision="int8", threads=n) for n in (1, threads)
    )
    for _ in range(10):
        np.testing.assert_allclose(logits(helped, [words]), logits(alone, [words]), atol=1e-6)


@needs_int8
@pytest.mark.parametrize("pass_tokens", [1, 50])
def test_sources_encoded_in_several_passes_translate_the_same(tiny, monkeypatch, pass_tokens):
    translator = trivium.Translator(tiny("t5", "translate"), target="fr", precision="int8", beam=3)
    lines = [" ".join(words[:n]) for words in SENTENCES for n in (1, 3, 6)]
    expected = list(translator.translate_many(lines))
    monkeypatch.setattr(translator.engine.ops, "max_pass_tokens", pass_tokens)
    assert list(translator.translate_many(lines)) == expected


@needs_int8
@torch.no_grad()
def test_sparse_layers_follow_fp32(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("TRIVIUM_CACHE", str(tmp_path))
    monkeypatch.setenv("TRIVIUM_INT8_KERNEL", "avx2")
    monkeypatch.setattr("trivium.runtime.int8.MAX_DENSITY", 1)
    exact, fast = (
        trivium.Translator(tiny("t5", "translate"), target="fr", precision=p, device="cpu")
        for p in ("fp32", "int8")
    )
    assert fast.engine.ops._sparse
    trial = decoder_trial(exact.route)
    expected, found = (
        trial.logits(t.engine.network, t.engine.ops, samples("check")) for t in (exact, fast)
    )
    assert 0 < relative_error(found, expected) < 0.15


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
@pytest.mark.parametrize("kind", ["bert", "modernbert"])
def test_half_precisions_follow_fp32(tiny, kind, precision):
    half, exact = (trivium.Tagger(tiny(kind, "tag"), precision=p) for p in (precision, "fp32"))
    assert 0 < relative_error(logits(half), logits(exact)) < 0.03


@needs_int8
def test_auto_steps_up_when_the_check_fails(tiny, monkeypatch):
    assert trivium.Tagger(tiny("bert", "tag"), device="cpu").precision == "int8"
    monkeypatch.setattr(tag_predictor, "LOGIT_TOLERANCE", 1e-6)
    assert trivium.Tagger(tiny("bert", "tag"), device="cpu").precision == "fp32"


def test_a_cpu_with_no_fast_path_runs_fp32(tiny, monkeypatch):
    monkeypatch.setattr(cpu, "features", frozenset)
    assert trivium.Tagger(tiny("bert", "tag"), device="cpu").precision == "fp32"
    with pytest.raises(trivium.InputError, match="AVX2"):
        trivium.Tagger(tiny("bert", "tag"), precision="int8")


@needs_int8
def test_new_weights_at_an_old_path_are_not_served_from_the_cache(tiny, tmp_path):
    folder = shutil.copytree(tiny("bert", "tag"), tmp_path / "model")
    before = logits(trivium.Tagger(folder, precision="int8"))
    tensors = {name: x.clone() for name, x in load_file(folder / "model.safetensors").items()}
    tensors["bert.encoder.layer.1.output.dense.weight"] *= -3
    save_file(tensors, folder / "model.safetensors")
    after, exact = (logits(trivium.Tagger(folder, precision=p)) for p in ("int8", "fp32"))
    assert relative_error(after, exact) < 0.04 < relative_error(before, exact)


@needs_int8
def test_a_damaged_or_unwritable_cache_only_costs_time(tiny, tmp_path, monkeypatch, write):
    monkeypatch.setenv("TRIVIUM_CACHE", str(tmp_path))
    expected = logits(trivium.Tagger(tiny("bert", "tag"), device="cpu"))
    for entry in tmp_path.glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:20])
    np.testing.assert_array_equal(
        logits(trivium.Tagger(tiny("bert", "tag"), device="cpu")), expected
    )
    monkeypatch.setenv("TRIVIUM_CACHE", str(write("not a folder", "")))
    np.testing.assert_array_equal(
        logits(trivium.Tagger(tiny("bert", "tag"), device="cpu")), expected
    )


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_cuda_follows_the_cpu(tiny):
    gpu, exact = (
        trivium.Tagger(tiny("bert", "tag"), device="cuda"),
        trivium.Tagger(tiny("bert", "tag"), device="cpu", precision="fp32"),
    )
    assert relative_error(logits(gpu), logits(exact)) < 0.03
    on_gpu, on_cpu = (
        trivium.Translator(tiny("t5", "translate"), target="fr", device=d, precision="fp32")
        for d in ("cuda", "cpu")
    )
    assert on_gpu.translate("Good night.") == on_cpu.translate("Good night.")
