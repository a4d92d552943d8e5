"""Markdown tables, and the name of the machine."""

import platform
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from trivium.settings import Settings


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for cells in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(cells) + " |", flush=True)


def cpu_features() -> set[str]:
    return {"avx2", "avx512_vnni", "amx_int8"}.intersection(_cpu_fields().get("flags", "").split())


def cpu_name() -> str:
    fields, features = _cpu_fields(), ", ".join(sorted(cpu_features()))
    name, family = fields.get("model name", platform.processor()), fields.get("cpu family", "?")
    return f"{name} (family {family}; {features}), {Settings().n_threads} cores"


def _cpu_fields() -> dict[str, str]:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().partition("\n\n")[0].splitlines() if info.exists() else []
    return {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
