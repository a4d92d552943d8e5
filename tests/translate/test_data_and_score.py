import pytest
import sacrebleu

import trivium

SOURCES = ['"The cat sleeps on the mat.', "We sell honey at the gate."]
TARGETS = ["Le chat dort sur le tapis.", "Nous vendons du miel à la porte."]
OUTPUTS = ["Le chat dort sur un tapis.", "Nous vendons du miel au portail."]
PAIRS = list(zip(SOURCES, TARGETS, strict=True))


@pytest.mark.parametrize("data", ["test", "test.fr", "plain.tsv", "header.tsv", "rows.jsonl"])
def test_every_layout_scores_as_sacrebleu_does(write, tmp_path, data):
    write("test.en", "\n".join(SOURCES))
    write("test.fr", "\ufeff" + "\r\n".join(TARGETS) + "\r\n")
    write("plain.tsv", "".join(f"{a}\t{b}\n" for a, b in PAIRS))
    write("header.tsv", "FR\tEN\n" + "".join(f"{b}\t{a}\n" for a, b in PAIRS))
    write(
        "rows.jsonl", "".join(f'{{"translation": {{"en": "x", "fr": "{b}"}}}}\n' for b in TARGETS)
    )
    predictions = write("out.txt", "\n".join(OUTPUTS))
    scores = trivium.evaluate(
        "translate", tmp_path / data, predictions=predictions, source="en", target="fr"
    )
    assert scores.bleu == sacrebleu.corpus_bleu(OUTPUTS, [TARGETS]).score
    assert scores.chrf == sacrebleu.corpus_chrf(OUTPUTS, [TARGETS]).score
    assert "tok:13a" in scores.signature


def test_chinese_is_scored_by_character(write):
    reference, output = (
        write("a.zh", "我们明天早上在车站门口见面吧。"),
        write("b.zh", "我们明天早上在车站门口见面啊。"),
    )
    scores = trivium.evaluate("translate", reference, predictions=output)
    assert scores.bleu > 80
    assert "tok:zh" in scores.signature


def test_unequal_files_are_refused_with_both_counts(write):
    with pytest.raises(trivium.InputError, match=r"a\.fr has 2 lines and .*b\.fr has 1"):
        trivium.evaluate("translate", write("a.fr", "a\nb\n"), predictions=write("b.fr", "a\n"))


@pytest.mark.parametrize(
    ("asked", "wanted"), [("zh-Hant", ["門"]), ("zh-TW", ["門"]), ("zh", ["门", "马"])]
)
def test_a_translation_memory_gives_the_script_that_was_asked_for(write, asked, wanted):
    units = {"en": "gate", "zh-CN": "门", "zh-TW": "門"}, {"en": "horse", "zh-CN": "马"}
    variant = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'.format
    body = "".join(f"<tu>{''.join(map(variant, unit, unit.values()))}</tu>" for unit in units)
    memory = write("memory.tmx", f"<tmx><body>{body}</body></tmx>")
    sample = trivium.check("translate", memory, source="en", target=asked).sample
    assert [pair["target"] for pair in sample] == wanted
