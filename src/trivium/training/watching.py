"""What a run shows on standard error."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.text import Text

from trivium.text.markup import harmless
from trivium.training.learner import Learner
from trivium.training.state import Record

_N_EXAMPLES = 3
_SECONDS_BETWEEN_LINES = 60
"""For a log file, which gets lines in the place of the bar."""
_LONGEST_SHOWN = 300
_COLUMN = 10


class Watcher:
    def __init__(self, *, quiet: bool) -> None:
        self._console = Console(stderr=True, highlight=False, soft_wrap=True, quiet=quiet)
        columns = BarColumn(20), TaskProgressColumn(), TimeRemainingColumn()
        self._bar = Progress(
            *columns, TextColumn("{task.description}"), console=self._console, transient=True
        )
        self._task = self._bar.add_task("", total=1)
        self._last_line = time.monotonic()
        self._loss: float | None = None
        self._header: list[str] = []
        self._predictions: list[dict[str, str]] = []
        self._shows_each = False

    def say(self, message: str, style: str = "") -> None:
        self._console.print(Text(harmless(message), style))

    def starting(self, learner: Learner, step: int) -> None:
        objective, machine, recipe = learner.objective, learner.machine, learner.objective.recipe
        self._shows_each = recipe.task == "translate"
        for note in objective.notes:
            self.say(note)
        self._show(map(objective.show, range(min(_N_EXAMPLES, len(objective.lengths)))))
        size = sum(weight.numel() for weight in objective.trainable().values()) / 1e6
        amount, unit = (recipe.minutes, "minute") if recipe.minutes else (recipe.epochs, "epoch")
        length = f"{amount:g} {unit}{'s' * (amount != 1)}"
        where = f"{machine.precision} on {machine.device}"
        where += f" in {machine.processes.count} processes" * (machine.processes.count > 1)
        self.say(f"Training {size:.1f}M weights for {length} at rate {recipe.rate:.2g}, {where}")
        if step:
            self.say(f"Resuming after step {step}")

    @contextmanager
    def progress(self) -> Iterator[None]:
        if self._console.is_terminal:
            self._bar.start()
        try:
            yield
        finally:
            if self._bar.live.is_started:
                self._bar.stop()

    def stepped(self, done: float, epoch: float, loss: float, tokens_per_second: float) -> None:
        self._loss = loss if self._loss is None else 0.95 * self._loss + 0.05 * loss
        status = f"epoch {epoch:.2f}  loss {self._loss:.3f}  {tokens_per_second:,.0f} tokens/s"
        self._bar.update(self._task, completed=done, description=status)
        now = time.monotonic()
        if not self._console.is_terminal and now - self._last_line > _SECONDS_BETWEEN_LINES:
            left = self._bar.tasks[0].time_remaining or 0
            self.say(f"{done:.0%}  {status}  {duration(left)} left", "dim")
            self._last_line = now

    def tried(self, done: float, rate: float, loss: float) -> None:
        self._bar.update(
            self._task, completed=done, description=f"rate {rate:.1e}  loss {loss:.3f}"
        )

    def evaluated(self, record: Record, shown: list[dict[str, str]], *, is_best: bool) -> None:
        scores = {name: x for name, x in record["scores"].items() if isinstance(x, float)}
        cells = {
            "step": str(record["step"]),
            "epoch": f"{record['epoch']:.2f}",
            "time": duration(record["seconds"]),
            "loss": "" if record["loss"] is None else f"{record['loss']:.3f}",
            **{name: f"{score:.2f}" for name, score in scores.items()},
        }
        widths = [max(_COLUMN, len(name) + 2) for name in cells]
        if list(cells) != self._header or self._shows_each:
            self._header = list(cells)
            self.say("".join(map(str.rjust, cells, widths)).replace("_", " "), "bold")
        row = "".join(map(str.rjust, cells.values(), widths))
        self.say(row + ("  best" if is_best and scores else ""), "green" if is_best else "")
        if self._shows_each:
            self._show(shown)
        elif is_best:
            self._predictions = shown

    def interrupted(self, step: int) -> None:
        self.say(f"Stopped and saved after step {step}; go on with --resume", "yellow")

    def finished(self, best: Record, metric: str, folder: Path) -> None:
        self._show(self._predictions)
        score = f" (dev {metric} {best['scores'][metric]:.2f})" if best["scores"] else ""
        if best["step"]:
            self.say(f"The model from step {best['step']}{score} is in {folder}", "bold")
        else:
            self.say(f"The starting model was not beaten{score}, so {folder} holds it", "yellow")

    def _show(self, examples: Iterable[dict[str, str]]) -> None:
        for example in examples:
            self.say("")
            for name, text in example.items():
                text = " ".join(text.split())
                text = text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…"
                self._console.print(Text.assemble((name.rjust(11) + "  ", "dim"), harmless(text)))
        self.say("")


def duration(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))
