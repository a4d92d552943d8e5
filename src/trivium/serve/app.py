"""The application, and running it."""

import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio.to_thread
import jinja2
import prometheus_client
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from trivium.errors import InputError
from trivium.serve import huggingface, libretranslate, native
from trivium.serve.guards import Guards, Policy, reply
from trivium.serve.metrics import Measuring, Metrics
from trivium.serve.models import Models

_PAGE = Path(__file__).with_name("page")


def create_app(models: Models, policy: Policy) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        # Every queued request has a thread, so that all can meet in the streams' batches.
        anyio.to_thread.current_default_thread_limiter().total_tokens = policy.max_queue + 8
        yield

    app = FastAPI(
        title="Trivium",
        version=version("trivium"),
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    metrics = Metrics()
    app.include_router(native.routes(models))
    app.include_router(huggingface.routes(models))
    app.include_router(libretranslate.routes(models, policy))
    app.mount("/static", StaticFiles(directory=_PAGE / "static"))
    for kind in (InputError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _refused)
    app.add_middleware(Guards, policy)
    if policy.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=policy.allowed_origins,
            allow_methods=["*"],
            allow_headers=["*"],
        )
    app.add_middleware(Measuring, metrics)

    @app.get("/health")
    async def health() -> Response:
        """Answers once the models are loaded."""
        return reply({"status": "ok"})

    @app.get("/metrics")
    async def measured() -> Response:
        """Prometheus metrics."""
        text = prometheus_client.generate_latest(metrics.registry)
        return Response(text, media_type=prometheus_client.CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        template = jinja2.Template((_PAGE / "docs.html").read_text("utf-8"), autoescape=True)
        return HTMLResponse(template.render(app.openapi()))

    return app


async def _refused(request: Request, error: Any) -> Response:
    if isinstance(error, HTTPException):
        return reply({"error": error.detail}, error.status_code, dict(error.headers or {}))
    return reply({"error": str(error)}, 400)


def listen(host: str, port: int) -> socket.socket:
    """Before the models load, so that a port in use is known at once. It accepts nothing yet."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM
        )[0]
        bound = socket.socket(family, kind, protocol)
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
        bound.bind(address)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    return bound


def run(app: FastAPI, bound: socket.socket) -> None:
    """Until SIGTERM or Ctrl-C, and then until the requests in hand are answered."""
    sys.setswitchinterval(0.0005)  # a stream needs the interpreter for a moment between kernels
    # An access log would hold query strings, and with them keys or text.
    config = uvicorn.Config(
        app, access_log=False, log_level="warning", server_header=False, ws="none"
    )
    uvicorn.Server(config).run([bound])
