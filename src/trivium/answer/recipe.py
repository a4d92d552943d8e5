from typing import ClassVar

from pydantic import Field

from trivium.answer.windows import WINDOW_TOKENS
from trivium.settings import Task
from trivium.training.recipe import EncoderRecipe


class AnswerRecipe(EncoderRecipe):
    task: ClassVar[Task] = "answer"

    epochs: float = Field(2, gt=0)
    max_epochs: float = Field(6, gt=0)
    min_steps: int = Field(300, ge=0)
    batch_tokens: int = Field(2048, ge=1)
    evaluations: int = Field(2, ge=1)
    window: int = Field(WINDOW_TOKENS, ge=32)
    """Tokens that the network reads at once, the question included."""
    empty_windows: int = Field(3, ge=1)
    """The most windows without the answer that are learnt from, for each question."""
