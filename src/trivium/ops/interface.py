"""What a network may ask of an implementation."""

from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from trivium.ops.layers import Linear, Norm
from trivium.text.packing import Indices, Packing

Activation = Literal["gelu", "gelu_tanh", "relu", "silu"]

# Opaque to networks: each implementation chooses what these are. All have one row per token.
Input = Any
Product = Any
Residual = Any
Table = Any

Candidates = tuple[NDArray[np.float32], Indices]
"""Log-probabilities and token ids, each (rows, k), best first."""


class Heads(NamedTuple):
    count: int  # type: ignore[assignment]  # it hides the tuple's method
    width: int
    scale: float
    """What the dot product of a query and a key is multiplied by."""

    @property
    def total_width(self) -> int:
        return self.count * self.width


class Lookup(NamedTuple):
    """Which rows of a table each query attends to."""

    rows: Indices
    """(queries, longest)"""
    counts: Indices
    """(queries,) How many of `rows` are real."""


class Ops(Protocol):
    """Operations that alternate with matrix products.

    `linear` returns an unfinished product. The next operation finishes it and prepares the input
    of the layer named by `into`, so that an implementation can do both in one pass. Inputs and
    products may live in reused buffers: finish each once, before making the next.
    """

    uses_torch_threads: bool
    """Whether one batch can use PyTorch's own threads. If not, idle streams help it."""
    max_pass_tokens: int
    """Beyond this many, the values between two operations fall out of the caches."""

    def enter(self, embedded: Tensor, norm: Norm | None, *, into: Linear) -> tuple[Residual, Input]:
        """Start the residual stream from float embeddings."""

    def linear(self, x: Input, layer: Linear) -> Product: ...

    def activate(
        self, product: Product, activation: Activation, *, gated: bool, into: Linear
    ) -> Input:
        """With `gated`, the product's first half is activated and multiplies its second."""

    def add_norm(
        self, product: Product, residual: Residual, norm: Norm, *, into: Linear
    ) -> tuple[Residual, Input]: ...

    def leave(self, product: Product, residual: Residual, norm: Norm) -> Tensor:
        """A last `add_norm`, whose result is an ordinary float tensor."""

    def attend(
        self, qkv: Product, packing: Packing, heads: Heads, bias: Tensor | None, *, into: Linear
    ) -> Input:
        """Self-attention within each sequence.

        `bias` is (heads, 2 * reach + 1), with the entry for key j and query i at reach + j - i.
        """

    def keep_rows(self, residual: Residual, x: Input, rows: Indices) -> tuple[Residual, Input]: ...

    def remember(
        self, product: Product, columns: range, table: Table | None, *, at: int, room: int
    ) -> Table:
        """Write keys and values from row `at` on. A table may grow to `room` rows."""

    def attend_to(
        self,
        queries: Product,
        table: Table,
        lookup: Lookup,
        heads: Heads,
        bias: Tensor | None,
        *,
        into: Linear,
    ) -> Input:
        """Attention of one query per row to remembered keys and values.

        `bias` is as in `attend`, with the query at the place of its last key.
        """

    def best_tokens(self, logits: Product, k: int) -> Candidates: ...
