import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from rich.text import Text
from typer import Option

from trivium.cli import options
from trivium.cli.output import Writer, say, track, writing
from trivium.errors import InputError
from trivium.runtime.processes import joined


def evaluate(
    task: options.Task,
    data: options.Labelled,
    model: Annotated[
        list[str] | None, Option(help="A folder or a Hugging Face id. Give two to compare them.")
    ] = None,
    predictions: Annotated[
        list[str] | None, Option(help="A file to score, instead of a model or beside one.")
    ] = None,
    as_json: options.Json = False,
    report: Annotated[Path | None, Option(help="Write a full report to this HTML file.")] = None,
    documents: options.Documents = None,
    passages: options.Passages = None,
    read_all: options.ReadAll = False,
    no_answer: options.NoAnswer = "auto",
    column: options.Column = None,
    raw: Annotated[
        bool, Option("--raw", help="Score a tagger from a treebank's text, not from its words.")
    ] = False,
    source: options.Source = None,
    target: options.Target = None,
    beam: options.Beam = None,
    lowercase: Annotated[
        bool, Option("--lowercase", help="Score translations without case.")
    ] = False,
    columns: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    threads: options.Threads = None,
) -> None:
    """Score a model, or a file of predictions, on labelled data.

    Example: trivium evaluate answer dev-v2.0.json --model my-model --report report.html
    """
    from trivium.api.evaluate import judge
    from trivium.files.memory import open_data

    systems: list[tuple[str, Any]] = [("model", name) for name in model or ()]
    systems += [("predictions", name) for name in predictions or ()]
    if not 1 <= len(systems) <= 2:
        raise InputError("give --model or --predictions, or two of them to compare")
    if raw and (report or systems[1:]):
        raise InputError("--raw gives scores only; reports and comparisons use the gold words")
    own: dict[str, dict[str, Any]] = {
        "answer": {"no_answer": no_answer},
        "tag": {"column": column, "raw": raw},
        "translate": {"source": source, "target": target, "beam": beam, "lowercase": lowercase},
    }
    settings: Any = own[task] | {"device": device, "precision": precision, "threads": threads}
    settings["documents"] = options.documents(documents, encoding, passages, read_all)
    gold = open_data(data, encoding, options.column_names(columns))
    with writing(report, inputs=[data, *(predictions or ())]) as page, joined() as processes:
        settings |= {"encoding": encoding, "progress": track, "processes": processes}
        judged = [judge(task, gold, **settings, **{kind: name}) for kind, name in systems]
        fields = [{k: v for k, v in asdict(one.scores).items() if v is not None} for one in judged]
        if report or judged[1:]:
            from trivium.reports.evaluation import Report

            whole = Report(task, str(gold), [name for _, name in systems], judged)
            if judged[1:]:
                gain, p = whole.differences[whole.main_metric]
                fields.append(
                    {"difference": gain.value, "low": gain.low, "high": gain.high, "p": p}
                )
            page.write(whole.html() if report else "")
    if report:
        say(f"The report is in {report}", "dim")
    with writing(None) as out:
        if as_json:
            paired = {"systems": fields[:2], **fields[-1]}
            out.write(json.dumps(paired if judged[1:] else fields[0]) + "\n")
            return
        titles = [*(name for _, name in systems), "the second less the first"]
        for title, scores in zip(titles, fields, strict=False):
            _show(out, title * bool(judged[1:]), scores)


def _show(out: Writer, title: str, scores: dict[str, Any]) -> None:
    if title:
        out.show(Text(title, "underline"))
    width = max(map(len, scores)) + 2
    for name, value in scores.items():
        digits = 3 if name == "p" else 2
        shown = (f"{value:.{digits}f}", "bold") if isinstance(value, float) else str(value)
        out.show(Text.assemble((name.replace("_", " ").ljust(width), "dim"), shown))
