"""Text written for Trivium, on which a model is calibrated for int8 and then checked."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple


class Sample(NamedTuple):
    text: str
    question: str


@cache
def samples(purpose: Literal["calibration", "check"]) -> tuple[Sample, ...]:
    content = tomllib.loads(files(__package__).joinpath("samples.toml").read_text("utf-8"))
    return tuple(Sample(" ".join(s["text"].split()), s["question"]) for s in content[purpose])
