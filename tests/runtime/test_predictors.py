import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest
import torch

import trivium

TEXTS = [f"Train {i} leaves {'very ' * i}late." for i in range(12)]


def tags(sentences):
    return [word.tag for sentence in sentences for word in sentence.words]


@pytest.fixture(scope="module")
def tagger(tiny):
    return trivium.Tagger(tiny("bert", "tag"))


def test_threads_can_share_a_predictor(tagger):
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(tagger.tag, TEXTS * 4)) == [tagger.tag(text) for text in TEXTS * 4]


def test_predictors_pickle_with_their_options(tiny):
    translator = trivium.Translator(tiny("t5", "translate"), target="de", beam=2, precision="fp32")
    copy = pickle.loads(pickle.dumps(translator))
    assert (copy.target, copy.beam, copy.precision) == ("de", 2, "fp32")
    assert copy.translate("Hello") == translator.translate("Hello")


def test_endless_input_is_read_as_needed_and_stays_in_order(tagger):
    results = islice(tagger.tag_many(f"item {i}" for i in count()), 9000)
    assert [sentence.words[1].text for [sentence] in results] == [str(i) for i in range(9000)]


def test_a_bad_input_does_not_cost_the_results_before_it(tagger):
    results = tagger.tag_many(["One.", "Two.", 3])
    assert [next(results)[0].words[0].text for _ in range(2)] == ["One", "Two"]
    with pytest.raises(trivium.InputError, match="not int"):
        next(results)


def test_one_string_is_not_many_inputs(tagger):
    with pytest.raises(trivium.InputError, match="not one string"):
        list(tagger.tag_many("Hello"))


def test_the_host_keeps_its_pytorch_settings(tiny):
    before, in_new_thread = torch.get_num_threads(), []
    list(trivium.Tagger(tiny("bert", "tag"), threads=before + 1).tag_many(TEXTS))
    thread = threading.Thread(target=lambda: in_new_thread.append(torch.get_num_threads()))
    thread.start(), thread.join()
    assert [torch.get_num_threads(), *in_new_thread] == [before, before]
    assert torch.is_grad_enabled()


def test_results_show_markup_as_text(tagger, tiny):
    text = "<script>alert(1)</script>"
    answer = trivium.Answer(answer=text, start=0, end=25, score=1.0, warnings=(text,))
    for result in (tagger.tag(text)[0], answer, trivium.Translation(text)):
        assert "&lt;" in result._repr_html_()
        assert "<script" not in result._repr_html_()
