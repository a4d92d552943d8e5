"""What the jobs need of a network, whether it is Trivium's own or one from `transformers`."""

from typing import Protocol

from torch import Tensor

from trivium.ops import Ops
from trivium.ops.interface import Candidates
from trivium.text.packing import Batch, Indices


class TokenScorer(Protocol):
    max_tokens: int

    def __call__(self, ops: Ops, batch: Batch) -> Tensor:
        """(rows in `batch.read`, labels) float32 logits."""


class Decoding(Protocol):
    """Translations under way, one per row. It starts with one row per source."""

    def step(self, tokens: Indices, k: int) -> Candidates:
        """Feed each row its latest token, and get its `k` likeliest next ones."""

    def select(self, rows: Indices) -> None:
        """Go on with these rows, in this order. They may repeat."""


class Decoder(Protocol):
    max_tokens: int

    def start(self, ops: Ops, batch: Batch, max_steps: int) -> Decoding: ...
