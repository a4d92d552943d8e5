import os
import subprocess
import sys
import time

import numpy as np
import pytest
import torch

from trivium.ops import Linear, cpu
from trivium.runtime.streams import Streams
from trivium.text.packing import Tokens

if not cpu.has_int8_path():
    pytest.skip("this CPU has no int8 path", allow_module_level=True)

from trivium.ops.int8 import scratch, sharing, short_sums
from trivium.ops.int8.ops import Int8Ops
from trivium.ops.int8.panels import Panels
from trivium.ops.int8.products import available_multipliers
from trivium.ops.int8.weights import quantise_layer

MULTIPLIERS = available_multipliers()


def by_lane(matrix):
    """(rows, inputs) -> (rows, blocks, 2 lanes, terms)"""
    return matrix.unflatten(1, (-1, 32, 2, 2)).transpose(2, 3).flatten(3)


def by_input(levels):
    return levels[:, :, None, :, None].expand(-1, -1, 32, -1, 2).flatten(1)


def arranged(multiplier, weights, levels):
    codes = torch.from_numpy(weights)
    if levels is None:
        return multiplier.arrange(codes)
    pairs = torch.stack([-128 * by_lane(codes).sum(-1), levels.long()], 2).short()
    blocks = pairs.view(torch.int32).view(len(codes) // 16, 16, -1).transpose(1, 2)
    return multiplier.arrange(codes) | {"blocks": blocks.flatten(1).contiguous()}


def multiply(multiplier, codes, weights, input_levels=None, weight_levels=None):
    stored = arranged(multiplier, weights, weight_levels)
    pairs = torch.ones(1, 1, 2) if input_levels is None else input_levels
    held = scratch.matrix("codes", *codes.shape, np.uint8)
    held[:] = codes
    levels = pairs.short().view(torch.int32)[..., 0].numpy()
    return multiplier.bind(stored, torch.ones(len(weights)))(held, levels)


@pytest.mark.parametrize("name", [n for n, m in MULTIPLIERS.items() if not m.short_sums])
@pytest.mark.parametrize("n_rows", [1, 2, 3, 4, 5, 6, 7, 47, 2100])
def test_products_are_exact_on_extreme_values(name, n_rows):
    random = np.random.default_rng(n_rows)
    codes = random.choice([0, 1, 128, 255, 255], (n_rows, 384)).astype(np.uint8)
    weights = random.choice([-127, 0, 127], (128, 384)).astype(np.int8)
    codes[0], weights[0], weights[1] = 255, 127, -127
    expected = codes.astype(float) @ weights.T.astype(float)
    np.testing.assert_array_equal(multiply(MULTIPLIERS[name], codes, weights), expected)


@pytest.mark.parametrize("n_rows", [2, 3, 4, 5, 6, 47])
@pytest.mark.parametrize("width", [128, 3072, 16384])
def test_short_sums_are_exact_at_their_bounds(n_rows, width):
    torch.manual_seed(0)
    # Rows parallel to the weights are the worst case of Cauchy-Schwarz.
    signs = np.random.default_rng(n_rows).choice([-1, 1], (64, width))
    signs[0], signs[1] = 1, -1
    weights, values = (
        (20 * signs).astype(np.int8),
        (25 + np.arange(width) // 4 % 2) * signs[:n_rows],
    )
    values[:, 4::128] -= signs[:n_rows, 4::128]  # which leaves a lane's norm just under 204
    values[:, 6::128] -= signs[:n_rows, 6::128]
    tops, levels = (short_sums.MAX_INPUT_LEVEL, min(2**17 // width, 64)), []
    for n, top in zip((n_rows, 64), tops, strict=True):
        levels.append(torch.randint(1, top + 1, (n, width // 128, 2)))
        levels[-1][:2] = top
    found = multiply(MULTIPLIERS["avx2"], values + 128, weights, *levels)
    x, w = (by_input(side).numpy() for side in levels)
    np.testing.assert_array_equal(found, ((values * x) @ (weights * w).T).astype(np.float32))


@pytest.mark.parametrize("name", MULTIPLIERS)
@pytest.mark.parametrize("shape", ["flat", "spiky", "outlier channel"])
def test_a_quantised_layer_stays_close(name, shape):
    torch.manual_seed(0)
    layer, x = Linear(150, 70).requires_grad_(False), torch.randn(64, 150)
    layer.weight.normal_(), layer.bias.normal_()
    if shape == "flat":
        layer.weight[:], x[:2] = 1.0, torch.tensor([[50.0], [-50.0]])
    elif shape == "spiky":
        x = x**3
    else:
        x[:, 7] = 100 + 10 * x[:, 7]
    ops = Int8Ops(layer, {"": quantise_layer(layer, x, MULTIPLIERS[name])}, MULTIPLIERS[name])
    _, quantised = ops.enter(x, None, into=layer)
    if MULTIPLIERS[name].short_sums:
        lanes = by_lane(torch.from_numpy(quantised.codes).float() - 128)
        assert lanes.norm(dim=-1).max() <= short_sums.MAX_INPUT_NORM
    table = ops.remember(ops.linear(quantised, layer), range(70), None, at=0, room=64)
    expected = torch.nn.functional.linear(x, layer.weight, layer.bias).numpy()
    error = table.view(np.float16)[:, :70] - expected
    assert np.sqrt(np.mean(error**2)) < 0.03 * expected.std(0).mean()


@pytest.mark.parametrize("width", [128, 3072, 16384])
@pytest.mark.parametrize("power", [0, 1, 5])
def test_panels_hold_the_rounded_weights_within_their_bounds(width, power):
    torch.manual_seed(0)
    weight = torch.randn(64, width) ** power
    weight[3] = 0
    panels = Panels.of(weight)
    codes = torch.from_numpy(panels.codes).view(4, -1, 16, 4).transpose(1, 2).reshape(64, width)
    blocks = torch.from_numpy(panels.blocks).view(torch.int16).view(4, -1, 2, 16, 2)
    levels = blocks[:, :, 1].transpose(1, 2).flatten(0, 1)
    assert codes.abs().max() <= short_sums.MAX_WEIGHT
    assert by_lane(codes.float()).norm(dim=-1).max() <= short_sums.MAX_WEIGHT_NORM
    assert 1 <= levels.min() <= levels.max() <= min(2**17 // width, 64)
    steps = by_input(levels) * torch.from_numpy(panels.scales).T
    assert ((codes * steps - weight).abs() <= 0.5001 * steps).all()
    expected = arranged(MULTIPLIERS["avx2"], codes.numpy(), levels)
    np.testing.assert_array_equal(panels.blocks, expected["blocks"])


def test_the_library_product_is_not_used_where_it_saturates():
    code = "from trivium.ops.int8.products import *; print(*available_multipliers())"
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    names = subprocess.check_output(
        [sys.executable, "-c", code], env=environment, text=True
    ).split()
    assert "avx2" in names
    assert "onednn" not in names


@pytest.mark.parametrize("name", [n for n, m in MULTIPLIERS.items() if not m.uses_torch_threads])
def test_idle_streams_help_without_changing_a_result(name):
    multiplier, random = MULTIPLIERS[name], np.random.default_rng(0)
    weights = random.integers(-15, 16, (2048, 256)).astype(np.int8)
    levels = torch.ones(2048, 2, 2) if multiplier.short_sums else None
    product = multiplier.bind(arranged(multiplier, weights, levels), torch.ones(2048))

    def run(sequences):
        n_helped, deadline = 0, time.monotonic() + 60
        while n_helped < 5 and time.monotonic() < deadline:
            values = random.integers(-20, 21, (random.integers(1, 200), 256))
            found = product(
                (values + 128).astype(np.uint8), np.full((len(values), 2), 0x10001, np.int32)
            )
            offset = 0 if multiplier.short_sums else 128
            np.testing.assert_array_equal(
                found, np.float32(values + offset) @ np.float32(weights.T)
            )
            n_helped += sharing.own_board().cells[0, sharing._HELPED] > 0
        return [(0, n_helped)]

    assert Streams(3, 1).submit("caller", run, [Tokens(np.zeros(1))], 10).result() == [5]
