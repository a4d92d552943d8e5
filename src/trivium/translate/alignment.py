"""Where a decoder looks in the source as it writes, and a picture of that."""

import warnings
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from trivium.checkpoints import Checkpoint, weights
from trivium.errors import InputError, ModelError
from trivium.text.packing import Batch, Tokens
from trivium.translate.decoding import decode
from trivium.translate.lines import LineTranslator

MAX_SENTENCES = 4
_INCHES_PER_TOKEN = 0.28


@dataclass(frozen=True)
class AttentionMap:
    source: tuple[str, ...]
    target: tuple[str, ...]
    weights: np.ndarray
    """(target, source) Each row sums to 1. A Transformer's is the mean of its heads and layers."""


@torch.no_grad()
def attention_maps(checkpoint: Checkpoint, lines: LineTranslator, text: str) -> list[AttentionMap]:
    if (layout := weights.layout_of(checkpoint, "translate")) is None:
        raise ModelError(f"attention is drawn for Marian, T5 and GRU models, not {checkpoint.name}")
    network: Any = weights.empty_network(layout)  # int8 kernels keep no attention weights
    weights.fill(network, checkpoint, layout)
    sources = list(islice((s for _, own in lines.prepare([text]) for s in own), MAX_SENTENCES))
    if not sources:
        raise InputError("there is no sentence to draw the attention for")
    [(_, hypotheses)] = decode(lines.engine, lines.search, [(None, sources)])
    maps = []
    for source, hypothesis in zip(sources, hypotheses, strict=True):
        start, written = lines.search.start_ids, [*hypothesis.ids, lines.search.end_ids[0]]
        target = Tokens(np.array([*start, *hypothesis.ids], np.int64))
        found = network.attention_map(Batch.pack([source]), Batch.pack([target]))
        if found is None:
            raise ModelError(f"{checkpoint.name} has no attention; the recipe gru-attention has")
        names = (
            tuple(map(lines.route.vocabulary.pieces(target=is_target).__getitem__, ids))
            for is_target, ids in ((False, source.ids.tolist()), (True, written))
        )
        maps.append(AttentionMap(next(names), next(names), found[0, len(start) - 1 :].numpy()))
    return maps


def plot_attention(maps: list[AttentionMap], path: Path) -> None:
    from matplotlib.figure import Figure

    from trivium.files.plots import literal, save_plot

    heights = [len(one.target) * _INCHES_PER_TOKEN + 1.4 for one in maps]
    width = max(len(one.source) for one in maps) * _INCHES_PER_TOKEN + 2
    figure = Figure(figsize=(width, sum(heights)), layout="constrained")
    panels = figure.subplots(len(maps), squeeze=False, height_ratios=heights)[:, 0]
    for axes, one in zip(panels, maps, strict=True):
        axes.imshow(one.weights, cmap="Blues", vmin=0)
        source, target = (
            [literal(piece.removeprefix("▁")) for piece in side]
            for side in (one.source, one.target)
        )
        axes.set_xticks(range(len(source)), source, rotation=60, ha="left")
        axes.set_yticks(range(len(target)), target)
        axes.xaxis.tick_top()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of missing glyphs
        save_plot(figure, path)
