"""Pairs for a smaller translator to learn from: the teacher's own (Kim and Rush 2016)."""

from typing import Any

from trivium.files.lines import TextFile
from trivium.translate.data import PAIR_SUFFIXES, ParallelText, read_lines
from trivium.translate.predictor import Translator

Rows = list[dict[str, Any]]


def pair_rows(data: TextFile, teacher: Translator) -> tuple[Rows, bool]:
    """From parallel text, or from source lines alone. Also gives whether there were references."""
    if not data.exists or data.suffix in PAIR_SUFFIXES or "\t" in next(data.lines(), "").strip():
        pairs = ParallelText(data, teacher.source, teacher.target)
        return [{"source": a, "target": b} for _, a, b in pairs if a.strip() and b.strip()], True
    return relabelled(
        [{"source": line} for line in read_lines(data) if line.strip()], teacher
    ), False


def relabelled(rows: Rows, teacher: Translator) -> Rows:
    results = teacher.translate_many(row for row in rows if "is_taught" not in row)
    return [
        row if "is_taught" in row else row | {"target": next(results).text, "is_taught": True}
        for row in rows
    ]
