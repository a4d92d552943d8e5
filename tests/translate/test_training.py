import json

import pytest
import synthetic
import torch
import torch.nn.functional as F
import transformers
from safetensors.torch import load_file

import trivium
from trivium.files.lines import TextFile
from trivium.ops import Linear, TorchOps
from trivium.ops.losses import output_loss
from trivium.training import learner
from trivium.training.folder import read_metrics
from trivium.translate.corpus import Corpus
from trivium.translate.recipe import TranslateRecipe
from trivium.translate.routes import _variety

SMALL = {"width": 48, "encoder_layers": 1, "decoder_layers": 1, "quiet": True, "threads": 1}
GRU = SMALL | {
    "encoder_width": 64,
    "decoder_width": 64,
    "rate": 0.015,
    "epochs": 22,
    "output_dropout": 0.0,
}
SETTINGS = {
    "gru": GRU,
    "gru-forced": GRU,
    "gru-attention": GRU | {"epochs": 8},
    "transformer": SMALL
    | {"heads": 4, "inner_width": 96, "rate": 0.01, "epochs": 20, "dropout": 0.0},
    "default": SMALL
    | {"epochs": 12, "min_steps": 0, "batch_tokens": 800, "rate": 0.02, "dropout": 0.0},
}
TEST = list(synthetic.number_pairs(20, seed=1))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root, runs = tmp_path_factory.mktemp("translators"), {}
    (root / "train.tsv").write_text(synthetic.pair_file(1500))

    def train(name):
        if name not in runs:
            keys = SETTINGS[name] | {"out": root / name, "recipe": name, "evaluations": 1}
            runs[name] = trivium.train("translate", root / "train.tsv", **keys)
        return runs[name]

    return train


@pytest.mark.parametrize("name", SETTINGS)
def test_each_recipe_learns_to_reverse(name, trained):
    run = trained(name)
    assert run.scores["bleu"] > 80
    assert run.scores["forced_accuracy"] > 90
    assert ("case:lc" in run.scores["signature"]) == (name != "default")
    translator = trivium.Translator(run)
    assert (translator.source, translator.target) == ("fr", "en")
    outputs = translator.translate_many(source for source, _ in TEST)
    assert sum(found.text == wanted for found, (_, wanted) in zip(outputs, TEST, strict=True)) >= 12


@pytest.mark.parametrize("name", ["transformer", "default"])
def test_transformers_decodes_a_trained_model_alike(name, trained):
    folder, sources = trained(name).folder, [source for source, _ in TEST]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    ids = model.generate(**tokenizer(sources, return_tensors="pt", padding=True), num_beams=1)
    ours = trivium.Translator(folder, precision="fp32", beam=1).translate_many(sources)
    assert [one.text for one in ours] == tokenizer.batch_decode(ids, skip_special_tokens=True)
    assert tokenizer.pad_token_id == model.config.vocab_size - 1
    assert not model.get_input_embeddings().weight[-1].any()


def test_attention_is_drawn_and_runs_are_compared(trained, command, tmp_path, write):
    [found] = trivium.Translator(trained("gru-attention")).attention("un deux trois quatre")
    assert found.weights.shape == (len(found.target), 5)
    assert found.weights.sum(1) == pytest.approx(1, abs=1e-5)
    with pytest.raises(trivium.ModelError, match="has no attention"):
        trivium.Translator(trained("gru")).attention("un deux")

    picture = tmp_path / "attention.png"
    command(
        "translate",
        "--text",
        "un deux six cinq",
        "--model",
        trained("default").folder,
        "--attention",
        picture,
    )
    test, folders = (
        write("test.tsv", synthetic.pair_file(30, 2)),
        [trained(n).folder for n in ("gru", "default")],
    )
    code, out, _ = command("compare", *folders, "--test", test, "-o", tmp_path / "curves.png")
    assert code == 0
    assert f"{trained('gru').scores['bleu']:.2f}" in out.splitlines()[1]
    assert picture.exists() and (tmp_path / "curves.png").exists()


@pytest.mark.parametrize("kind", ["marian", "marian-separate", "t5", "flan-t5", "mt5"])
def test_fine_tuning_lowers_the_loss_that_transformers_sees(kind, tiny, tmp_path):
    pairs = [{"en": b, "fr": a} for a, b in synthetic.number_pairs(64)]
    keys = {"source": "en", "target": "fr", "rate": 5e-3, "min_steps": 40, "quiet": True}
    run = trivium.train(
        "translate", pairs, model=tiny(kind, "translate"), out=tmp_path / "run", dev="none", **keys
    )
    route = trivium.Translator(run, precision="fp32").route
    [source], [target] = route.vocabulary.encode_pairs([pairs[0]["en"]], [pairs[0]["fr"]])
    inputs = {
        "input_ids": torch.tensor(route.tokens(source).ids[None]),
        "labels": torch.tensor([[*target, *route.after]]),
    }
    before, after = (
        transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)(**inputs).loss
        for folder in (tiny(kind, "translate"), run.folder)
    )
    assert after < before / 2


@pytest.mark.parametrize("name", ["gru-forced", "default"])
@pytest.mark.parametrize("stop", [13, 18])
def test_resuming_gives_the_same_weights(name, stop, write, tmp_path, monkeypatch):
    data, update = write("train.tsv", synthetic.pair_file(35)), learner.Learner.update
    keys = SMALL | {"recipe": name, "dev": "none", "epochs": 3, "batch_examples": 4, "min_steps": 0}
    keys |= {"checkpoint_minutes": 1e-9, "min_count": 1}

    def failing(self, batches, *, step, **rest):
        if step == stop:
            raise KeyboardInterrupt
        return update(self, batches, step=step, **rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(learner.Learner, "update", failing)
        trivium.train("translate", data, out=tmp_path / "a", **keys)
    runs = [
        trivium.train("translate", data, out=tmp_path / x, resume=x == "a", **keys) for x in "ab"
    ]
    torch.testing.assert_close(
        *(load_file(run.folder / "model.safetensors") for run in runs), rtol=0, atol=0
    )


@pytest.mark.parametrize("outputs", [slice(None), torch.arange(0, 9000, 2)])
def test_the_fused_loss_has_the_gradients_of_the_plain_one(outputs):
    torch.manual_seed(0)
    head, states = Linear(16, 9000), torch.randn(600, 16, requires_grad=True)
    head.weight.data.normal_(), head.bias.data.normal_()
    places = torch.randint(4500, (600,))
    logits = F.linear(states, head.weight[outputs], head.bias[outputs])
    plain = F.cross_entropy(logits, places, reduction="sum", label_smoothing=0.1)
    fused = output_loss(
        states, head, outputs, torch.arange(9000)[outputs][places], 0.1, TorchOps()
    ).total
    found, expected = (
        (x, *torch.autograd.grad(x / 3, [states, *head.parameters()])) for x in (fused, plain)
    )
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)


def test_every_dropped_pair_is_counted(write):
    rows = [
        "Why not? I ask.\tPourquoi pas ? Dis.",
        "Who came?\t",
        "Hello?\tAllô ?",
        "Why. Not?\tOui ?",
    ]
    rows += [
        "why not?\tx?",
        "Why  not?\tpourquoi pas ?",
        "What now?\tEt alors ?",
        "When?\tOh ! Quand ?",
    ]
    data, dev = write("train.tsv", "\n".join(rows)), write("dev.tsv", "What now?\tEt alors ?")
    recipe = TranslateRecipe(source="en", target="fr", questions_only=True, deduplicate=True)
    corpus = Corpus(TextFile(data), TextFile(dev), recipe)
    assert [pair[1:] for pair in corpus.sample(10)] == [("Why not?", "Pourquoi pas ?")]
    assert list(corpus.dropped.counts.values()) == [5, 1, 1]


@pytest.mark.parametrize("vocabulary", ["words", "subwords"])
def test_a_learnt_vocabulary_gives_the_text_back(vocabulary, tmp_path):
    texts = [
        "L'homme (qui dort) n'a pas d'idée !",
        "Don't pay $3.50, O'Brien's \"friend\" said.",
        "你好，世界。",
    ]
    rows = [{"source": text, "target": text} for text in texts]
    keys = SMALL | {
        "vocabulary": vocabulary,
        "min_count": 1,
        "epochs": 1,
        "min_steps": 0,
        "dev": "none",
    }
    run = trivium.train("translate", rows, out=tmp_path / "run", **keys)
    own = trivium.Translator(run).route.vocabulary
    assert [own.decode(own.encode(text)) for text in texts] == texts
    assert own.lacks("🐔") and not own.lacks("é")
    assert not any(
        str(tmp_path.parent).encode() in (run.folder / n).read_bytes()
        for n in ("trivium.json", "config.json")
    )
    assert json.loads((run.folder / "config.json").read_text())["model_type"] == "marian"
    assert transformers.AutoTokenizer.from_pretrained(run.folder)(texts[0]).input_ids == [
        *own.encode(texts[0]),
        0,
    ]


def test_a_trained_model_goes_on_in_its_own_languages_at_a_gentle_rate(trained, write, tmp_path):
    rows = [{"en": b, "fr": a} for a, b in synthetic.number_pairs(100, 3)]
    recipe, start = write("mine.toml", "min_steps = 5"), trained("default")
    run = trivium.train(
        "translate", rows, model=start, recipe=recipe, out=tmp_path / "run", quiet=True
    )
    saved = json.loads((run.folder / "trivium.json").read_text())
    assert (saved["source"], saved["recipe"]["optimiser"]) == ("fr", "adamw")
    assert read_metrics(run.folder)[-1]["loss"] < 1.5


@pytest.mark.parametrize(
    ("asked", "marker"), [("zh", "cmn"), ("zh-TW", "cmn_Hant"), ("zh-Hant", "cmn_Hant")]
)
def test_the_script_that_was_asked_for_is_chosen(asked, marker):
    assert _variety(["cmn_Hant", "cmn", "cmn_Latn"], "zh", asked) == marker
