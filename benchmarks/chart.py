"""Draw the README's chart from the table in docs/speed.md. Run `python -m benchmarks.chart`."""

from pathlib import Path

from matplotlib.figure import Figure

_DOCS = Path(__file__).parents[1] / "docs"


def draw() -> None:
    table = (_DOCS / "speed.md").read_text().partition("| ratio | goal |\n")[2].partition("\n\n")[0]
    rows = [line.replace("`", "").strip("| ").split(" | ") for line in table.splitlines()[1:]]
    figure = Figure(figsize=(8, 0.27 * len(rows) + 0.9), layout="constrained")
    axes = figure.subplots()
    ratios = [float(row[5].split()[-1]) for row in rows]
    bars = axes.barh([row[0] for row in rows], ratios, color="#2f6f9f", height=0.7)
    axes.bar_label(bars, [f"{row[5]}× {row[4]}" for row in rows], padding=4, fontsize=8.5)
    axes.axvline(1, color="white", linewidth=1)
    axes.set(xlim=(0, 1.5 * max(ratios)), ylim=(len(rows) - 0.4, -0.6))
    axes.set_xlabel("times as fast as the peer named, or times less memory")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(_DOCS / "images/speed.png", dpi=110)


if __name__ == "__main__":
    draw()
