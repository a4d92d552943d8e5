"""From the data that a user gives to the objective of its job."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import torch

from trivium.answer.documents.collection import Documents
from trivium.answer.objective import AnswerObjective
from trivium.answer.recipe import AnswerRecipe
from trivium.api.check import DocumentsGiven, as_documents, check
from trivium.files.lines import TextFile
from trivium.files.memory import Data, open_data
from trivium.settings import Task
from trivium.tag.objective import TagObjective
from trivium.tag.recipe import TagRecipe
from trivium.training.machine import Machine
from trivium.training.objective import Dev, Objective
from trivium.training.recipe import Recipe
from trivium.translate.objective import TranslateObjective
from trivium.translate.recipe import TranslateRecipe

_PAIRS_CHECKED = 50_000


@dataclass(frozen=True)
class TrainingData:
    data: TextFile
    dev: Dev
    documents: Documents | None

    @classmethod
    def open(
        cls, task: Task, data: Data, dev: Data | None, documents: DocumentsGiven, encoding: str,
        columns: Mapping[str, str] | None,
    ) -> Self:  # fmt: skip
        held: Dev
        if dev is None:
            held = "hold out"
        elif isinstance(dev, str) and dev == "none":
            held = "none"
        else:
            held = open_data(dev, encoding, columns)
        searched = as_documents(task, documents, encoding)
        return cls(open_data(data, encoding, columns), held, searched)

    def objective(self, recipe: Recipe, machine: Machine) -> Objective:
        torch.manual_seed(recipe.seed)
        if isinstance(recipe, AnswerRecipe):
            return AnswerObjective(recipe, self.data, self.dev, machine, self.documents)
        if isinstance(recipe, TagRecipe):
            return TagObjective(recipe, self.data, self.dev, machine)
        assert isinstance(recipe, TranslateRecipe)
        return TranslateObjective(recipe, self.data, self.dev, machine)

    def summary(self, recipe: Recipe) -> list[str]:
        """What `check` finds, in a few lines."""
        own: Any = {
            key: getattr(recipe, key, None) or None for key in ("column", "source", "target")
        }
        dev = self.dev if isinstance(self.dev, TextFile) else None
        found = check(
            recipe.task,
            self.data,
            dev=dev,
            documents=self.documents,
            max_pairs=_PAIRS_CHECKED,
            **own,
        )
        heading = f"A check of {found.examples:,} examples found "
        if not found.problems:
            return [heading + "no problems"]
        return [heading + "these; `trivium check` lists them", *(f"  {x}" for x in found.summary())]
