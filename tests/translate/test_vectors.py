import gzip

import numpy as np
import pytest
import synthetic
from safetensors.numpy import load_file

import trivium
from trivium.translate.scratch.fasttext import read_vectors


@pytest.mark.data
@pytest.mark.parametrize("name", ["crime-and-punishment", "toy-model"])
def test_a_binary_model_gives_the_vectors_that_fasttext_wrote(name, shared, write):
    binary, text = (shared / "data/fasttext" / f"{name}.{kind}" for kind in ("bin", "vec"))
    words = [line.split(" ")[0] for line in text.read_text().splitlines()[1:]]
    expected = read_vectors(str(text), words).by_word
    for path in (binary, write("model.bin.gz", gzip.compress(binary.read_bytes()))):
        found = read_vectors(str(path), [*words, "unheard"])
        assert found.n_listed == len(words)
        np.testing.assert_allclose(
            [found.by_word[w] for w in words], [expected[w] for w in words], atol=1e-4
        )


@pytest.mark.parametrize("header", ["", "4 2\n"])
def test_words_match_exactly_before_they_match_in_any_case(header, write):
    path = write("a.vec", header + "Rose 0 1 \r\nrose 1 0\n\u00a0 2 2\nParis 3 3\n")
    found = read_vectors(str(path), ["rose", "paris", "\u00a0", "other"]).by_word
    assert {word: x.tolist() for word, x in found.items()} == {
        "rose": [1, 0],
        "\u00a0": [2, 2],
        "paris": [3, 3],
    }


@pytest.mark.parametrize(("name", "content"), [("a.vec", "1 3\nrose 1 2\n"), ("a.bin", "x" * 200)])
def test_damaged_vectors_are_refused(name, content, write):
    with pytest.raises(trivium.InputError, match=name):
        read_vectors(str(write(name, content)), ["rose"])


def test_embeddings_start_from_the_vectors(write, tmp_path, capfd):
    vectors = write("fr.vec", "un 1 0 0 0\ndeux 2 0 0 0\ntrois 0 1 0 0\n")
    keys = {"recipe": "gru", "width": 4, "epochs": 1, "rate": 1e-9, "source_vectors": vectors}
    run = trivium.train(
        "translate", write("a.tsv", synthetic.pair_file(30)), out=tmp_path / "run", **keys
    )
    one, two = trivium.Translator(run).route.vocabulary.encode("un deux")
    table = load_file(run.folder / "model.safetensors")["source.pieces.weight"]
    np.testing.assert_allclose(2 * table[one], table[two], atol=1e-5)
    assert "covers 3 of 6 words" in capfd.readouterr().err
