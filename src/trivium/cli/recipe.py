from typing import Annotated

from typer import Argument

from trivium.cli import options
from trivium.cli.output import say, writing


def recipe(
    task: options.Task,
    name: Annotated[str | None, Argument(help="A named recipe, or a TOML file to check.")] = None,
) -> None:
    """Print a recipe with every key explained, to edit and give to train --recipe.

    Example: trivium recipe tag bert-tagger > mine.toml
    """
    from trivium.api.recipes import load_recipe

    loaded = load_recipe(task, name)
    with writing(None) as out:
        out.write(loaded.to_toml())
    if name is None:
        say(f"The recipes for {task}: {', '.join(loaded.names())}", "dim")
