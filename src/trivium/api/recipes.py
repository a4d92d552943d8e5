"""Each job's recipes. Reading one does not import PyTorch."""

import os
from typing import Any

from trivium.answer.recipe import AnswerRecipe
from trivium.errors import InputError
from trivium.files.lines import FileName
from trivium.settings import Task, require_choice
from trivium.tag.recipe import TagRecipe
from trivium.training.recipe import Recipe
from trivium.translate.recipe import TranslateRecipe

RECIPES: dict[Task, type[Recipe]] = {
    "answer": AnswerRecipe,
    "tag": TagRecipe,
    "translate": TranslateRecipe,
}


def load_recipe(task: Task, recipe: FileName | None = None, **changes: Any) -> Recipe:
    """A named recipe or a TOML file, with `changes` to its keys. A change to None is no change."""
    require_choice("the task", task, Task)
    given = {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value
        for key, value in changes.items()
        if value is not None
    }
    if "epochs" in given and given.setdefault("minutes", 0):
        raise InputError("give epochs or minutes, not both")
    if "column" in given:
        given["column"] = str(given["column"])
    loaded = RECIPES[task].load(recipe).changed(given, origin="the options")
    asked = dict(loaded.asked)
    if task == "translate" and loaded.model and asked.pop("base") == "default":
        return RECIPES[task].load("fine-tune").changed(asked)
    return loaded
