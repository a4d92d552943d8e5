"""Pictures of runs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from trivium.files.plots import literal, save_plot
from trivium.training.state import Record


def plot_curves(runs: Mapping[str, Sequence[Record]], metric: str, path: Path) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    losses, scores = figure.subplots(1, 2, sharex=True)
    for name, records in runs.items():
        steps = [r for r in records if "rate" in r] or [r for r in records if r["loss"] is not None]
        [line] = losses.plot(*_series(steps, [r["loss"] for r in steps]), linewidth=0.8)
        scored = [r for r in records if metric in r.get("scores", {})]
        series = _series(scored, [r["scores"][metric] for r in scored])
        scores.plot(*series, "o-", color=line.get_color(), label=literal(name))
    losses.set(xlabel="minutes", ylabel="training loss", yscale="log")
    scores.set(xlabel="minutes", ylabel=f"dev {metric}")
    scores.legend(frameon=False)
    save_plot(figure, path)


def plot_range_test(
    rates: Sequence[float], losses: Sequence[float], suggestion: float, path: Path
) -> None:
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(rates, losses)
    axes.axvline(suggestion, color="tab:orange", linestyle="--", label=f"suggested: {suggestion:g}")
    axes.set(xlabel="learning rate", ylabel="smoothed loss", xscale="log")
    axes.legend(frameon=False)
    save_plot(figure, path)


def _series(records: Sequence[Record], values: list[float]) -> tuple[list[float], list[float]]:
    return [record["seconds"] / 60 for record in records], values
