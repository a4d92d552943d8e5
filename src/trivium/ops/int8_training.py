"""Training's large matrix products through int8, in the forward pass and in both backward ones."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

_SHORTEST, _LONGEST = 128, 1 << 15
"""Shorter sides are mostly padding; longer sums leave the weights too few levels."""
_LEAST_WORK = 100_000_000
"""Multiplications below which quantising costs more than it saves."""


def suits_int8(n_rows: int, n_inputs: int, n_outputs: int) -> bool:
    sides = n_rows, n_inputs, n_outputs
    is_large = n_rows * n_inputs * n_outputs >= _LEAST_WORK
    return is_large and min(sides) >= _SHORTEST and max(sides) <= _LONGEST


def int8_product(
    left: Tensor, right: Tensor, bias: Tensor | None = None, *, smooth: bool = False
) -> Tensor:
    from trivium.ops.int8.training import multiply  # Numba, which no other precision needs

    return multiply(left, right, bias, smooth=smooth)


class Int8Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(x, weight)
        return int8_product(x, weight.T, bias, smooth=True)

    @staticmethod
    def backward(context: Any, errors: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), (for_x, for_weight, for_bias) = context.saved_tensors, context.needs_input_grad
        return (
            int8_product(errors, weight) if for_x else None,
            int8_product(errors.T, x) if for_weight else None,
            errors.sum(0) if for_bias else None,
        )


class Int8Linears(TorchFunctionMode):
    """Within it, the linear layers of a network that is not Trivium's own go through int8 too."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is F.linear and len(args) == 3:
            x, weight, bias = args
            if suits_int8(x.shape[:-1].numel(), *weight.shape):
                return Int8Linear.apply(x.flatten(0, -2), weight, bias).unflatten(0, x.shape[:-1])
        return function(*args, **kwargs or {})
