"""The choices that users make by name. Importing this does not import PyTorch."""

import os
from dataclasses import dataclass
from typing import Literal, get_args

from trivium.errors import InputError

Task = Literal["answer", "tag", "translate"]
NoAnswer = Literal["auto", "on", "off"]
DocumentFormat = Literal["text", "markdown", "html", "srt", "po", "xliff", "json"]
Engine = Literal["onnx", "ctranslate2"]
Device = Literal["auto", "cpu", "cuda"]
Precision = Literal["auto", "int8", "bf16", "fp16", "fp32"]


@dataclass(frozen=True)
class Settings:
    device: Device = "auto"
    precision: Precision = "auto"
    threads: int | None = None

    def __post_init__(self) -> None:
        require_choice("device", self.device, Device)
        require_choice("precision", self.precision, Precision)
        if self.threads is not None:
            require_positive("threads", self.threads)

    @property
    def n_threads(self) -> int:
        if self.threads:
            return self.threads
        from loky import cpu_count  # it honours CPU affinity and a container's quota

        return max(cpu_count() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)  # torchrun's


def require_choice(name: str, value: object, choices: object) -> None:
    if value not in get_args(choices):
        raise InputError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}")


def require_positive(name: str, value: object) -> None:
    if not isinstance(value, int) or value < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {value!r}")
