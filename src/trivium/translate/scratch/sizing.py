"""Choosing a Transformer's size and the length of its run from the data and the time."""

from typing import NamedTuple

from trivium.training.machine import Machine
from trivium.translate.recipe import TranslateRecipe

_USUAL_TOKENS = 12_000_000
"""Of both sides together: what a run with no set length reads, in one epoch at least."""
_TOKENS_PER_WEIGHT = 4.0
"""A network that reads fewer than this in the whole run loses to a smaller one."""
_WEIGHTS_PER_TOKEN = 5.0
"""A network with more than this for each token of the data only learns it by heart."""
_USEFUL_SHARE = {"fp32": 0.55, "bf16": 0.55, "int8": 0.33}
"""Of the machine's best rate. Narrow layers and Muon gain little from int8."""
_OPERATIONS_PER_WEIGHT = 4
"""For one token: six for each weight that it meets, and it meets about two thirds of them."""


class _Size(NamedTuple):
    width: int
    encoder_layers: int
    decoder_layers: int

    @property
    def n_weights(self) -> int:
        return self.width**2 * (10 * self.encoder_layers + 14 * self.decoder_layers)


_SIZES = [
    _Size(128, 2, 2), _Size(192, 3, 2), _Size(256, 4, 2), _Size(384, 6, 2), _Size(512, 8, 3),
]  # fmt: skip


def n_subwords(n_characters: int) -> int:
    """For both languages together. Small data needs few, so that each is seen often."""
    return min(max(100 * round(n_characters**0.5 / 50), 500), 32_000)


def n_epochs(recipe: TranslateRecipe, n_tokens: int) -> float:
    return recipe.epochs or min(max(round(_USUAL_TOKENS / n_tokens), 1), recipe.max_epochs)


def sized(recipe: TranslateRecipe, n_tokens: int, machine: Machine) -> TranslateRecipe:
    """The recipe with every size that it leaves at 0 filled in, and its epochs."""
    epochs, operations = n_epochs(recipe, n_tokens), 0.0
    if recipe.minutes and not recipe.width:
        rate = _USEFUL_SHARE[machine.precision] * machine.operations_per_second()
        operations = 60 * recipe.minutes * rate

    def is_worthwhile(size: _Size) -> bool:
        affordable = operations / (_OPERATIONS_PER_WEIGHT * size.n_weights)
        n_read = affordable if operations else epochs * n_tokens
        return size.n_weights <= min(n_read / _TOKENS_PER_WEIGHT, _WEIGHTS_PER_TOKEN * n_tokens)

    size = max(filter(is_worthwhile, _SIZES), default=_SIZES[0])
    width = recipe.width or size.width
    chosen = size._asdict() | {
        "epochs": epochs,
        "inner_width": 3 * width,
        "heads": next(n for n in range(max(width // 48, 1), 0, -1) if width % n == 0),
        "encoder_width": width,
        "decoder_width": width,
    }
    return recipe.changed({key: x for key, x in chosen.items() if not getattr(recipe, key)})
