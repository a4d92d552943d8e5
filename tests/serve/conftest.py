import json
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest


class Server:
    def __init__(self, process):
        self.process = process
        self.url = next(line for line in process.stderr if line.startswith("Serving")).split()[-1]

    def send(self, path, body=None, **headers):
        """The status, and the reply as JSON where it is that."""
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        try:
            reply = urllib.request.urlopen(urllib.request.Request(self.url + path, data, headers))
        except urllib.error.HTTPError as error:
            reply = error
        with reply:
            is_json = reply.headers.get_content_type() == "application/json"
            return reply.status, json.load(reply) if is_json else reply.read().decode()


@pytest.fixture(scope="session")
def serving():
    @contextmanager
    def serving(*arguments):
        line = [sys.executable, "-m", "trivium", "serve", "--port", "0", *map(str, arguments)]
        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield Server(process)
            finally:
                process.terminate()

    return serving


@pytest.fixture(scope="package")
def server(serving, tiny):
    models = (
        "--answer",
        tiny("bert", "answer"),
        "--tag",
        tiny("bert", "tag"),
        "--translate",
        tiny("t5", "translate"),
    )
    with serving(*models, "--precision", "fp32", "--max-body", 200_000) as running:
        yield running
