"""Running a whole Python process, for its time and its peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """It is never below this process's own peak, so callers must not import PyTorch."""


def run_module(*arguments: object, allowed: int = 0, **settings: str) -> Cost:
    """`allowed` is an exit status, besides 0, that is no failure."""
    line = [sys.executable, "-m", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            line, stdout=subprocess.DEVNULL, stderr=errors, env=os.environ | settings
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if os.waitstatus_to_exitcode(status) not in (0, allowed):
            errors.seek(0)
            raise RuntimeError(f"{' '.join(line)} failed:\n{errors.read()}")
    return Cost(seconds, usage.ru_maxrss / 1024)
