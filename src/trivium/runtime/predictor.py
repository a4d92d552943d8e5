"""What the three predictors have in common."""

from functools import partial
from typing import Any

from trivium.checkpoints import Checkpoint, ModelName, Task
from trivium.errors import InputError
from trivium.runtime.engine import Engine


class Predictor:
    """Holds no state between calls, so threads can share one. It pickles as its arguments."""

    engine: Engine

    def __init__(self, model: ModelName, task: Task, **options: Any) -> None:
        self.checkpoint = Checkpoint.open(model)
        self.checkpoint.require(task)
        self.task, self._options = task, options

    @property
    def precision(self) -> str:
        """The precision in use: what `auto` came to."""
        return self.engine.precision

    @property
    def device(self) -> str:
        return self.engine.device

    def warm_up(self) -> None:
        """Load the kernels now, so that the first real call does not wait for them."""
        texts = ["Who came?"] * (self.task == "answer") + ["The vet came."]
        getattr(self, self.task)(*texts)

    def __reduce__(self) -> tuple[Any, ...]:
        checkpoint = self.checkpoint
        pinned = f"{checkpoint.name.partition('@')[0]}@{checkpoint.commit}"
        model = pinned if checkpoint.commit else checkpoint.folder
        return partial(type(self), model, **self._options), ()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.checkpoint.name}, {self.precision} on {self.device}>"


def require_text(name: str, value: object) -> None:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {type(value).__name__}")
