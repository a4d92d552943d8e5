"""The command line. Commands import what is slow only when they run, so `--help` is quick."""

import atexit
import gc
import logging
import os
import signal
import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from trivium.cli.output import MessageHandler, say
from trivium.errors import InputError, ModelError, TriviumError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
_COMMANDS = {
    "Use a model": ("answer", "tag", "translate", "serve", "demo"),
    "Make and judge one": ("data", "check", "train", "recipe", "find_lr", "evaluate", "compare"),
    "Take one further": ("shrink", "export"),
}
for _panel, _names in _COMMANDS.items():
    for _name in _names:
        app.command(rich_help_panel=_panel)(getattr(import_module(f"trivium.cli.{_name}"), _name))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(version("trivium"))
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Answer questions from documents, tag words and translate.

    Example: trivium answer "Who wrote the report?" report.txt
    """


def main() -> None:
    # Searching PyTorch's many objects for cycles, on import and on exit, is a quarter of a start.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    log = logging.getLogger("trivium")
    log.addHandler(MessageHandler())
    log.setLevel(logging.DEBUG if os.environ.get("TRIVIUM_DEBUG") else logging.INFO)
    log.propagate = False
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that work is kept
    try:
        app()
    except (TriviumError, OSError) as error:
        say(f"error: {error}", "red")
        sys.exit(2 if isinstance(error, InputError | ModelError) else 1)
