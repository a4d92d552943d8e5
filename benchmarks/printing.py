"""Markdown tables, and the name of the machine."""

import platform
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from trivium.settings import Settings


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for cells in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(cells) + " |", flush=True)


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().partition("\n\n")[0].splitlines() if info.exists() else []
    fields = {
        key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)
    }
    features = sorted(
        {"avx2", "avx512_vnni", "amx_int8"}.intersection(fields.get("flags", "").split())
    )
    name = fields.get("model name", platform.processor())
    family = fields.get("cpu family", "?")
    return f"{name} (family {family}; {', '.join(features)}), {Settings().n_threads} cores"
