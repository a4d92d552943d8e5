"""Bounds that make 16-bit sums exact on CPUs with AVX2 alone.

AVX2 multiplies bytes into 16-bit lanes. Widening after every step costs a second multiplication,
so the product widens only once per block of 128 inputs. Each output has two lanes, one for inputs
0 and 1 of every four and one for 2 and 3, so a lane sums 64 terms:

- Activations are offset by 128 to be unsigned and weights stay within 63, so the instruction's
  own sum of two terms cannot saturate.
- A lane starts from a seed, -128 times the sum of its weights, and adds with wrap-around. That
  leaves the true signed sum modulo 2 ** 16.
- The Euclidean norms of a lane's activations and weights are bounded, so by Cauchy-Schwarz the
  true sum is at most 204 * 160 < 2 ** 15, whatever the input.

With one step for a whole row, its loudest lane would leave the others only a few codes. So each
lane's step is a whole multiple, its level, of the row's. The instruction that widens a sum also
multiplies, and applies both sides' levels on the way.
"""

import math

import torch
from torch import Tensor

from trivium.ops.int8.tiles import BLOCK

MAX_WEIGHT = 63
MAX_WEIGHT_NORM = 160
MAX_INPUT_NORM = 204
MAX_INPUT_LEVEL = 32
ROUNDING_SLACK = math.sqrt(BLOCK / 2) / 2
"""The most that rounding can add to a lane's norm."""


def by_lane(matrix: Tensor) -> Tensor:
    """(rows, inputs) -> (rows, blocks, 2 lanes, terms)"""
    return matrix.unflatten(1, (-1, BLOCK // 4, 2, 2)).transpose(2, 3).flatten(3)


def by_input(levels: Tensor) -> Tensor:
    """(rows, blocks, 2 lanes) -> (rows, inputs)"""
    return levels[:, :, None, :, None].expand(-1, -1, BLOCK // 4, -1, 2).flatten(1)


def max_weight_level(n_inputs: int) -> int:
    """As high as the 32-bit total of all blocks allows."""
    return min(2**15 // (MAX_INPUT_LEVEL * n_inputs // BLOCK), 64)


def weight_steps(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Each output's step, and the lowest levels that keep its rounded lanes within the bounds."""
    lanes, top = by_lane(weight), max_weight_level(weight.shape[1])
    needed = torch.maximum(
        lanes.abs().amax(-1) / MAX_WEIGHT, lanes.norm(dim=-1) / (MAX_WEIGHT_NORM - ROUNDING_SLACK)
    )
    steps = (needed.amax((1, 2)) / top).clamp(min=1e-20)
    return steps, (needed / steps[:, None, None]).ceil().clamp(1, top)


def seeds_and_levels(codes: Tensor, levels: Tensor) -> Tensor:
    """(outputs, 2 * blocks) Each entry holds a 16-bit value for each of the two lanes."""
    pairs = torch.stack([-128 * by_lane(codes).sum(-1), levels.long()], 2).to(torch.int16)
    return pairs.view(torch.int32).flatten(1)
