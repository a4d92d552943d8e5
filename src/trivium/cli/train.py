import time
from pathlib import Path
from typing import Annotated

from typer import Option

import trivium
from trivium.cli import options


def train(
    task: options.Task,
    data: options.Labelled,
    out: Annotated[Path, Option(help="The folder for the model, its checkpoint and its curves.")],
    dev: Annotated[
        str | None,
        Option(help="Data that chooses the best model, or none. By default 10% is held out."),
    ] = None,
    model: options.Start = None,
    recipe: options.Recipe = None,
    changes: options.Changes = None,
    epochs: options.Epochs = None,
    minutes: options.Minutes = None,
    seed: options.Seed = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    documents: options.Documents = None,
    column: options.Column = None,
    source: options.Source = None,
    target: options.Target = None,
    columns: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = "auto",
    precision: options.TrainingPrecision = "auto",
    threads: options.Threads = None,
) -> None:
    """Train a model on your own data. Ctrl-C saves first, and --resume goes on.

    Example: trivium train tag train.conllu --dev dev.conllu --out tagger --minutes 10
    """
    started = time.monotonic()
    keys = options.recipe_changes(
        changes,
        model=model,
        epochs=epochs,
        minutes=minutes,
        seed=seed,
        column=column,
        source=source,
        target=target,
    )
    trivium.train(
        task,
        data,
        out=out,
        dev=dev,
        recipe=recipe,
        resume=resume,
        overwrite=overwrite,
        documents=documents,
        columns=options.column_names(columns),
        encoding=encoding,
        device=device,
        precision=precision,
        threads=threads,
        started=started,
        **keys,
    )
