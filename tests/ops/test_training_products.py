import pytest
import torch

from trivium.ops import Linear, TorchOps, cpu
from trivium.ops.int8.threads import on_every_thread
from trivium.ops.int8_training import Int8Linears
from trivium.ops.losses import output_loss

if not cpu.has_int8_path():
    pytest.skip("this CPU has no int8 path", allow_module_level=True)

from trivium.ops.int8.training import multiply


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def error(found, expected):
    return float(((found - expected).norm() / expected.norm()).detach())


@pytest.mark.parametrize("shape", [(1, 70, 33), (67, 129, 65), (403, 1000, 130), (5, 20000, 17)])
@pytest.mark.parametrize("scale", [1e-12, 1e6])
def test_odd_sizes_lying_either_way(shape, scale):
    left, right = scale * torch.randn(shape[:2]), torch.randn(shape[1:])
    bias = scale * torch.randn(shape[2])
    found = multiply(left, right, bias)
    assert error(found, left @ right + bias) < 0.025
    assert torch.equal(found, multiply(left.T.contiguous().T, right.T.contiguous().T, bias))


def test_parallel_rows_and_columns_do_not_overflow():
    left, right = torch.ones(7, 32768), -torch.ones(32768, 20)
    torch.testing.assert_close(multiply(left, right), left @ right, rtol=0.03, atol=0)


def test_loud_channels_are_smoothed_away():
    left, right = torch.randn(200, 256), torch.randn(256, 64)
    left[:, ::50] += 500
    exact = left @ right
    plain, smoothed = ((multiply(left, right, smooth=s) - exact).std() for s in (False, True))
    assert smoothed < 0.025 * exact.std(0).mean() < plain / 5


def test_the_number_of_threads_changes_nothing():
    left, right, before = torch.randn(300, 300), torch.randn(300, 300), torch.get_num_threads()
    found = []
    for n_threads in (1, 3, before):
        torch.set_num_threads(n_threads)
        found.append(multiply(left, right, smooth=True))
    assert torch.equal(found[0], found[1])


def test_a_failure_on_any_thread_is_raised():
    with pytest.raises(ZeroDivisionError):
        on_every_thread(lambda worker: 1 // (torch.get_num_threads() - 1 - worker))


def test_the_loss_keeps_the_small_errors_of_a_large_vocabulary():
    layer, x = Linear(128, 16000, bias=False), torch.randn(128, 128, requires_grad=True)
    layer.weight.data.normal_(std=0.02)
    layer.weight.data[:, 0] = 0.1  # a token's errors sum to zero, and so does this gradient
    wanted = torch.randint(16000, (128,))
    output_loss(x, layer, slice(None), wanted, 0.1, TorchOps(int8=True)).total.backward()
    assert x.grad[:, 0].abs().max() < 0.01


@pytest.mark.parametrize("way", ["own", "foreign", "loss"])
def test_gradients_follow_those_of_fp32(way):
    layer, x = Linear(512, 500), torch.randn(500, 512, requires_grad=True)
    layer.weight.data.normal_(std=0.05), layer.bias.data.normal_()
    wanted = torch.randint(500, (500,))

    def gradients(int8):
        ops = TorchOps(int8=int8)
        if way == "loss":
            loss = output_loss(x, layer, slice(None), wanted, 0.1, ops).total
        else:
            if way == "foreign" and int8:
                with Int8Linears():
                    logits = torch.nn.functional.linear(x[None], layer.weight, layer.bias)[0]
            else:
                logits = ops.linear(x, layer)
            loss = torch.nn.functional.cross_entropy(logits, wanted)
        return torch.autograd.grad(loss, (x, layer.weight, layer.bias))

    for found, expected in zip(gradients(True), gradients(False), strict=True):
        assert 0 < error(found, expected) < 0.04
