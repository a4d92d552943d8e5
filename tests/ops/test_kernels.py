"""Each fused kernel against the PyTorch operation that it stands for."""

import numba
import numpy as np
import pytest
import torch

from trivium.ops import Heads, Linear, Norm, TorchOps, cpu
from trivium.ops.interface import Lookup
from trivium.text.packing import Packing

if not cpu.has_int8_path():
    pytest.skip("this CPU has no int8 path", allow_module_level=True)

from trivium.ops.int8 import attention
from trivium.ops.int8.ops import Int8Ops
from trivium.ops.int8.products import choose_multiplier
from trivium.ops.int8.rows import Unfinished
from trivium.ops.int8.simd import LANES
from trivium.ops.int8.sparse import quantise_sparse
from trivium.ops.int8.weights import quantise_layer

REFERENCE = TorchOps()


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def product(values):
    n_rows, width = values.shape
    ranges = np.tile(np.float32([1, 0]), (n_rows, 1))
    sums = np.pad(values.numpy(), ((0, 0), (0, -width % 128)))
    return Unfinished(sums, ranges, np.zeros((2, sums.shape[1] + 128), np.float32), width)


def set_up(width, *others):
    layer = Linear(width, 1, bias=False).requires_grad_(False)
    layer.weight.fill_(1)
    samples = torch.tensor([[1.0], [-1.0]]).expand(2, width)  # these ask for no smoothing
    layers = {"0": quantise_layer(layer, samples, choose_multiplier())}
    return Int8Ops(torch.nn.Sequential(layer, *others), layers, choose_multiplier()), layer


def assert_within_rounding(quantised, expected, slack=1e-4):
    step, low = quantised.ranges[:, :1], quantised.ranges[:, 1:]
    codes = quantised.codes[:, : expected.shape[1]]
    if quantised.levels.size:
        inputs = np.arange(expected.shape[1])
        levels = quantised.levels.view(np.int16)[:, inputs // 128 * 2 + inputs % 4 // 2]
        codes, step = codes - 128.0, step * levels
    assert (np.abs(codes * step + low - expected.numpy()) <= 0.51 * step + slack).all()
    assert (step.max(1) <= expected.abs().amax(1).numpy() / 24 + 1e-9).all()


@pytest.mark.parametrize("activation", ["gelu", "gelu_tanh", "relu", "silu"])
@pytest.mark.parametrize("gated", [False, True])
def test_activate(activation, gated):
    values = torch.randn(5, 140 if gated else 70) * torch.tensor([[0.1], [1], [3], [30], [0]])
    ops, layer = set_up(70)
    found = ops.activate(product(values), activation, gated=gated, into=layer)
    assert_within_rounding(found, REFERENCE.activate(values, activation, gated=gated, into=layer))


@pytest.mark.parametrize(("n_inputs", "n_outputs"), [(1, 1), (70, 130), (256, 64)])
def test_a_sparse_layer_is_exact_at_any_density(n_inputs, n_outputs):
    layer = Linear(n_inputs, n_outputs).requires_grad_(False)
    layer.weight.normal_(), layer.bias.normal_()
    stored = quantise_sparse(layer)
    rounded = stored["rows"] * stored["input_scales"].T * stored["output_scales"]
    torch.testing.assert_close(rounded.T[:n_outputs, :n_inputs], layer.weight, atol=0.02, rtol=0)

    values = torch.randn(4, n_inputs) + torch.tensor([[-100], [-1.5], [0], [10]])
    ops = Int8Ops(layer, {"": stored}, choose_multiplier())
    found = ops.linear(ops.activate(product(values), "relu", gated=False, into=layer), layer)
    finished = found.sums * found.ranges[:, :1] + found.columns[1, :-128]
    expected = values.relu() @ rounded[:n_inputs, :n_outputs] + layer.bias
    np.testing.assert_allclose(finished[:, :n_outputs], expected, atol=1e-3)


@pytest.mark.parametrize("t5_style", [False, True])
@pytest.mark.parametrize("width", [5, 64, 100])
def test_add_norm(t5_style, width):
    norm = Norm(width, 1e-6, rms=t5_style, pre=t5_style).requires_grad_(False)
    for parameter in norm.parameters():
        parameter.normal_()
    ops, layer = set_up(width, norm)
    values, start = torch.randn(4, width), 3 + torch.randn(4, width)
    residual, found = ops.add_norm(
        product(values), ops.enter(start, None, into=layer)[0], norm, into=layer
    )
    expected_residual, expected = REFERENCE.add_norm(values, start, norm, into=layer)
    np.testing.assert_allclose(residual[:, :width], expected_residual, atol=1e-4)
    assert_within_rounding(found, expected)


@pytest.mark.parametrize("head_width", [3, 8, 26, 64, 80])
@pytest.mark.parametrize("biased", [False, True])
def test_attention(head_width, biased):
    heads, packing = Heads(3, head_width, head_width**-0.5), Packing(np.array([70, 1, 6, 32, 13]))
    qkv = torch.randn(122, 3 * heads.total_width).half().float()
    bias = torch.randn(3, 141) if biased else None
    ops, layer = set_up(heads.total_width)
    found = ops.attend(product(qkv), packing, heads, bias, into=layer)
    assert_within_rounding(found, REFERENCE.attend(qkv, packing, heads, bias, into=layer), 2e-3)

    lookup = Lookup(np.random.default_rng(0).integers(122, size=(4, 37)), np.array([37] * 4))
    lookup = lookup if biased else Lookup(lookup.rows, np.array([37, 1, 5, 32]))
    found, expected = (
        each.attend_to(
            wrap(qkv[:4]),
            each.remember(wrap(qkv), range(heads.total_width, qkv.shape[1]), None, at=0, room=122),
            lookup, heads, bias, into=layer,
        )
        for each, wrap in ((ops, product), (REFERENCE, torch.clone))
    )  # fmt: skip
    assert_within_rounding(found, expected)


@pytest.mark.parametrize("head_width", [1, 7, 64, 128])
@pytest.mark.parametrize("size", [0.0, 1e-3, 1.0, 1e4])
def test_integer_attention_does_not_overflow(head_width, size):
    heads, packing = Heads(2, head_width, 1.0), Packing(np.array([511, 2, 1]))
    # Every code is at its bound, and a query is parallel or opposite to each key.
    qkv = size * torch.randn(514, 1).sign().expand(-1, 6 * head_width)
    ops, layer = set_up(2 * head_width)
    expected = REFERENCE.attend(qkv, packing, heads, None, into=layer)
    found = ops.attend(product(qkv), packing, heads, None, into=layer)
    step, codes = found.ranges[:, 0], found.codes[:, 0]
    if found.levels.size:
        step, codes = step * found.levels.view(np.int16)[:, 0], codes - 128.0
    np.testing.assert_allclose(
        codes * step + found.ranges[:, 1], expected[:, 0], atol=size / 20 + 1e-9
    )


@pytest.mark.parametrize("depth", [1, 2, 63, 64])
def test_products_of_pairs_are_exact(depth):
    @numba.njit
    def multiply(floats, others, left, right, out):
        attention._pair_along(floats, 6, 1.0, left)
        attention._pair_down(others, depth, 1.0, right)
        attention._multiply(left, 0, right, 0, depth, 1.0, out)

    random, bound = np.random.default_rng(depth), min(int((2**31 / depth) ** 0.5) - 1, 32_000)
    floats, others = random.choice([-bound, -1, 0, bound], (2, 64, 64)).astype(np.float32)
    floats[0], others[:, 0], floats[:, depth:] = bound, -bound, 0
    left, right, out = np.zeros((3, 64, 64), np.float32)
    multiply(floats, others, left, right, out)
    expected = floats[:6, :depth].astype(int) @ others[:depth, :LANES].astype(int)
    np.testing.assert_array_equal(out[:6, :LANES], np.float32(expected))


@pytest.mark.parametrize(("width", "k"), [(3, 5), (64, 1), (1001, 6)])
def test_best_tokens(width, k):
    logits = 5 * torch.randn(7, width) - 20
    scores, ids = set_up(1)[0].best_tokens(product(logits), k)
    expected_scores, expected_ids = REFERENCE.best_tokens(logits, k)
    np.testing.assert_array_equal(ids, expected_ids)
    np.testing.assert_allclose(scores, expected_scores, atol=1e-4)
