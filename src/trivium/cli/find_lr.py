from pathlib import Path
from typing import Annotated

from typer import Option

import trivium
from trivium.cli import options
from trivium.cli.output import say, writing


def find_lr(
    task: options.Task,
    data: options.Labelled,
    plot: Annotated[
        Path, Option("--output", "--out", "-o", help="The picture of loss against rate.")
    ] = Path("find-lr.png"),
    steps: Annotated[int, Option(min=10, help="The most updates to try.")] = 100,
    model: options.Start = None,
    recipe: options.Recipe = None,
    changes: options.Changes = None,
    seed: options.Seed = None,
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
    """Try ever higher learning rates, draw the loss and suggest a rate.

    Example: trivium find-lr tag train.conllu
    """
    keys = options.recipe_changes(
        changes, model=model, seed=seed, column=column, source=source, target=target
    )
    if not plot.suffix:
        plot.mkdir(parents=True, exist_ok=True)
        plot /= "find-lr.png"
    result = trivium.find_lr(
        task,
        data,
        recipe=recipe,
        steps=steps,
        plot=plot,
        documents=documents,
        columns=options.column_names(columns),
        encoding=encoding,
        device=device,
        precision=precision,
        threads=threads,
        **keys,
    )
    say(f"The curve is in {plot}. Train with --set rate={result.suggestion:g} to use this.")
    with writing(None) as out:
        out.write(f"suggested rate: {result.suggestion:g}\n")
