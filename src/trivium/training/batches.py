"""Which examples make each update. It follows from the seed and the epoch alone."""

import math
from itertools import pairwise
from typing import TypeVar

import numpy as np

from trivium.text.packing import Indices
from trivium.training.recipe import Recipe

R = TypeVar("R", bound=Recipe)

_BATCHES_SORTED_TOGETHER = 16
"""More leave less padding in attention; fewer keep a batch's examples varied."""
_MOST_SHRINKING = 4


def plan_epoch(lengths: Indices, recipe: Recipe, epoch: int) -> list[list[Indices]]:
    """For each update, its batches of examples of similar length."""
    random = np.random.default_rng([recipe.seed, epoch])
    costs = np.ones_like(lengths) if recipe.batch_examples else lengths
    budget = recipe.batch_examples or recipe.batch_tokens
    batches: list[Indices] = []
    for pool in _cut(random.permutation(len(lengths)), costs, budget * _BATCHES_SORTED_TOGETHER):
        batches += _cut(pool[np.argsort(lengths[pool], kind="stable")], costs, budget)
    batches = [batches[i] for i in random.permutation(len(batches))]
    return [batches[i : i + recipe.accumulate] for i in range(0, len(batches), recipe.accumulate)]


def _cut(examples: Indices, costs: Indices, budget: int) -> list[Indices]:
    """Runs of examples that cost `budget` on average, each within one example of it."""
    before = np.cumsum(costs[examples]) - costs[examples]
    edges = np.flatnonzero(np.diff(before // budget)) + 1
    return [examples[a:b] for a, b in pairwise([0, *edges.tolist(), len(examples)])]


def with_enough_steps(recipe: R, lengths: Indices, *, epochs_fixed: bool) -> R:
    """The recipe, with `min_steps` turned into a batch size and a number of epochs."""
    if not recipe.min_steps:
        return recipe
    key = "batch_examples" if recipe.batch_examples else "batch_tokens"
    cost = (len(lengths) if recipe.batch_examples else int(lengths.sum())) / recipe.accumulate
    usual = getattr(recipe, key)
    wanted = int(cost * recipe.epochs / recipe.min_steps)
    size = min(usual, max(wanted, usual // _MOST_SHRINKING, 1))
    needed = min(math.ceil(recipe.min_steps * size / cost), recipe.max_epochs)
    epochs = recipe.epochs if epochs_fixed else max(recipe.epochs, needed)
    return recipe.changed({key: size, "epochs": epochs, "min_steps": 0})
