import pytest
import transformers

import trivium

TEXT = "The river rises in the hills, and Zoë's mill was built in 1820."


@pytest.mark.parametrize("kind", ["bert", "roberta"])
@pytest.mark.parametrize("strategy", ["none", "simple", "first", "max", "average"])
@pytest.mark.filterwarnings("ignore:Tokenizer does not support")
def test_tagging_gives_the_dicts_of_transformers(kind, strategy, tiny):
    model, keywords = (
        str(tiny(kind, "tag")),
        {"aggregation_strategy": strategy, "ignore_labels": []},
    )
    found = trivium.pipeline("ner", model, precision="fp32", **keywords)(TEXT)
    expected = transformers.pipeline("ner", model, **keywords)(TEXT)
    assert found == [one | {"score": pytest.approx(one["score"], abs=1e-4)} for one in expected]


def test_every_form_of_a_question(tiny):
    ask, row = (
        trivium.pipeline("question-answering", tiny("bert", "answer")),
        {"question": "When?", "context": TEXT},
    )
    one = ask(**row)
    assert list(one) == ["score", "start", "end", "answer"]
    assert TEXT[one["start"] : one["end"]] == one["answer"]
    assert ask("When?", TEXT) == ask(row) == ask([row]) == next(ask(x for x in [row])) == one
    assert [x["answer"] for x in ask(question=["When?"] * 2, context=TEXT, batch_size=8)] == [
        one["answer"]
    ] * 2
    assert len(ask(row, top_k=3)) == 3
    assert "" in [x["answer"] for x in ask(row, top_k=1000, handle_impossible_answer=True)]
    with pytest.raises(ValueError, match="`temperature` cannot be honoured"):
        ask(row, temperature=0.5)


@pytest.mark.parametrize("num_beams", [1, 3])
def test_translation_follows_generate(num_beams, tiny):
    folder = tiny("t5", "translate")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer("to de: the river", return_tensors="pt", return_token_type_ids=False)
    ids = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).generate(
        **inputs, num_beams=num_beams, max_length=9
    )
    translate = trivium.pipeline("translation_en_to_de", folder, precision="fp32")
    expected = tokenizer.decode(ids[0], skip_special_tokens=True)
    assert translate("the river", num_beams=num_beams, max_length=9) == [
        {"translation_text": expected}
    ]
