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

from trivium.ops.int8.tiles import BLOCK

MAX_WEIGHT = 63
MAX_WEIGHT_NORM = 160
MAX_WEIGHT_LEVEL = 64
MAX_INPUT_NORM = 204
MAX_INPUT_LEVEL = 32
SMALLEST_STEP = 1e-20
ROUNDING_SLACK = math.sqrt(BLOCK / 2) / 2
"""The most that rounding can add to a lane's norm."""
