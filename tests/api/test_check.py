import json
import random

import pytest
import synthetic

import trivium
from trivium.runtime.samples import samples


def problems(found):
    return [(problem.where, problem.kind) for problem in found.problems]


def test_questions(write):
    def row(name, text, start, question="Who?"):
        answers = [{"text": text, "answer_start": start}]
        return {
            "id": name,
            "question": f"{question} {name}",
            "context": "a vet, a vet",
            "answers": answers,
        }

    rows = [
        row("good", "vet", 9),
        row("moved", "vet", 8),
        row("absent", "cat", 0),
        row("good", "vet", 9),
    ]
    data = write("a.jsonl", synthetic.json_lines(rows) + "{broken\n")
    found = trivium.check("answer", data, dev=[rows[1]])
    assert found.examples == 3
    assert set(problems(found)) == {
        ("moved", "wrong answer start"), ("absent", "answer not in the context"),
        ("good", "repeated id"), ("good", "duplicate"), ("line 5", "unreadable"),
        ("moved", "overlap with dev"),
    }  # fmt: skip
    assert [row["answers"][0]["answer_start"] for row in found.sample] == [9, 9, 9]


def test_words(write, command):
    text = "Ana B-PER\nran O\n\nin O\nOslo I-LOC\n\nbad\nrow O\n\n"
    text += "Cy B-PER\nLi b-per\nran O\nto O\nRome B-LOC\n"
    code, out, _ = command("check", "tag", write("a.conll", text), "--json")
    found = json.loads(out)
    assert (code, found["examples"]) == (2, 3)
    assert [problem["where"] for problem in found["problems"]] == ["line 7", "line 5", "line 11"]
    assert (
        command("check", "tag", write("b.conll", "Ana I-PER\nCy B-PER\nin O\nOslo I-LOC\n"))[0] == 0
    )


def test_swapped_and_shifted_pairs():
    chance, words = random.Random(0), " ".join(s.text for s in samples("calibration")[:3]).split()
    sources = [" ".join(chance.choices(words, k=chance.randint(3, 25))) for _ in range(200)]
    targets = [source[::-1] for source in sources]

    def checked():
        return problems(
            trivium.check(
                "translate",
                [{"source": a, "target": b} for a, b in zip(sources, targets, strict=False)],
            )
        )

    assert checked() == []
    sources[20], targets[20] = targets[20], sources[20]
    del targets[120]
    swapped, (place, kind) = checked()
    assert swapped == ("line 21", "swapped sides")
    assert kind == "misaligned lines" and 118 <= int(place.split()[1]) <= 124


@pytest.mark.data
@pytest.mark.parametrize("name", ["multi30k/val", "tatoeba/dev.tsv", "wmt/newstest2014"])
def test_real_parallel_text_is_not_called_misaligned(name, shared):
    found = trivium.check("translate", shared / "data" / name, source="fr", target="en")
    assert "misaligned lines" not in found.problem_counts
    assert found.problem_counts.get("swapped sides", 0) <= 1
