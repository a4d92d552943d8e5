"""What the loop needs of a job."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from torch import Tensor, nn

from trivium.files.lines import TextFile
from trivium.ops import TorchOps
from trivium.runtime.engine import Engine
from trivium.text.packing import Indices
from trivium.training.recipe import Recipe

Dev = TextFile | Literal["hold out", "none"]
Predict = Callable[[Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Scoring:
    """The network as it stands, ready to predict."""

    engine: Engine
    ops: TorchOps
    map: Callable[[Predict, Sequence[Any]], Iterator[Any]]
    """Like `predict(items)`, with the work shared among the processes."""


class Evaluation(NamedTuple):
    scores: dict[str, Any]
    shown: list[dict[str, str]]
    """A few dev examples with their predictions, for people to read."""


class Objective(nn.Module, ABC):
    """A network with its training and dev examples."""

    network: Any
    recipe: Recipe
    """As it came to be for this model and data, with nothing left to choose."""
    metric: str
    """The score by which the best model is chosen."""
    lengths: Indices
    """(examples,) Tokens that the network reads."""
    n_targets: Indices
    """(examples,) Terms in the loss."""
    dev_tokens: int
    """Roughly how many tokens an evaluation reads; 0 if there is no dev set."""
    starts_trained: bool
    """Whether the starting model already does the job, and so competes for best."""
    identity: dict[str, str]
    """Digests of the data and of the starting model, which a resumed run must match."""
    notes: list[str]
    """What was read, repaired and dropped."""

    @abstractmethod
    def forward(self, ops: TorchOps, examples: Indices, epoch: float) -> Tensor:
        """The loss, summed over the examples' targets."""

    @abstractmethod
    def show(self, example: int) -> dict[str, str]:
        """A training example, decoded from what the network is given."""

    @abstractmethod
    def evaluate(self, scoring: Scoring) -> Evaluation: ...

    @abstractmethod
    def save(self, folder: Path, scores: dict[str, Any]) -> dict[str, Any]:
        """Write the model's files, and return what `trivium.json` must record about it."""

    def rate_factor(self, parameter: str) -> float:
        return 1.0

    def trainable(self) -> dict[str, nn.Parameter]:
        return {name: p for name, p in self.network.named_parameters() if p.requires_grad}


def digest(parts: Iterable[object]) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part.data if isinstance(part, np.ndarray) else ascii(part).encode())
    return hashed.hexdigest()
