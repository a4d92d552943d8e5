"""From a checkpoint to an engine, at the fastest precision that this model tolerates."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from torch import nn

from trivium.checkpoints import Checkpoint, Task, weights
from trivium.errors import InputError
from trivium.files import cache
from trivium.ops import Linear, Ops, TorchOps, cpu
from trivium.runtime.engine import Engine
from trivium.runtime.foreign import load_foreign
from trivium.runtime.samples import Sample, samples
from trivium.runtime.streams import streams
from trivium.settings import Settings
from trivium.text.tokenizer import Vocabulary

log = logging.getLogger("trivium")

_DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}
_RELATIVE_TOLERANCE = 0.08
"""Of the logits' own spread. It binds only for models that are barely trained."""


@dataclass(frozen=True)
class Trial:
    """How a job exercises its network, for calibration and for the check against fp32."""

    logits: Callable[[Any, Ops, Sequence[Sample]], np.ndarray]
    """The first call on some samples is always in fp32."""
    vocabulary: Vocabulary
    tolerance: float
    """The largest root-mean-square error in the logits that keeps the job's results."""
    variant: object = None
    """Whatever else, besides the checkpoint, `logits` depends on."""


def load_engine(checkpoint: Checkpoint, task: Task, settings: Settings, trial: Trial) -> Engine:
    loader = _Loader(checkpoint, task, settings, trial)
    return streams(1, settings.n_threads).call(loader.load)


def choose_device(settings: Settings) -> str:
    """Under `torchrun`, each process takes the GPU of its own number."""
    if settings.device == "cpu" or (settings.device == "auto" and settings.precision == "int8"):
        return "cpu"
    if torch.cuda.is_available():
        if int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > torch.cuda.device_count():
            raise InputError(
                "there are more processes than GPUs; start fewer, or use the device cpu"
            )
        return f"cuda:{os.environ['LOCAL_RANK']}" if "LOCAL_RANK" in os.environ else "cuda"
    if settings.device == "cuda":
        raise InputError("PyTorch sees no CUDA device here; use the device cpu")
    return "cpu"


class _Loader:
    def __init__(
        self, checkpoint: Checkpoint, task: Task, settings: Settings, trial: Trial
    ) -> None:
        self.checkpoint, self.task, self.settings, self.trial = checkpoint, task, settings, trial
        self.device = choose_device(settings)
        self.layout = weights.layout_of(checkpoint, task)
        self.has_int8 = self.device == "cpu" and self.layout is not None and cpu.has_int8_path()

    def load(self) -> Engine:
        if self.settings.precision != "auto":
            return self._engine(self.settings.precision)
        for precision in self._fast_precisions():
            entry = cache.cache_path("checks", *self._key(precision))
            engine, check = None, cache.load_json(entry)
            if check is None:
                engine = self._engine(precision)
                cache.store_json(entry, check := self._check(engine))
            limit = min(self.trial.tolerance, _RELATIVE_TOLERANCE * check["spread"])
            log.debug("%s: logit error %.3f, limit %.3f", precision, check["error"], limit)
            if check["error"] <= limit:
                return engine or self._engine(precision)
        return self._engine("fp32")

    def _fast_precisions(self) -> list[str]:
        if self.device != "cpu":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
            return ["bf16", "fp16"] if native else ["fp16"]
        return ["int8"] * self.has_int8 + ["bf16"] * cpu.has_fast_bf16()

    def _key(self, precision: str) -> tuple[object, ...]:
        model = self.checkpoint.fingerprint, self.task, self.trial.variant
        key: tuple[object, ...] = (
            *model,
            precision,
            self.device,
            version("trivium"),
            samples("check"),
        )
        if precision == "int8":
            from trivium.ops.int8 import compiling, products

            key += (products.choose_multiplier().name, compiling.SOURCES, samples("calibration"))
        return key

    def _check(self, engine: Engine) -> dict[str, float]:
        chosen = self._readable(samples("check"))
        reference = self._reference_logits
        found = self.trial.logits(engine.network, engine.ops, chosen)
        error = np.sqrt(np.mean((found - reference) ** 2))
        return {"error": float(error), "spread": float(reference.std())}

    @cached_property
    def _reference_logits(self) -> np.ndarray:
        return self.trial.logits(self._float_network, TorchOps(), self._readable(samples("check")))

    def _readable(self, offered: Sequence[Sample]) -> Sequence[Sample]:
        def is_readable(sample: Sample) -> bool:
            ids = self.trial.vocabulary.encode(sample.text)
            return 20 * sum(i == self.trial.vocabulary.unknown_id for i in ids) < len(ids)

        return tuple(filter(is_readable, offered)) or offered

    @cached_property
    def _float_network(self) -> nn.Module:
        return self._network().to(self.device)

    def _network(self, *, skip: Sequence[str] = ()) -> nn.Module:
        if self.layout is None:
            return load_foreign(self.checkpoint, self.task)
        network = weights.empty_network(self.layout)
        weights.fill(network, self.checkpoint, self.layout, skip=skip)
        return network.requires_grad_(False)

    def _engine(self, precision: str) -> Engine:
        ops: Ops
        if precision == "int8":
            network, ops = self._int8()
        elif precision == "fp32" or self.layout is None:
            network, ops = self._float_network, TorchOps(_DTYPES[precision])
        else:
            network, ops = self._network().to(self.device), TorchOps(_DTYPES[precision])
            for module in network.modules():
                if isinstance(module, Linear):
                    module.to(_DTYPES[precision])
        return Engine(network, ops, precision, self.device, self.settings.n_threads)

    def _int8(self) -> tuple[nn.Module, Ops]:
        if not self.has_int8:
            raise InputError(
                "int8 needs an x86 CPU with AVX2 and one of Trivium's own architectures "
                f"({self.checkpoint.name} is {self.checkpoint.config['model_type']}, on "
                f"{self.device}); use the precision auto"
            )
        from trivium.ops.int8.ops import Int8Ops  # Numba, which no other precision needs
        from trivium.ops.int8.products import choose_multiplier
        from trivium.runtime import int8

        multiplier = choose_multiplier()
        entry = cache.cache_path("int8", *self._key("int8"))
        layers = int8.load(entry)
        if not layers:
            log.info("Preparing %s for this CPU; this happens once", self.checkpoint.name)
            source, chosen = self._float_network, self._readable(samples("calibration"))
            layers = int8.quantise(
                source, lambda ops: self.trial.logits(source, ops, chosen), multiplier
            )
            int8.save(entry, layers)
        network = self._network(skip=list(layers))
        for module in network.modules():  # PyTorch's own way to a child is slow for decoding
            vars(module).update(module.named_children())
        return network, Int8Ops(network, layers, multiplier)
