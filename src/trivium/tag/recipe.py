from typing import ClassVar

from pydantic import Field

from trivium.settings import Task
from trivium.training.recipe import EncoderRecipe


class TagRecipe(EncoderRecipe):
    task: ClassVar[Task] = "tag"

    min_steps: int = Field(600, ge=0)
    column: str = ""
    """upos, xpos, feats or ner in CoNLL-U, or a column's number; empty for the one that fits."""
