from pathlib import Path
from typing import Annotated, Any

from rich.text import Text
from typer import Argument, Option

from trivium.cli import options
from trivium.cli.output import say, track, writing
from trivium.errors import InputError

_INTERVAL = "{:.2f} ({:.1f} to {:.1f})"
_DEV_SCORES = {
    "forced_loss": "dev loss*",
    "forced_accuracy": "token accuracy*",
    "bleu": "dev BLEU",
    "exact": "dev exact",
    "accuracy": "dev accuracy",
    "f1": "dev F1",
}


def compare(
    runs: Annotated[list[Path], Argument(help="Folders that trivium train wrote.")],
    test: Annotated[
        str | None, Option(help="Also score every model on this data, with a 95% interval.")
    ] = None,
    plot: Annotated[Path, Option("--output", "-o", help="The picture of the curves.")] = Path(
        "compare.png"
    ),
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    threads: options.Threads = None,
) -> None:
    """Put training runs side by side: a table, and their curves in one picture.

    Example: trivium compare gru gru-forced gru-attention transformer --test test
    """
    from trivium.training.folder import read_metrics, read_run
    from trivium.training.plots import plot_curves

    described = [read_run(run) for run in runs]
    if len({(run["task"], run["metric"]) for run in described}) > 1:
        raise InputError("these runs are not all for the same job and the same score")
    task, metric = described[0]["task"], described[0]["metric"]
    curves = {str(run): read_metrics(run) for run in runs}
    rows = [_row(name, records, metric) for name, records in curves.items()]
    for row in rows if test else ():
        row |= _tested(
            task, test, model=row["run"], device=device, precision=precision, threads=threads
        )

    names = list(dict.fromkeys(name for row in rows for name in row))
    table = [names, *([row.get(name, "") for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    with writing(None) as out:
        for first, *rest in table:
            cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
            out.show(Text("  ".join(cells), "bold" if [first, *rest] == names else ""))
        if task == "translate":
            out.show(Text("* teacher-forced. Dev BLEU is from free, greedy decoding.", "dim"))
    plot_curves(curves, metric, plot)
    say(f"The curves are in {plot}", "dim")


def _row(name: str, records: list[dict[str, Any]], metric: str) -> dict[str, str]:
    """The evaluation that was best, and the time of the whole run."""
    from trivium.training.watching import duration

    scored = [record for record in reversed(records) if "scores" in record]
    if not scored:
        raise InputError(f"the run in {name} has not been evaluated yet")
    best = max(scored, key=lambda record: record["scores"].get(metric, 0))
    numbers = {"epoch": best["epoch"], "train loss": best["loss"]}
    numbers |= {title: best["scores"].get(key) for key, title in _DEV_SCORES.items()}
    cells = {title: f"{x:.2f}" for title, x in numbers.items() if x is not None}
    if interval := best["scores"].get("bleu_interval"):
        cells["dev BLEU"] = _INTERVAL.format(best["scores"]["bleu"], *interval)
    return {"run": name, **cells, "time": duration(records[-1]["seconds"])}


def _tested(task: Any, data: Any, **settings: Any) -> dict[str, str]:
    from trivium.api.evaluate import judge
    from trivium.scoring.bootstrap import estimate

    analyse = judge(task, data, progress=track, **settings).analyse
    assert analyse
    analysis = analyse()
    name, metric = next(iter(analysis.metrics.items()))
    return {f"test {name}": _INTERVAL.format(*estimate(analysis.statistics, metric))}
