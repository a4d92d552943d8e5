"""Transformer layers (Vaswani et al. 2017, section 3.1).

Every sublayer owns the norm that comes after it. In a pre-norm network that is the norm of the
next sublayer, or the final one, so both arrangements run the same code.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from torch import Tensor, nn

from trivium.ops import Activation, Heads, Linear, Norm, Ops
from trivium.ops.interface import Input, Product, Residual
from trivium.text.packing import Indices, Packing

Attend = Callable[[int, Product, Linear], Input]
"""From a layer's number and its projections to the input of the given output layer."""


@dataclass(frozen=True, kw_only=True)
class StackConfig:
    n_layers: int
    hidden_width: int
    inner_width: int
    heads: Heads
    activation: Activation
    norm_eps: float
    gated: bool = False
    bias: bool = True
    rms_norm: bool = False
    pre_norm: bool = False

    def norm(self) -> Norm:
        return Norm(self.hidden_width, self.norm_eps, rms=self.rms_norm, pre=self.pre_norm)


class Attention(nn.Module):
    """`project` makes the queries and, in self-attention, the keys and values beside them."""

    def __init__(self, config: StackConfig, *, cross: bool = False) -> None:
        super().__init__()
        width = config.heads.total_width
        self.project = Linear(config.hidden_width, width if cross else 3 * width, bias=config.bias)
        self.out = Linear(width, config.hidden_width, bias=config.bias)
        self.norm = config.norm()


class FeedForward(nn.Module):
    def __init__(self, config: StackConfig) -> None:
        super().__init__()
        self.config = config
        up_width = config.inner_width * (2 if config.gated else 1)
        self.up = Linear(config.hidden_width, up_width, bias=config.bias)
        self.down = Linear(config.inner_width, config.hidden_width, bias=config.bias)
        self.norm = config.norm()

    def forward(self, ops: Ops, x: Input) -> Product:
        inner = ops.linear(x, self.up)
        x = ops.activate(inner, self.config.activation, gated=self.config.gated, into=self.down)
        return ops.linear(x, self.down)


class Layer(nn.Module):
    def __init__(self, config: StackConfig, *, cross: bool) -> None:
        super().__init__()
        self.attention = Attention(config)
        if cross:
            self.cross_attention = Attention(config, cross=True)
        self.feed_forward = FeedForward(config)


class Stack(nn.Module):
    def __init__(self, config: StackConfig, *, first_norm: bool, cross: bool = False) -> None:
        super().__init__()
        self.config = config
        self.first_norm = config.norm() if first_norm else None
        layers = nn.ModuleList(Layer(config, cross=cross) for _ in range(config.n_layers))
        self.layers = cast(list[Layer], layers)

    @property
    def last_norm(self) -> Norm:
        return self.layers[-1].feed_forward.norm

    def encode(
        self,
        ops: Ops,
        embedded: Tensor,
        packing: Packing,
        *,
        bias: Tensor | None = None,
        read: Indices | None = None,
    ) -> tuple[Product, Residual]:
        """All but `last_norm`, for the rows in `read`. The caller knows what comes after it."""
        layers = list(self.layers)
        residual, x = ops.enter(embedded, self.first_norm, into=layers[0].attention.project)
        for layer, following in zip(layers, [*layers[1:], None], strict=True):
            attention, feed_forward = layer.attention, layer.feed_forward
            qkv = ops.linear(x, attention.project)
            x = ops.attend(qkv, packing, self.config.heads, bias, into=attention.out)
            if following is None and read is not None:
                residual, x = ops.keep_rows(residual, x, read)
            product = ops.linear(x, attention.out)
            residual, x = ops.add_norm(product, residual, attention.norm, into=feed_forward.up)
            product = feed_forward.forward(ops, x)
            if following is not None:
                into = following.attention.project
                residual, x = ops.add_norm(product, residual, feed_forward.norm, into=into)
        return product, residual

    def decode(
        self,
        ops: Ops,
        embedded: Tensor,
        attend_behind: Attend,
        attend_across: Attend,
        *,
        into: Linear,
    ) -> Input:
        """The caller knows where the keys and values are: in a cache, or in the same batch."""
        layers = list(self.layers)
        entries = [*(layer.attention.project for layer in layers), into]
        residual, x = ops.enter(embedded, self.first_norm, into=entries[0])
        for i, layer in enumerate(layers):
            own, cross, feed_forward = layer.attention, layer.cross_attention, layer.feed_forward
            product = ops.linear(attend_behind(i, ops.linear(x, own.project), own.out), own.out)
            residual, x = ops.add_norm(product, residual, own.norm, into=cross.project)
            x = attend_across(i, ops.linear(x, cross.project), cross.out)
            product = ops.linear(x, cross.out)
            residual, x = ops.add_norm(product, residual, cross.norm, into=feed_forward.up)
            product = feed_forward.forward(ops, x)
            residual, x = ops.add_norm(product, residual, feed_forward.norm, into=entries[i + 1])
        return x
