"""Recipes: one flat TOML file that describes a whole run. Each job adds keys of its own."""

import json
import os
import textwrap
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError

from trivium.errors import InputError
from trivium.files.lines import FileName, TextFile
from trivium.settings import Task

Schedule = Literal["linear", "cosine", "inverse-sqrt", "one-cycle"]


class Recipe(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )
    task: ClassVar[Task]
    _asked: dict[str, Any] = PrivateAttr({"base": "default"})

    model: str = ""
    """The folder or Hugging Face id to start from."""
    seed: int = Field(0, ge=0)
    """Decides the new weights, the order of the examples and the dropout."""

    epochs: float = Field(3, gt=0)
    """Passes over the data, unless `minutes` is set."""
    minutes: float = Field(0, ge=0)
    """A time budget for the whole run, which the schedule is fitted into; 0 for none."""
    max_epochs: float = Field(20, gt=0)
    """Neither `minutes` nor `min_steps` leads to more passes than this."""
    min_steps: int = Field(0, ge=0)
    """Small data gets smaller batches, and then more epochs, to reach this many updates."""

    batch_tokens: int = Field(1024, ge=1)
    """Tokens in a batch, over all processes."""
    batch_examples: int = Field(0, ge=0)
    """Examples in a batch, in the place of `batch_tokens`; 0 to count tokens."""
    accumulate: int = Field(1, ge=1)
    """Batches whose gradients are summed for one update."""

    optimiser: Literal["adamw", "radam", "muon"] = "adamw"
    """muon updates the hidden matrices, and leaves the rest to AdamW."""
    rate: float = Field(0, ge=0)
    """The peak learning rate; 0 chooses one from the size of the model."""
    schedule: Schedule = "linear"
    """How the rate falls after the warm-up: linear, cosine, inverse-sqrt or one-cycle."""
    warmup: float = Field(0.1, ge=0, lt=1)
    """The share of the run over which the rate rises."""
    beta2: float = Field(0.999, gt=0, lt=1)
    """Adam's decay of the squared gradients."""
    weight_decay: float = Field(0.01, ge=0)
    """Decoupled, and for the matrices of linear layers only."""
    clip: float = Field(1, ge=0)
    """The largest norm of the gradient; 0 for no limit."""
    average: float = Field(0, ge=0, le=1)
    """The share of the run, at its end, over which the weights are averaged."""
    dropout: float = Field(0.1, ge=0, lt=1)
    """On the embeddings and on the output of every sublayer."""
    attention_dropout: float = Field(0, ge=0, lt=1)
    """On the attention weights. It is slow on a CPU, and seldom helps."""

    evaluations: int = Field(4, ge=1)
    """How many times dev is scored, evenly spread over the run."""
    patience: int = Field(0, ge=0)
    """Stop after this many evaluations without a new best; 0 never stops early."""
    checkpoint_minutes: float = Field(3, gt=0)
    """The longest time between two checkpoints."""

    @classmethod
    def names(cls) -> list[str]:
        shipped = files(f"trivium.{cls.task}").joinpath("recipes").iterdir()
        return ["default", *sorted(file.name.removesuffix(".toml") for file in shipped)]

    @classmethod
    def load(cls, recipe: FileName | None = None) -> Self:
        """A named recipe or a TOML file. What it leaves out comes from its `base`."""
        name = "default" if recipe is None else os.fspath(recipe)
        if name == "default":
            return cls.model_validate({})
        if name in cls.names():
            text = files(f"trivium.{cls.task}").joinpath(f"recipes/{name}.toml").read_text("utf-8")
        elif Path(name).exists() or name.endswith(".toml"):
            text = TextFile(name).read()
        else:
            raise InputError(
                f"there is no recipe {name}; `{cls.task}` has {', '.join(cls.names())}"
            )
        try:
            values = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{name} is not valid TOML: {error}") from error
        if (task := values.pop("task", cls.task)) != cls.task:
            raise InputError(f"{name} is a recipe for `{task}`, not for `{cls.task}`")
        if (base := values.pop("base", "default")) not in cls.names():
            raise InputError(f"{name}: base must be one of {', '.join(cls.names())}")
        loaded = cls.load(base).changed(values, origin=name)
        loaded._asked = {"base": name} if name in cls.names() else loaded._asked
        return loaded

    @property
    def asked(self) -> dict[str, Any]:
        """What the user chose. Unlike the defaults, that stays the same from release to release."""
        return self._asked

    def changed(self, values: Mapping[str, Any], *, origin: str = "the recipe") -> Self:
        try:
            new = self.model_validate({**self.model_dump(), **values})
        except ValidationError as error:
            raise InputError(f"{origin}: {self._explain(error.errors()[0])}") from error
        new._asked = self._asked | {key: getattr(new, key) for key in values}
        return new

    def to_toml(self) -> str:
        lines = [f'task = "{self.task}"']
        kinds = [kind for kind in type(self).__mro__ if issubclass(kind, Recipe)]
        for key in type(self).model_fields:
            # A job that only changes a default does not repeat the description.
            text = next(filter(None, (kind.model_fields[key].description for kind in kinds)))
            lines += ["", *(f"# {line}" for line in textwrap.wrap(text, 90))]
            lines.append(f"{key} = {json.dumps(getattr(self, key), ensure_ascii=False)}")
        return "\n".join(lines) + "\n"

    def _explain(self, problem: Mapping[str, Any]) -> str:
        if not problem["loc"]:
            return problem["msg"].removeprefix("Value error, ")
        key = problem["loc"][0]
        if problem["type"] != "extra_forbidden":
            return f"`{key}` is {problem['input']!r}; {problem['msg'].replace('Input', 'it', 1)}"
        usual = {"lr": "rate", "learning_rate": "rate", "batch_size": "batch_examples"}
        known = {name: name for name in type(self).model_fields} | usual
        if close := get_close_matches(key.lower(), known, 1):
            return f"unknown key `{key}`; did you mean `{known[close[0]]}`?"
        return f"unknown key `{key}`; `trivium recipe {self.task}` lists the keys"


class EncoderRecipe(Recipe):
    model: str = "FacebookAI/xlm-roberta-base"
    """The encoder to start from, with or without a trained head: a folder or a Hugging Face id."""
    layers: int = Field(0, ge=0)
    """Keep only this many of the lowest layers. 0 keeps all, or as many as suit `minutes`."""
    train_embeddings: bool = False
    """Frozen word embeddings train faster, and keep unseen words and languages in step."""
    distillation: float = Field(0, ge=0, le=1)
    """With fewer `layers`, the share of each target that is the whole model's own prediction."""
    head_rate_factor: float = Field(10, gt=0)
    """How much faster than the rest a new head learns."""
