import json

import numpy as np
import pytest
import synthetic
from sacrebleu.metrics import BLEU

from trivium.scoring.bootstrap import difference, estimate
from trivium.scoring.judging import percentage
from trivium.translate.score import bleu_of, bleu_statistics


def test_the_bleu_interval_is_sacrebleus():
    references = [target for _, target in synthetic.number_pairs(400)]
    outputs = [text.replace("six", "ten") for text in references]
    found = estimate(bleu_statistics(references, outputs), bleu_of)
    expected = BLEU().corpus_score(outputs, [references], n_bootstrap=1000)
    assert found.value == pytest.approx(expected.score)
    assert (found.high - found.low) / 2 == pytest.approx(expected._ci, rel=0.15)


def test_only_a_real_difference_is_significant():
    chance = np.random.default_rng(0)
    a, b, c = (np.stack([np.ones(500), chance.random(500) < p], 1) for p in (0.7, 0.7, 0.85))
    assert difference(a, a, percentage(1)).p == 1
    assert difference(a, b, percentage(1)).p > 0.05 > difference(a, c, percentage(1)).p


@pytest.mark.parametrize("task", ["answer", "tag", "translate"])
def test_a_report_compares_two_systems_and_keeps_text_as_text(task, tiny, write, tmp_path, command):
    evil = "<script>x</script>"
    if task == "answer":
        rows = [row | {"question": evil} for row in synthetic.questions(30)]
        data = write("a.jsonl", synthetic.json_lines(rows))
        perfect = write("b.json", json.dumps({row["id"]: row["answers"][0] for row in rows}))
    elif task == "tag":
        data = perfect = write("a.conll", synthetic.entity_file(30).replace("the", evil))
    else:
        pairs = [(a + evil, b) for a, b in synthetic.number_pairs(30)]
        data = write("a.tsv", "".join(f"{a}\t{b}\n" for a, b in pairs))
        perfect = write("b.txt", "".join(b + "\n" for _, b in pairs))
    model, page = tiny("marian" if task == "translate" else "bert", task), tmp_path / "report.html"
    code, out, err = command(
        "evaluate",
        task,
        data,
        "--model",
        model,
        "--predictions",
        perfect,
        "--report",
        page,
        "--json",
    )
    assert code == 0, err
    assert json.loads(out)["difference"] > 50 and json.loads(out)["p"] < 0.01
    html = page.read_text()
    assert (
        "&lt;script&gt;" in html
        and "<script" not in html
        and "http" not in html.replace("http-equiv", "")
    )
    assert ("Calibration" in html) == ("Confusion" in html) == (task != "translate")
