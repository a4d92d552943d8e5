"""Bounds that make 16-bit sums exact on CPUs with AVX2 alone.

AVX2 multiplies bytes into 16-bit lanes. Widening after every step costs a second multiplication,
so the product widens only once per block of 64 inputs. Each output has two lanes, one for inputs
0 and 1 of every four and one for 2 and 3, so a lane sums 32 terms:

- Activations are offset by 128 to be unsigned and weights stay within 63, so the instruction's
  own sum of two terms cannot saturate.
- A lane starts from a seed, -128 times the sum of its weights, and adds with wrap-around. That
  leaves the true signed sum modulo 2 ** 16.
- The Euclidean norms of a lane's activations and weights are bounded, so by Cauchy-Schwarz the
  true sum is at most 240 * 136 < 2 ** 15, whatever the input.
"""

import math

import torch
from torch import Tensor

from trivium.ops.int8.tiles import BLOCK

MAX_WEIGHT = 63
MAX_WEIGHT_NORM = 136
MAX_INPUT_NORM = 240
ROUNDING_SLACK = math.sqrt(BLOCK / 2) / 2
"""The most that rounding can add to a lane's norm."""


def by_lane(matrix: Tensor) -> Tensor:
    """(rows, inputs) -> (rows, blocks, 2 lanes, 32 terms)"""
    return matrix.unflatten(1, (-1, BLOCK // 4, 2, 2)).transpose(2, 3).flatten(3)


def weight_scales(weight: Tensor) -> Tensor:
    """(outputs,) The smallest steps that keep the rounded weights within the bounds."""
    norms = by_lane(weight).norm(dim=-1).amax((1, 2))
    peaks = weight.abs().amax(1)
    return torch.maximum(peaks / MAX_WEIGHT, norms / (MAX_WEIGHT_NORM - ROUNDING_SLACK))


def seeds(codes: Tensor) -> Tensor:
    """(blocks, outputs) Each entry holds the 16-bit seeds of an output's two lanes."""
    starts = (-128 * by_lane(codes).sum(-1)).to(torch.int16)
    return starts.transpose(0, 1).contiguous().view(torch.int32)[..., 0]
