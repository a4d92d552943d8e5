"""What this CPU can do, judged by its features and never by timing."""

import platform
from functools import cache

import llvmlite.binding
import torch


@cache
def features() -> frozenset[str]:
    """The x86 extensions that can be used, as LLVM names them. Empty on other architectures."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return frozenset()
    return frozenset(name for name, on in llvmlite.binding.get_host_cpu_features().items() if on)


def has_int8_path() -> bool:
    return {"avx2", "fma", "f16c"} <= features()


def trains_fastest_in_int8() -> bool:
    """With AVX-512, floats are about as fast as the AVX2 product that training has."""
    return has_int8_path() and "avx512f" not in features()


@cache
def prefers_onednn_floats() -> bool:
    """PyTorch's float32 product (MKL) ignores AVX-512 on AMD CPUs; oneDNN's is twice as fast."""
    return {"avx512f", "sse4a"} <= features() and torch.backends.mkldnn.is_available()


def has_fast_bf16() -> bool:
    """Without these instructions bfloat16 is emulated, ten times slower than float32."""
    native = bool({"avx512bf16", "amx-bf16"} & features())
    return native and bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
