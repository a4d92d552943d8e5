"""Making a network's int8 form: calibrating it once, and keeping the result on disk."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from trivium.files import cache
from trivium.ops import Activation, Linear, Ops, TorchOps
from trivium.ops.int8 import scratch
from trivium.ops.int8.products import Multiplier
from trivium.ops.int8.sparse import MAX_DENSITY, quantise_sparse
from trivium.ops.int8.weights import quantise_layer

QuantisedLayers = dict[str, dict[str, Tensor]]


class _ObservingOps(TorchOps):
    def __init__(self) -> None:
        super().__init__()
        self.seen: dict[Linear, list[Tensor]] = defaultdict(list)
        self.after_relu: set[Linear] = set()

    def activate(
        self, product: Tensor, activation: Activation, *, gated: bool, into: Linear
    ) -> Tensor:
        if activation == "relu" and not gated:
            self.after_relu.add(into)
        return super().activate(product, activation, gated=gated, into=into)

    def linear(self, x: Tensor, layer: Linear) -> Tensor:
        self.seen[layer].append(x)
        return super().linear(x, layer)


def quantise(
    network: nn.Module, exercise: Callable[[Ops], object], multiplier: Multiplier
) -> QuantisedLayers:
    """`exercise` runs the float network on the calibration text."""
    observer = _ObservingOps()
    exercise(observer)

    def quantised(layer: Linear) -> dict[str, Tensor]:
        samples = torch.cat(observer.seen[layer])
        may_skip = multiplier.short_sums and layer in observer.after_relu  # timed only on AVX2
        if may_skip and samples.count_nonzero() <= MAX_DENSITY * samples.numel():
            return quantise_sparse(layer)
        return quantise_layer(layer, samples, multiplier)

    return {name: quantised(x) for name, x in network.named_modules() if isinstance(x, Linear)}


def save(path: Path, layers: QuantisedLayers) -> None:
    """As NumPy's zip, whose checksums catch damage that would otherwise change results."""
    flat: Any = {
        f"{name}/{part}": x.numpy() for name, parts in layers.items() for part, x in parts.items()
    }

    def write(draft: Path) -> None:
        with draft.open("wb") as file:
            np.savez(file, **flat)

    cache.store(path, write)


def load(path: Path) -> QuantisedLayers:
    """Empty if the entry is missing or damaged."""
    layers: QuantisedLayers = defaultdict(dict)
    with suppress(Exception), path.open("rb") as file, np.load(file) as archive:
        for key in archive:
            name, part = key.split("/")
            layers[name][part] = torch.from_numpy(scratch.aligned(archive[key]))
        return layers
    return {}
