import numpy as np
import pytest
import synthetic
import torch
import transformers

import trivium
from trivium.tag.entities import IOB2, chunks
from trivium.tag.labels import Labels

QUICK = {"min_steps": 0, "batch_examples": 8, "rate": 3e-3, "epochs": 12, "quiet": True}


@pytest.mark.parametrize(
    "kind", ["bert", "distilbert", "roberta", "xlm-roberta", "electra", "modernbert"]
)
def test_a_tagger_learns_and_transformers_agrees(kind, tiny, write, tmp_path):
    data = write("train.conll", synthetic.entity_file(150))
    keys = QUICK | {"train_embeddings": kind == "bert"}
    run = trivium.train("tag", data, model=tiny(kind, "none"), out=tmp_path / "run", **keys)
    assert run.scores["f1"] > 90

    words = ["the", "of", "a", "Bo", "Li", "was", "Oslo"]
    [sentence] = trivium.Tagger(run, precision="fp32").tag(words)
    inputs = transformers.AutoTokenizer.from_pretrained(run.folder)(
        [" " + word for word in words], is_split_into_words=True, return_tensors="pt"
    )
    model = transformers.AutoModelForTokenClassification.from_pretrained(run.folder)
    with torch.no_grad():
        chances = model(input_ids=inputs.input_ids).logits[0].softmax(-1)
    best = chances[[inputs.word_ids().index(i) for i in range(len(words))]].max(-1)
    assert [word.tag for word in sentence.words] == [
        model.config.id2label[i] for i in best.indices.tolist()
    ]
    np.testing.assert_allclose([word.score for word in sentence.words], best.values, atol=1e-3)


def test_a_starting_model_that_is_not_beaten_is_kept(tiny, write, tmp_path):
    data = write("train.conll", synthetic.entity_file(150))
    first = trivium.train("tag", data, model=tiny("bert", "none"), out=tmp_path / "a", **QUICK)
    second = trivium.train(
        "tag", data, model=first, out=tmp_path / "b", **QUICK | {"rate": 0.5, "epochs": 1}
    )
    assert (second.best_step, second.scores) == (0, first.scores)

    renamed = write("other.conll", synthetic.entity_file(150).replace("-LOC", "-CITY"))
    third = trivium.train("tag", renamed, model=first, out=tmp_path / "c", **QUICK)
    assert third.scores["f1"] > 90
    assert "B-LOC" not in trivium.Tagger(third).labels.names


def test_a_treebank_model_splits_raw_text(tiny, write, tmp_path, command):
    data, test = (
        write(f"{n}.conllu", synthetic.treebank(200, seed)) for seed, n in enumerate("ab")
    )
    run = trivium.train("tag", data, model=tiny("bert", "none"), out=tmp_path / "run", **QUICK)
    assert trivium.evaluate("tag", test, model=run, raw=True).accuracy > 99
    _, out, _ = command(
        "tag", "--text", "Ana du water. Ana don't was.", "--model", run.folder, "--format", "conllu"
    )
    rows = [line.split("\t") for line in out.splitlines() if line[:1].isdigit()]
    assert [(row[0], row[1], row[3]) for row in rows[:6]] == [
        ("1", "Ana", "PROPN"), ("2-3", "du", "_"), ("2", "de", "ADP"), ("3", "le", "DET"),
        ("4", "water", "NOUN"), ("5", ".", "PUNCT"),
    ]  # fmt: skip
    assert [row[1] for row in rows[6:]] == ["Ana", "don't", "do", "n't", "was", "."]


def test_rows_in_memory_train_too(tiny, tmp_path):
    pandas = pytest.importorskip("pandas")
    rows = [
        dict(zip(("tokens", "ner_tags"), zip(*s, strict=True), strict=True))
        for s in synthetic.entity_sentences(150)
    ]
    run = trivium.train(
        "tag", pandas.DataFrame(rows), model=tiny("bert", "none"), out=tmp_path / "run", **QUICK
    )
    assert trivium.evaluate("tag", rows, model=run).f1 > 90


def test_the_best_legal_sequence_is_chosen():
    labels = Labels(synthetic_tags := ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"], is_own=True)
    logits = np.float32([[0, 2, 0, 1.9, 0], [0, 0, 1, 0, 5]])
    assert labels.decode(logits)[0] == ["B-LOC", "I-LOC"]
    for logits in np.random.default_rng(0).normal(size=(50, 7, len(synthetic_tags))):
        tags = labels.decode(logits)[0]
        assert tags == IOB2.spell(chunks(tags), 7)
