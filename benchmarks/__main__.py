"""Time Trivium and its peers in turn, and print the table of docs/speed.md."""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.contenders import own_process
from benchmarks.outcomes import race
from benchmarks.printing import cpu_features, cpu_name, table
from benchmarks.workloads import DATA


class Row(NamedTuple):
    work: str
    goal: float
    goal_with_amx: float


# Each key is a module with a function `race`, and what that is asked to race.
ROWS = {
    "bulk.distilbert": Row("answer, DistilBERT", 1.7, 2),
    "bulk.roberta": Row("answer, RoBERTa", 1.7, 2),
    "bulk.tag": Row("tag, `bert-base-NER`", 1.7, 2),
    "bulk.greedy": Row("translate, `t5-small`, greedy", 2, 2.5),
    "bulk.marian": Row("translate, opus-mt's shape, greedy", 2, 2.5),
    "bulk.beam": Row("translate, `t5-small`, beam 4", 2, 2),
    "lone.distilbert": Row("one question", 1.5, 1.5),
    "lone.tag": Row("one sentence to tag", 1.5, 1.5),
    "lone.greedy": Row("one line to translate", 1.5, 1.5),
    "training.answer": Row("train an answerer", 1.4, 2),
    "training.tag": Row("train a tagger", 1.4, 2),
    "training.translate": Row("train a translator", 1.4, 2),
    "learning.tag": Row("train a tagger to 97.0", 3, 3),
    "shrinking.tag": Row("a shrunk tagger", 3, 4),
    "starting.distilbert": Row("start to first answer", 2, 2),
    "starting.tag": Row("start to first tags", 2, 2),
    "starting.greedy": Row("start to first translation", 2, 2),
    "memory.distilbert": Row("memory, DistilBERT", 2, 2),
    "memory.roberta": Row("memory, RoBERTa", 2, 2),
    "memory.tag": Row("memory, `bert-base-NER`", 2, 2),
    "memory.greedy": Row("memory, `t5-small`", 2, 2),
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"rows, or either half of: {', '.join(ROWS)}")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of public data")
    options = parser.parse_args()
    spellings = {key: {key, *key.split(".")} for key in ROWS}
    if unknown := set(options.names).difference(*spellings.values()):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    if not options.data.is_dir():
        parser.error(f"there is no data in {options.data}; see docs/speed.md")

    rows, has_amx = [], "amx_int8" in cpu_features()
    for key, (work, goal, goal_with_amx) in ROWS.items():
        if options.names and spellings[key].isdisjoint(options.names):
            continue
        print(f"\n## {work}\n", flush=True)
        with own_process() as process:
            outcome = process.submit(race, *key.split("."), options.data).result()
        rows.append([work, *outcome.cells(), f"{goal_with_amx if has_amx else goal:g}"])
        print(*rows[-1], sep=", ", file=sys.stderr)
    print(f"\n## {cpu_name()}\n")
    table(["work", "unit", "Trivium", "peer", "which is", "ratio", "goal"], rows)


if __name__ == "__main__":
    main()
