"""Making a network's int8 form: calibrating it once, and keeping the result on disk."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from trivium.files import cache
from trivium.ops import Linear, Ops, TorchOps
from trivium.ops.int8.products import Multiplier
from trivium.ops.int8.weights import quantise_layer

QuantisedLayers = dict[str, dict[str, Tensor]]


class _ObservingOps(TorchOps):
    def __init__(self) -> None:
        super().__init__()
        self.seen: dict[Linear, list[Tensor]] = defaultdict(list)

    def linear(self, x: Tensor, layer: Linear) -> Tensor:
        self.seen[layer].append(x)
        return super().linear(x, layer)


def quantise(
    network: nn.Module, exercise: Callable[[Ops], object], multiplier: Multiplier
) -> QuantisedLayers:
    """`exercise` runs the float network on the calibration text."""
    observer = _ObservingOps()
    exercise(observer)
    return {
        name: quantise_layer(module, torch.cat(observer.seen[module]), multiplier)
        for name, module in network.named_modules()
        if isinstance(module, Linear)
    }


def save(path: Path, layers: QuantisedLayers) -> None:
    flat = {f"{name}/{part}": x for name, parts in layers.items() for part, x in parts.items()}
    with suppress(SafetensorError):  # how it reports a full disk
        cache.store(path, lambda draft: save_file(flat, draft))


def load(path: Path) -> QuantisedLayers:
    """Empty if the entry is missing or damaged."""
    layers: QuantisedLayers = defaultdict(dict)
    with suppress(OSError, SafetensorError):
        for key, tensor in load_file(path).items():
            name, part = key.split("/")
            layers[name][part] = tensor
    return layers
