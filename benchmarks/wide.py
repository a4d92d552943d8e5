"""Every feature at two sizes, ten times apart. Run `python -m benchmarks.wide`.

Each row is one command with warm caches. Its time for a sentence leaves the start out.
"""

import json
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.commands import run_module
from benchmarks.printing import cpu_name, table
from benchmarks.workloads import DATA

_STORED = Path(__file__).parents[1] / "tests/fixtures/format-1"
_LINES = (DATA / "multi30k/train.en").read_text().splitlines()
_HAN = [chr(code) for code in range(0x4E00, 0x5600)]


def _prose(n: int) -> list[str]:
    return random.Random(0).choices(_LINES, k=n)


def _chinese(n: int) -> str:
    return "。".join("".join(random.choices(_HAN, k=20)) for _ in range(n))


def _questions(n: int) -> str:
    rows = (
        {"question": f"Who is {i}?", "context": x, "answers": x[:3]}
        for i, x in enumerate(_prose(n))
    )
    return "".join(json.dumps(row) + "\n" for row in rows)


def _words(n: int) -> str:
    return "".join("".join(f"{word}\tO\n" for word in line.split()) + "\n" for line in _prose(n))


def _pairs(n: int) -> str:
    return "".join(f"{line[::-1]}\t{line}\n" for line in _prose(n))


def _lines(n: int, pattern: str = "{}\n") -> str:
    return "".join(map(pattern.format, _prose(n)))


# The networks are tiny, so nearly all of the time is Trivium's own, outside the network.
_ANSWER, _TAG = f"--model {_STORED}/answerer", f"--model {_STORED}/tagger"
_TRANSLATE = f"--beam 1 --model {_STORED}/gru"
FEATURES: dict[str, tuple[str, str, Callable[[int], str]]] = {
    "answer, rows": (f"answer {_ANSWER} --input", "a.jsonl", _questions),
    "answer, a book": (f"answer {_ANSWER} man", "a.txt", _lines),
    "answer, a Chinese book": (f"answer {_ANSWER} 丁七", "a.txt", _chinese),
    "tag, a book": (f"tag {_TAG} --format jsonl", "a.txt", _lines),
    "tag, Chinese on one line": (f"tag {_TAG}", "a.txt", _chinese),
    "tag, columns": (f"tag {_TAG} --column 2", "a.conll", _words),
    "translate, lines": (f"translate {_TRANSLATE}", "a.txt", _lines),
    "translate, Markdown": (f"translate {_TRANSLATE}", "a.md", lambda n: _lines(n, "- *{}*\n")),
    "translate, HTML": (f"translate {_TRANSLATE}", "a.html", lambda n: _lines(n, "<p>{}</p>")),
    "check, questions": ("check answer", "a.jsonl", _questions),
    "check, words": ("check tag", "a.conll", _words),
    "check, pairs": ("check translate", "a.tsv", _pairs),
    "evaluate, lines": ("evaluate translate {} --predictions", "a.txt", _lines),
}


def measure(name: str, size: int = 3000) -> tuple[float, list[str]]:
    command, file, content = FEATURES[name]
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        for n in (2, 2, size, 10 * size):
            path = Path(folder, f"{len(runs)}{file}")
            path.write_text(content(n), encoding="utf-8")
            allowed = 2 * command.startswith("check")
            runs.append(run_module("trivium", *command.format(path).split(), path, allowed=allowed))
    (idle, _), (small, small_peak), (large, large_peak) = runs[1:]
    each, growth = 1e6 * (large - idle) / (10 * size), large / small
    return each, [name, f"{each:.0f}", f"{growth:.1f}", f"{small_peak:.0f}, {large_peak:.0f}"]


if __name__ == "__main__":
    print(cpu_name())
    rows = sorted(map(measure, sys.argv[1:] or FEATURES), reverse=True)
    header = ["feature", "µs a sentence", "time at ten times the input", "peak MB at each size"]
    table(header, (row for _, row in rows))
