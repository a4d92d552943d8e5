import json
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from rich.text import Text
from typer import Exit, Option

import trivium
from trivium.cli import options
from trivium.cli.output import Writer, writing

if TYPE_CHECKING:
    from trivium.scoring.findings import Findings

_SHOWN_PER_KIND = 20
_SHOWN_LABELS = 40


def check(
    task: options.Task,
    data: options.Labelled,
    dev: Annotated[str | None, Option(help="Also look for overlap with this data.")] = None,
    as_json: options.Json = False,
    documents: options.Documents = None,
    column: options.Column = None,
    source: options.Source = None,
    target: options.Target = None,
    columns: options.Columns = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Count labelled data and list its problems, before any training. Exits 2 if there are any.

    Example: trivium check answer questions.xlsx --dev dev.xlsx
    """
    found = trivium.check(
        task, data, dev=dev, documents=documents, column=column, source=source, target=target,
        encoding=encoding, columns=options.column_names(columns),
    )  # fmt: skip
    with writing(None) as out:
        if as_json:
            out.write(json.dumps(asdict(found)) + "\n")
        else:
            _show(found, out)
    if found.problems:
        raise Exit(2)


def _show(found: "Findings", out: Writer) -> None:
    def line(name: str, text: str) -> None:
        out.show(Text.assemble((name.ljust(16), "dim"), text))

    for name, count in {"examples": found.examples, **found.counts}.items():
        line(name, f"{count:,}")
    for name, points in found.lengths.items():
        line(name, ", ".join(f"{point} {length:,}" for point, length in points.items()))
    if labels := [f"{label} {count:,}" for label, count in found.labels.items()]:
        line("labels", ", ".join(labels[:_SHOWN_LABELS]) + ", …" * bool(labels[_SHOWN_LABELS:]))
    for example in found.sample[:1]:
        line("first example", json.dumps(example, ensure_ascii=False)[:400])

    shown: Counter[str] = Counter()
    for problem in found.problems:
        shown[problem.kind] += 1
        if shown[problem.kind] <= _SHOWN_PER_KIND:
            out.show(Text.assemble((f"{problem.where}: ", "yellow"), problem.message))
    for kind, count in found.problem_counts.items():
        if count > _SHOWN_PER_KIND:
            out.show(Text(f"{kind}: {count - _SHOWN_PER_KIND:,} more; --json lists them", "dim"))
    total = sum(found.problem_counts.values())
    out.show(
        Text(f"{total or 'No'} problem{'s' * (total != 1)}", "bold" if total else "bold green")
    )
