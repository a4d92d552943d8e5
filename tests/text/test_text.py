from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trivium.checkpoints import Checkpoint
from trivium.checkpoints.tokenizer_files import load_tokenizer
from trivium.text.packing import group_by_length
from trivium.text.sentences import split_sentences
from trivium.text.windows import windows
from trivium.text.words import split_words, unbreakable_units


def texts(text, spans):
    return [text[start:end] for start, end in spans]


@pytest.mark.parametrize(
    "spaced",
    [
        "Dr.| Lee|'s| U.S.| trip| cost| $|3,000.50|...",
        "(|see| https://example.org/a?b=1|)|,| or| me@example.org|.",
        "l'|Europe| O'Brien| don't| well-known| AT&T| 10:30",
        "北|京|2024|。",
        "cafe\u0301| 👩\u200d🌾|🇳🇴| green\u00adhouse",
    ],
)
def test_words(spaced):
    text = spaced.replace("|", "")
    assert texts(text, split_words(text)) == [word.strip() for word in spaced.split("|")]


@given(st.text())
def test_spans_are_ordered_and_lose_no_letter(text):
    for spans in (split_words(text), unbreakable_units(text).tolist(), split_sentences(text)):
        assert all(a[1] <= b[0] for a, b in pairwise(spans))
        assert [c for c in "".join(texts(text, spans)) if c.isalnum()] == [
            c for c in text if c.isalnum()
        ]


@pytest.mark.parametrize("sentence", ["Dr. Vale paid 3.50 for it.", "今天下雨了。"])
def test_long_text_splits_as_short_text_does(sentence):
    text = " ".join([sentence] * 3000)
    assert texts(text, split_sentences(text)) == [sentence] * 3000


@given(st.integers(1, 500), st.integers(1, 100), st.integers(0, 200))
def test_windows_cover_everything(length, size, overlap):
    found = windows(length, size, overlap)
    assert sorted({i for window in found for i in window}) == list(range(length))
    assert all(len(window) == size for window in found[:-1])


@given(st.lists(st.integers(1, 50)), st.integers(1, 120))
def test_batches_hold_each_sequence_once_within_the_budget(lengths, budget):
    batches = group_by_length(lengths, max_tokens=budget)
    assert sorted(i for batch in batches for i in batch) == list(range(len(lengths)))
    assert all(len(b) == 1 or len(b) * max(lengths[i] for i in b) <= budget for b in batches)


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta"])
def test_typed_markers_are_text_and_every_word_has_a_piece(tiny, kind):
    tokenizer = load_tokenizer(Checkpoint.open(tiny(kind, "tag")))
    markers = {tokenizer.backend.token_to_id(m) for m in ("[SEP]", "[PAD]", "</s>", "<s>", "<pad>")}
    assert markers.isdisjoint(tokenizer.encode("a [SEP] b [PAD] </s> <s><pad>"))
    assert all(tokenizer.word_pieces(word) for word in ("\u200b", "\ue000", "", "\ud83d"))
