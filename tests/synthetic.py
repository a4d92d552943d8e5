"""Small tasks that a tiny network learns in seconds."""

import json
import random

PEOPLE, PLACES = ["Ana", "Bo Li", "Cy"], ["Rome", "Oslo", "New York"]
FILLERS = ["the", "and", "of", "in", "was", "a"]
NUMBERS = dict(un="one", deux="two", trois="three", quatre="four", cinq="five", six="six")  # noqa: C408


def entity_sentences(count, seed=0):
    chance = random.Random(seed)
    for _ in range(count):
        rows = [(word, "O") for word in chance.choices(FILLERS, k=chance.randint(2, 6))]
        for names, label in ((PEOPLE, "PER"), (PLACES, "LOC")):
            name = chance.choice(names).split()
            rows += [(word, f"{'I' if i else 'B'}-{label}") for i, word in enumerate(name)]
            rows += [(word, "O") for word in chance.choices(FILLERS, k=chance.randint(0, 2))]
        yield rows


def entity_file(count, seed=0):
    sentences = entity_sentences(count, seed)
    return "".join("".join(f"{w}\t{tag}\n" for w, tag in rows) + "\n" for rows in sentences)


def treebank(count, seed=0):
    """With a contraction that changes form, one that does not, and stops without a space."""
    chance, blocks = random.Random(seed), []
    for _ in range(count):
        tokens = chance.choices(
            [
                ("du", [("de", "ADP"), ("le", "DET")]),
                ("don't", [("do", "AUX"), ("n't", "PART")]),
                ("water", [("water", "NOUN")]),
                ("was", [("was", "AUX")]),
            ],
            k=chance.randint(2, 6),
        )
        tokens.insert(0, ("Ana", [("Ana", "PROPN")]))
        lines, number = [], 1
        for i, (form, words) in enumerate([*tokens, (".", [(".", "PUNCT")])]):
            misc = "SpaceAfter=No" if i == len(tokens) - 1 else "_"
            if words[1:]:
                lines.append([f"{number}-{number + 1}", form, *"_" * 7, misc])
            for word, tag in words:
                lines.append([str(number), word, "_", tag, *"_" * 5, "_" if words[1:] else misc])
                number += 1
        blocks.append("".join("\t".join(cells) + "\n" for cells in lines) + "\n")
    return "".join(blocks)


def questions(count, seed=0, *, length=8, unanswerable=0.0):
    """The answer is always the one digit in the context."""
    chance = random.Random(seed)
    for number in range(count):
        words, digit = chance.choices(FILLERS, k=length), str(chance.randint(1, 9))
        answers = [] if chance.random() < unanswerable else [digit]
        words.insert(chance.randint(0, length), "".join(answers) or "the")
        yield {
            "id": f"q{number}",
            "question": "what",
            "context": " ".join(words),
            "answers": answers,
        }


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def number_pairs(count, seed=0):
    """The target is the source's words, translated and in reverse order."""
    chance = random.Random(seed)
    for _ in range(count):
        words = chance.choices(list(NUMBERS), k=chance.randint(4, 5))
        yield " ".join(words), " ".join(NUMBERS[word] for word in reversed(words))


def pair_file(count, seed=0):
    return "fr\ten\n" + "".join(f"{a}\t{b}\n" for a, b in number_pairs(count, seed))
