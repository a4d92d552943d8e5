import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trivium
from trivium.tag.raw_text import split_text
from trivium.tag.words import word_windows


@pytest.fixture(scope="module", params=["bert", "roberta", "xlm-roberta"])
def tagger(request, tiny):
    return trivium.Tagger(tiny(request.param, "tag"))


@given(text=st.text(max_size=150))
def test_results_are_slices_of_the_text(tagger, text):
    for sentence in tagger.tag(text):
        for found in (*sentence.words, *sentence.entities):
            assert text[found.start : found.end] == found.text
            assert 0 <= found.score <= 1


@given(words=st.lists(st.text(max_size=90), min_size=1, max_size=40))
def test_every_word_gets_one_legal_tag(tagger, words):
    [sentence] = tagger.tag(words)
    assert [word.text for word in sentence.words] == words
    tags = [word.tag for word in sentence.words]
    assert all(b[0] != "I" or a[1:] == b[1:] for a, b in zip(["O", *tags], tags, strict=False))


def test_windows_read_each_first_piece_once(tagger):
    words = [f"{chr(97 + i % 26)}{i}" for i in range(200)]
    found = word_windows(tagger.tokenizer, words, 32)
    assert max(len(tokens.ids) for tokens in found) == 32
    read = np.concatenate([tokens.ids[tokens.read] for tokens in found])
    assert read.tolist() == [tagger.tokenizer.word_pieces(word)[0] for word in words]


@pytest.mark.parametrize(("lines", "sizes"), [(False, [4, 2, 1]), (True, [2, 4, 1])])
def test_a_line_break_is_a_space_unless_lines_are_asked_for(lines, sizes):
    text = "We went\r\nhome. It rained\r\n \r\nEnd"
    assert [len(one.words) for one in split_text(text, lines=lines)] == sizes


@pytest.mark.hub
def test_the_default_model(published):
    text = " 🌧️ Maria Costa's team flew to\nNew Zealand."
    [sentence] = trivium.Tagger(published("dslim/bert-base-NER")).tag(text)
    assert [(e.text, e.label) for e in sentence.entities] == [
        ("Maria Costa", "PER"),
        ("New Zealand", "LOC"),
    ]
