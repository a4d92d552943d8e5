"""Where a run happens: its device, precision, threads and processes."""

import ctypes
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from trivium.errors import InputError
from trivium.ops import TorchOps, cpu
from trivium.ops.int8_training import int8_product
from trivium.runtime.loading import choose_device
from trivium.runtime.processes import Processes, joined
from trivium.settings import Settings

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # see mallopt(3)


@dataclass(frozen=True)
class Machine:
    device: str
    precision: str
    n_threads: int
    processes: Processes

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.precision == "bf16" else torch.float32

    @property
    def ops(self) -> TorchOps:
        return TorchOps(self.dtype, int8=self.precision == "int8")

    def operations_per_second(self) -> float:
        """Of all the processes together, in a matrix product of an encoder's usual size."""
        x, weight = (torch.ones(n, 768, dtype=self.dtype, device=self.device) for n in (512, 3072))
        fastest = float("inf")
        for _ in range(5):
            started = time.perf_counter()
            float(self.ops.multiply(x, weight.T)[0, 0])
            fastest = min(fastest, time.perf_counter() - started)
        return self.processes.total(2 * x.numel() * len(weight) / fastest)


@contextmanager
def claimed(settings: Settings) -> Iterator[Machine]:
    """The machine, set up for training. The host program gets its own settings back after."""
    device = choose_device(settings)
    on_gpu = device != "cpu"
    precision = _precision(settings.precision, on_gpu=on_gpu)
    host_threads = torch.get_num_threads()
    torch.set_num_threads(settings.n_threads)
    try:
        with (
            joined(device) as processes,
            torch.random.fork_rng([device] if on_gpu else []),
            torch.enable_grad(),
            _keeping_freed_memory(),
        ):
            if precision == "int8":  # so that compiling its kernels is not taken for training
                int8_product(torch.ones(2, 2), torch.ones(2, 2))
            yield Machine(device, precision, settings.n_threads, processes)
    finally:
        torch.set_num_threads(host_threads)


def _precision(asked: str, *, on_gpu: bool) -> str:
    if asked == "auto" and on_gpu:
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    if asked == "auto":
        return "bf16" if cpu.has_fast_bf16() else "int8" if cpu.trains_fastest_in_int8() else "fp32"
    possible = ["bf16", "fp32", *["int8"] * (cpu.has_int8_path() and not on_gpu)]
    if asked not in possible:
        raise InputError(f"training runs in {' or '.join(possible)} here, not in {asked}")
    return asked


@contextmanager
def _keeping_freed_memory() -> Iterator[None]:
    """glibc gives large tensors back to the system, and every step would fault them in again."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        libc.mallopt(_M_MMAP_MAX, 65536)
        libc.mallopt(_M_TRIM_THRESHOLD, 32 << 20)
        libc.malloc_trim(0)
