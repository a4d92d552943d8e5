"""Turning a float linear layer into int8, with its input's outliers smoothed away."""

import torch
import torch.nn.functional as F
from torch import Tensor

from trivium.ops.int8.panels import Panels
from trivium.ops.int8.products import Multiplier
from trivium.ops.int8.rows import finishing_columns
from trivium.ops.int8.short_sums import SMALLEST_STEP
from trivium.ops.int8.tiles import BLOCK
from trivium.ops.layers import Linear


def quantise_layer(layer: Linear, samples: Tensor, multiplier: Multiplier) -> dict[str, Tensor]:
    """The tensors that stand for `layer`, given (tokens, inputs) samples of what it reads.

    Each input channel is centred, with its mean folded into the bias, and half of its range (on
    a log scale) moves into the weights: SmoothQuant, Xiao et al. 2023, section 4.
    """
    weight = layer.weight.detach().float()
    mean = samples.mean(0)
    spread = _floored((samples - mean).abs().amax(0))
    divisor = (spread / _floored(weight.abs().amax(0))).sqrt()
    bias = weight @ mean + (0 if layer.bias is None else layer.bias.detach())

    n_outputs, n_inputs = weight.shape
    extra_inputs, extra_outputs = -n_inputs % BLOCK, -n_outputs % BLOCK
    weight = F.pad(weight * divisor, (0, extra_inputs, 0, extra_outputs))
    if multiplier.short_sums:
        panels, blocks, [scales] = map(torch.from_numpy, Panels.of(weight))
        stored = {"panels": panels, "blocks": blocks}
        totals = torch.zeros_like(scales)  # the seeds already take the inputs' offset out
    else:
        scales = (weight.abs().amax(1) / 127).clamp(min=SMALLEST_STEP)
        codes = (weight / scales[:, None]).round()
        stored, totals = multiplier.arrange(codes.to(torch.int8)), codes.sum(1) * scales
    return {
        **stored,
        "scales": scales,
        "smoothing": F.pad(torch.stack([1 / divisor, -mean / divisor]), (0, extra_inputs)),
        "columns": finishing_columns(totals, bias),
    }


def _floored(ranges: Tensor) -> Tensor:
    """A channel that was quiet in the samples may not be in use, so it is not blown up."""
    return ranges.clamp(min=max(float(ranges.mean()) / 2, 1e-8))
