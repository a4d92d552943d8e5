"""The product of two float matrices through short sums, for training, where both sides change.

Each side is copied a strip at a time, transposed if need be, and quantised. The error is 2% of a
typical result.
"""

import numpy as np
import torch
from torch import Tensor

from trivium.ops.int8 import atomics, scratch
from trivium.ops.int8.compiling import kernel
from trivium.ops.int8.panels import Panels, quantise_panels
from trivium.ops.int8.rows import Quantised, quantise
from trivium.ops.int8.scratch import round_up
from trivium.ops.int8.simd import LANES, load, load_one, store
from trivium.ops.int8.strips import STRIP, Room, Side, gather
from trivium.ops.int8.threads import on_every_thread
from trivium.ops.int8.tiled import passes
from trivium.ops.int8.tiles import BLOCK, SHORT_TILE

_SAMPLED = np.random.default_rng(0).random(64)
"""Places among the rows. An even stride could meet the same position of every sequence."""
_HEIGHT, _WIDTH = SHORT_TILE.n_rows, SHORT_TILE.n_outputs
_tile = SHORT_TILE.intrinsic()
_STRIPS, _PARTS = 0, 8
"""The counters of the work that has been claimed, each on a cache line of its own."""


def multiply(
    left: Tensor, right: Tensor, bias: Tensor | None = None, *, smooth: bool = False
) -> Tensor:
    """`left @ right + bias`. With `smooth`, a few columns of `left` may be far the loudest."""
    (n_rows, n_inputs), n_outputs = left.shape, right.shape[1]
    height, depth = round_up(n_rows, STRIP), round_up(n_inputs, BLOCK)
    rows = (
        scratch.matrix("left codes", height, depth, np.uint8),
        scratch.matrix("left levels", height, depth // BLOCK, np.int32),
        scratch.matrix("left ranges", height, 2),
    )
    quantised = Quantised(*rows, _smoothing(left.detach() if smooth else None, depth))
    panels = Panels.empty(depth, n_outputs, scratch.matrix)
    shifts = np.zeros_like(panels.scales)
    if bias is not None:
        shifts[0, :n_outputs] = bias.detach().numpy()
    rooms = [Room.of(depth, worker) for worker in range(torch.get_num_threads())]
    sides, counters = (Side.of(left.T), Side.of(right)), np.zeros((1, 16), np.int64)

    def prepare(worker: int) -> None:
        _prepare(*sides, quantised, panels, shifts, smooth, rooms[worker], counters)

    out = torch.empty(n_rows, round_up(n_outputs, LANES))
    result = out.numpy()
    on_every_thread(prepare)
    on_every_thread(lambda _: _multiply(*rows, panels, shifts, result, counters))
    return out if out.shape[1] == n_outputs else out[:, :n_outputs].clone()


def _smoothing(left: Tensor | None, depth: int) -> np.ndarray:
    """As in `weights.py`, but from the batch alone: each input's factor and shift."""
    smoothing = np.zeros((2, depth), np.float32)
    smoothing[0] = 1
    if left is not None:
        sample = left.numpy()[(_SAMPLED * len(left)).astype(int)]
        with np.errstate(all="ignore"):  # the float gradients show that a run has diverged
            mean, spread = sample.mean(0), sample.std(0) + 1e-20
            factor = np.minimum(np.sqrt(spread.mean() / spread), 1)
            smoothing[:, : len(mean)] = factor, -mean * factor
    return smoothing


@kernel
def _prepare(
    left: Side, right: Side, rows: Quantised, panels: Panels, shifts: np.ndarray, smooth: bool,
    room: Room, counters: np.ndarray,
) -> None:  # fmt: skip
    n_outputs = shifts.shape[1]
    while True:
        first = STRIP * atomics.add(counters, _STRIPS, 1)
        if first >= n_outputs + len(rows.codes):
            return
        if first >= n_outputs:
            gather(left, first - n_outputs, room, False)
            for row in range(STRIP):
                quantise(room.across, row, rows, first - n_outputs)
            continue
        gather(right, first, room, True)
        # The weights and the bias make up for what smoothing does to the inputs.
        for column in range(0, STRIP * smooth, LANES):
            shift = load(shifts, 0, first + column)
            for k in range(len(room.down)):
                weights = load(room.down, k, column) * (1 / rows.smoothing[0, k])
                store(room.down, k, column, weights)
                shift = shift - weights * load_one(rows.smoothing, 1, k)
            store(shifts, 0, first + column, shift)
        quantise_panels(room, panels, first)


@kernel
def _multiply(
    codes: np.ndarray, levels: np.ndarray, ranges: np.ndarray, panels: Panels, shifts: np.ndarray,
    out: np.ndarray, counters: np.ndarray,
) -> None:  # fmt: skip
    """A part is a strip of outputs, for as many rows as stay in the second-level cache."""
    n_passes, stride = passes(len(out), codes.shape[1], _HEIGHT)
    n_strips = shifts.shape[1] // STRIP
    while True:
        part = atomics.add(counters, _PARTS, 1)
        if part >= n_passes * n_strips:
            return
        top, left = part // n_strips * stride, part % n_strips * STRIP
        for column in range(left, min(left + STRIP, out.shape[1]), LANES):
            for tile, row in enumerate(range(top, min(top + stride, len(out)), _HEIGHT)):
                n = min(_HEIGHT, len(out) - row)
                for panel in range(column // _WIDTH, (column + LANES) // _WIDTH):
                    _tile(
                        row, n, codes, levels, panels.codes, panels.blocks, panel, panels.scales,
                        out, panel + 1, tile, stride // _HEIGHT,
                    )  # fmt: skip
                for i in range(row, row + n):
                    x = load(out, i, column) * ranges[i, 0] + load(shifts, 0, column)
                    store(out, i, column, x)
