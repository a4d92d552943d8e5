import json
from dataclasses import asdict
from typing import Annotated, Any

from rich.text import Text
from typer import Option

from trivium.cli import options
from trivium.cli.output import track, writing
from trivium.runtime.processes import joined


def evaluate(
    task: options.Task,
    data: options.Labelled,
    model: options.Model = None,
    predictions: Annotated[str | None, Option(help="A file to score, instead of a model.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    column: options.Column = None,
    raw: Annotated[
        bool, Option("--raw", help="Score a tagger from a treebank's text, not from its words.")
    ] = False,
    no_answer: options.NoAnswer = "auto",
    source: options.Source = None,
    target: options.Target = None,
    beam: options.Beam = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    threads: options.Threads = None,
) -> None:
    """Score a model, or a file of predictions, on labelled data.

    Example: trivium evaluate answer dev-v2.0.json --model deepset/roberta-base-squad2
    """
    from trivium.api.evaluate import evaluate

    own: dict[str, dict[str, Any]] = {
        "answer": {"no_answer": no_answer},
        "tag": {"column": column, "raw": raw},
        "translate": {"source": source, "target": target, "beam": beam},
    }
    with joined() as processes:
        scores = evaluate(
            task,
            data,
            model=model,
            predictions=predictions,
            encoding=encoding,
            progress=track,
            processes=processes,
            device=device,
            precision=precision,
            threads=threads,
            **own[task],
        )
    fields = {name: value for name, value in asdict(scores).items() if value is not None}
    with writing(None) as out:
        if as_json:
            out.write(json.dumps(fields) + "\n")
            return
        width = max(map(len, fields)) + 2
        for name, value in fields.items():
            shown = (f"{value:.2f}", "bold") if isinstance(value, float) else str(value)
            out.show(Text.assemble((name.replace("_", " ").ljust(width), "dim"), shown))
