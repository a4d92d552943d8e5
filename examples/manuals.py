"""Write ten made-up manuals to `manuals/`, and 200 questions on them to two spreadsheets.

The questions come from templates, so they are far easier to learn than real ones.
"""

import csv
import random
from pathlib import Path

DEVICES = [
    "dehumidifier", "dishwasher", "espresso machine", "freezer", "heat pump", "ice maker",
    "pressure washer", "steam oven", "tumble dryer", "water softener",
]  # fmt: skip
PARTS = ["filter", "door seal", "drain hose", "fan", "inlet valve"]
SECTIONS = {
    "Service": (
        "The {part} of the {device} is due for replacement after {}. Until then, wipe it monthly.",
        "How long does the {device}'s {part} last?",
        [f"{n} months" for n in range(6, 48, 3)],
    ),
    "Spare parts": (
        "A new {part} for the {device} has the order number {}, and ships in a plain box.",
        "What do I order if my {device} needs another {part}?",
        [f"KT-{n}" for n in range(1100, 9900, 37)],
    ),
    "Faults": (
        "If the {device} shows {}, its {part} is blocked or worn. Unplug it before you look.",
        "Which code means a bad {part} on the {device}?",
        [f"E{n}" for n in range(10, 99)],
    ),
    "Repairs": (
        "To reach the {part}, open the {device}'s {} and undo the two screws behind it.",
        "Where is the {part} on the {device}?",
        ["rear panel", "top cover", "left flap", "base plate", "service hatch"],
    ),
}

chance = random.Random(0)
rows = []
Path("manuals").mkdir(exist_ok=True)
for device in DEVICES:
    blocks = [f"# The {device}"]
    for title, (sentence, question, answers) in SECTIONS.items():
        blocks.append(f"## {title}")
        for part, answer in zip(PARTS, chance.sample(answers, len(PARTS)), strict=True):
            blocks.append(sentence.format(answer, part=part, device=device))
            rows.append([question.format(part=part, device=device), answer])
    Path("manuals", f"{device}.md").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")

chance.shuffle(rows)
for name, own in (("train.csv", rows[:160]), ("test.csv", rows[160:])):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["question", "answer"], *own])
