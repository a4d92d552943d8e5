"""Setting part of the training data aside as dev."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import compress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from trivium.errors import InputError
from trivium.text.packing import Indices

T = TypeVar("T")

MAX_HELD_OUT = 2000


def held_out(groups: Indices, size: int = 0) -> NDArray[np.bool_]:
    """True for `size` examples, or about a tenth. Those in one group stay on one side.

    The choice does not depend on the run's seed, so that runs on the same data can be compared.
    """
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise InputError(
            "nothing can be held out, as all the examples have the same text; "
            "give --dev DATA, or --dev none"
        )
    room, chosen = min(size, len(groups) // 2) or min(max(len(groups) // 10, 1), MAX_HELD_OUT), []
    for group in np.random.default_rng(0).permutation(len(sizes)):
        if sizes[group] <= room:
            room -= sizes[group]
            chosen.append(group)
        if not room:
            break
    return np.isin(group_of, chosen or [sizes.argmin()])


def hold_out(examples: Sequence[T], keys: Iterable[Hashable]) -> tuple[list[T], list[T]]:
    """The training and dev examples, with no key on both sides."""
    numbers: dict[Hashable, int] = {}
    held = held_out(np.array([numbers.setdefault(key, len(numbers)) for key in keys]))
    return list(compress(examples, ~held)), list(compress(examples, held))
