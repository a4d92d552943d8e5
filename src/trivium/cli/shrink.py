from pathlib import Path
from typing import Annotated

from rich.text import Text
from typer import Argument, Option

import trivium
from trivium.cli import options
from trivium.cli.output import writing


def shrink(
    model: Annotated[str, Argument(help="The original: a folder or a Hugging Face id.")],
    data: Annotated[str, Argument(help="Text like that it will meet, labelled or not.")],
    out: Annotated[Path, Option(help="The folder for the smaller model.")],
    dev: Annotated[str | None, Option(help="Data to score on. By default 10% is held out.")] = None,
    layers: Annotated[
        int | None, Option(min=1, help="Layers to keep; of a translator, in its decoder.")
    ] = None,
    changes: options.Changes = None,
    epochs: options.Epochs = None,
    minutes: options.Minutes = None,
    seed: options.Seed = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    source: options.Source = None,
    target: options.Target = None,
    columns: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = "auto",
    threads: options.Threads = None,
) -> None:
    """Distil a model into a smaller one, and report speed, size and score before and after.

    Example: trivium shrink my-tagger train.conllu --dev dev.conllu --out small
    """
    keys = options.recipe_changes(changes, epochs=epochs, minutes=minutes, seed=seed, layers=layers)
    result = trivium.shrink(
        model, data, out=out, dev=dev, source=source, target=target, resume=resume,
        overwrite=overwrite, columns=options.column_names(columns), encoding=encoding,
        device=device, threads=threads, **keys,
    )  # fmt: skip
    score = result.metric if result.is_labelled else f"{result.metric} against the original"
    with writing(None) as table:
        table.show(Text(f"{'':8}{'examples/s':>12}{'MB':>8}  {score}", "bold"))
        for name, one in (("before", result.before), ("after", result.after)):
            table.show(Text(f"{name:8}{one.per_second:12.1f}{one.megabytes:8.0f}  {one.score:.2f}"))
