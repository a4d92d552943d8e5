"""The output layer and its cross-entropy in one, so that the full logits are never in memory."""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from trivium.ops.layers import Linear
from trivium.ops.pytorch import TorchOps

_LOGITS_AT_ONCE = {"cpu": 1 << 21, "cuda": 1 << 26}
_MIN_ROWS = 512


class Loss(NamedTuple):
    total: Tensor
    n_right: int
    """Tokens whose likeliest output is the wanted one; counted only without gradients."""


def output_loss(
    states: Tensor, head: Linear | None, outputs: Tensor | slice, wanted: Tensor,
    smoothing: float, ops: TorchOps,
) -> Loss:  # fmt: skip
    """The softmax is over the head's `outputs`, in order. With no head, `states` are the logits."""
    if isinstance(outputs, Tensor):
        places = torch.searchsorted(outputs, wanted).clamp(max=len(outputs) - 1)
        # Only dev can want a piece that no training target has; it is scored against all pieces.
        is_known = bool((outputs[places] == wanted).all())
        outputs, wanted = (outputs, places) if is_known else (slice(None), wanted)
    wanted = wanted.to(states.device)
    if head is not None:
        weight, bias = head.weight[outputs], None if head.bias is None else head.bias[outputs]
        if torch.is_grad_enabled():
            return Loss(_FusedLoss.apply(states, weight, bias, wanted, smoothing, ops), 0)
        states = F.linear(states.float(), weight, bias).clamp(min=-30)
    total = F.cross_entropy(states.float(), wanted, reduction="sum", label_smoothing=smoothing)
    return Loss(total, 0 if torch.is_grad_enabled() else int((states.argmax(1) == wanted).sum()))


class _FusedLoss(torch.autograd.Function):
    """Takes the gradients at once, a few rows at a time, while their logits are in the cache."""

    @staticmethod
    def forward(
        context: Any, states: Tensor, weight: Tensor, bias: Tensor | None, wanted: Tensor,
        smoothing: float, ops: TorchOps,
    ) -> Tensor:  # fmt: skip
        total, for_states = states.new_zeros((), dtype=torch.float32), torch.empty_like(states)
        for_weight, for_bias = torch.zeros_like(weight), weight.new_zeros(len(weight))
        weight = weight.to(ops.dtype)
        n_rows = max(_LOGITS_AT_ONCE[states.device.type] // len(weight), _MIN_ROWS)
        parts = (x.split(n_rows) for x in (states.to(ops.dtype), wanted[:, None], for_states))
        for x, ids, for_x in zip(*parts, strict=True):
            log_probs = ops.affine(x, weight, bias).log_softmax(1, torch.float32)
            total -= (1 - smoothing) * log_probs.gather(1, ids).sum()
            total -= smoothing / len(weight) * log_probs.sum()
            # The floor keeps the products clear of subnormal numbers, which are very slow.
            errors = log_probs.clamp_(min=-40).exp_().sub_(smoothing / len(weight))
            errors.scatter_add_(1, ids, errors.new_full(ids.shape, smoothing - 1))
            for_bias += errors.sum(0)
            # The wanted token is kept apart: beside it, rounding would lose all the small errors.
            own, rows = errors.gather(1, ids), ids[:, 0]
            errors = errors.scatter_(1, ids, 0).to(ops.dtype)
            for_x.copy_(ops.multiply(errors, weight) + own * weight[rows])
            for_weight.add_(ops.multiply(errors.T, x)).index_add_(0, rows, own * x)
        context.gradients = for_states, for_weight, None if bias is None else for_bias
        return total

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return *(None if x is None else x.mul_(scale) for x in context.gradients), None, None, None
