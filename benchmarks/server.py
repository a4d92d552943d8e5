"""A `trivium serve` on loopback, for as long as it is needed."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def serving(task: str, model: str) -> Iterator[str]:
    """Gives the host and port."""
    line = [sys.executable, "-m", "trivium", "serve", "--port", "0", f"--{task}", model]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(x for x in server.stderr or () if "http://" in x).split("//")[1].strip()
        finally:
            server.terminate()
