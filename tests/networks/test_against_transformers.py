import numpy as np
import pytest
import torch
import transformers
from tiny import AUTO, ENCODERS, TRANSLATORS

import trivium
from trivium.checkpoints import Checkpoint, weights
from trivium.checkpoints.tokenizer_files import load_tokenizer
from trivium.ops import TorchOps
from trivium.text.packing import Batch

SENTENCES = [
    "The bridge was built of timber.",
    "Yes",
    "Who designed the second bridge over the river?",
]


def hub(*values):
    return pytest.param(*values, marks=pytest.mark.hub)


@pytest.fixture
def folder(tiny, published):
    return lambda model, task: (
        Checkpoint.open(published(model)).folder if "/" in model else tiny(model, task)
    )


@pytest.mark.parametrize(
    ("model", "task"),
    [
        *((kind, task) for kind in [*ENCODERS, "modernbert"] for task in ("answer", "tag")),
        hub("distilbert/distilbert-base-cased-distilled-squad", "answer"),
        hub("deepset/roberta-base-squad2", "answer"),
        hub("dslim/bert-base-NER", "tag"),
    ],
)
@torch.no_grad()
def test_encoder_logits(folder, model, task):
    path = folder(model, task)
    checkpoint = Checkpoint.open(path)
    assert (weights.layout_of(checkpoint, task) is None) == (model == "modernbert")
    predictor = {"answer": trivium.Answerer, "tag": trivium.Tagger}[task](
        path, precision="fp32", device="cpu"
    )
    tokenizer, theirs = load_tokenizer(checkpoint), AUTO[task].from_pretrained(path).eval()
    sequences = [
        tokenizer.pair.fill(*(np.array(tokenizer.encode(text)) for text in ("Why?", sentence)))[0]
        for sentence in SENTENCES
    ]
    [(_, found)] = predictor.engine.logits([(None, sequences)])
    for sentence, tokens, logits in zip(SENTENCES, sequences, found, strict=True):
        inputs = transformers.AutoTokenizer.from_pretrained(path)(
            "Why?", sentence, return_tensors="pt"
        )
        assert tokens.ids.tolist() == inputs["input_ids"][0].tolist()
        out = theirs(**inputs)
        expected = (
            out.logits if task == "tag" else torch.stack([out.start_logits, out.end_logits], -1)
        )
        np.testing.assert_allclose(logits, expected[0], atol=1e-3)


DECODERS = [*TRANSLATORS, "mt5", hub("google-t5/t5-small"), hub("google/flan-t5-small")]


@pytest.mark.parametrize("model", DECODERS)
@torch.no_grad()
def test_decoder_logits(folder, model):
    path = folder(model, "translate")
    translator = trivium.Translator(path, target="fr", precision="fp32", device="cpu")
    route, theirs = translator.route, AUTO["translate"].from_pretrained(path).eval()
    sources = [route.tokens(route.vocabulary.encode(sentence)) for sentence in SENTENCES]
    targets = np.random.default_rng(0).integers(3, 150, (3, 30))
    expected = torch.cat([
        theirs(torch.tensor(source.ids[None]), decoder_input_ids=target[None]).logits
        for source, target in zip(sources, torch.tensor(targets), strict=True)
    ]).log_softmax(-1).numpy()  # fmt: skip

    decoding, rows = (
        translator.engine.network.start(TorchOps(), Batch.pack(sources), 30),
        np.arange(3),
    )
    for step in range(30):
        if step == 7:
            rows = np.array([2, 0, 0, 2])
            decoding.select(rows)
        scores, ids = decoding.step(targets[rows, step], 100)
        np.testing.assert_allclose(
            scores, np.take_along_axis(expected[rows, step], ids, 1), atol=1e-3
        )


@pytest.mark.parametrize("model", DECODERS)
@pytest.mark.parametrize("beam", [1, 4])
def test_translations(folder, model, beam):
    path = folder(model, "translate")
    translator = trivium.Translator(path, target="fr", beam=beam, precision="fp32", device="cpu")
    theirs, tokenizer = (
        AUTO["translate"].from_pretrained(path),
        transformers.AutoTokenizer.from_pretrained(path),
    )
    tasks = getattr(theirs.config, "task_specific_params", None) or {}
    prefix = tasks.get("translation_en_to_fr", {}).get("prefix", "")
    for sentence, found in zip(SENTENCES, translator.translate_many(SENTENCES), strict=True):
        inputs = tokenizer(prefix + sentence, return_tensors="pt")
        limit = min(3 * inputs["input_ids"].shape[1] + 10, translator.engine.network.max_tokens - 1)
        [ids] = theirs.generate(
            inputs["input_ids"],
            num_beams=beam,
            max_new_tokens=limit,
            early_stopping=translator.search.early_stopping,
        )
        if beam > 1 and ids[-1] not in translator.search.end_ids:
            continue  # Trivium prefers any hypothesis that ended to one that was cut
        expected = " ".join(tokenizer.decode(ids[1:], skip_special_tokens=True).split())
        assert found.text == (expected or sentence)
