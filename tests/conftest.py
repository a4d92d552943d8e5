import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).parents[2] / "shared"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    # Before Trivium is imported, since kernels choose their cache folder then.
    os.environ["TRIVIUM_CACHE"] = str(config.cache.mkdir("trivium"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("data") and not SHARED.is_dir():
        pytest.skip(f"the public data and input cases are not in {SHARED}")


@pytest.fixture(scope="session")
def shared():
    return SHARED


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """`tiny(kind, task)` is the folder of a small checkpoint with random weights."""
    import tiny

    return cache(lambda kind, task: tiny.write(tmp_path_factory.mktemp(kind), kind, task))


@pytest.fixture(scope="session")
def published():
    """`published(name)` is the name of a hub checkpoint, once it is known to be there."""
    from trivium import ModelError
    from trivium.checkpoints import Checkpoint

    def require(name):
        try:
            Checkpoint.open(name)
        except ModelError as error:
            pytest.skip(str(error))
        return name

    return require


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def command():
    def run(*arguments, stdin=b""):
        line = [sys.executable, "-m", "trivium", *map(str, arguments)]
        done = subprocess.run(line, input=stdin, capture_output=True, check=False)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    return run
