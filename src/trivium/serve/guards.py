"""What every request passes before it reaches a route: host, origin, key, size and queue."""

import hmac
import ipaddress
import json
import logging
import socket
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fastapi import HTTPException, Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trivium.files.records import written_fields

log = logging.getLogger("trivium")

_OPEN_PATHS = ("/", "/docs", "/health", "/languages", "/openapi.json", "/translate")
"""`/translate` has its key in its body, and checks it itself."""
_SAFETY_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; img-src data:; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


@dataclass(frozen=True, kw_only=True)
class Policy:
    host: str = "127.0.0.1"
    api_key: str | None = None
    allowed_hosts: Sequence[str] = ()
    allowed_origins: Sequence[str] = ()
    max_body_bytes: int = 2_000_000
    max_queue: int = 128

    def accepts_key(self, key: str) -> bool:
        given, own = (text.encode("utf-8", "replace") for text in (key, self.api_key or ""))
        return not self.api_key or hmac.compare_digest(given, own)

    def accepts_host(self, header: str) -> bool:
        """Another site can point its own name at this address; it cannot forge an address."""
        name = (
            header.rpartition(":")[0] if header.rpartition("]")[2].count(":") else header
        ).lower()
        if is_loopback(self.host):
            return name in map(str.lower, self.allowed_hosts) or is_loopback(name)
        own = (*self.allowed_hosts, self.host, "localhost", socket.gethostname())
        return bool(self.api_key) or name in map(str.lower, own) or _address(name) is not None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" if address is None else address.is_loopback


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def bearer(headers: Headers) -> str:
    scheme, _, key = headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else ""


def reply(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """JSON in ASCII, which can also carry half an emoji back."""
    return Response(
        json.dumps(content, default=written_fields), status, headers, "application/json"
    )


class Guards:
    def __init__(self, app: ASGIApp, policy: Policy) -> None:
        self._app, self._policy, self._n_waiting = app, policy, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        n_bytes, is_queued = 0, False

        async def limited_receive() -> Message:
            nonlocal n_bytes, is_queued
            message = await receive()
            if (n_bytes := n_bytes + len(message.get("body", b""))) > self._policy.max_body_bytes:
                raise HTTPException(413, self._too_large)
            # Only a whole request takes a place, so slow senders cannot fill the queue.
            if message["type"] == "http.request" and not message.get("more_body") and not is_queued:
                if self._n_waiting >= self._policy.max_queue:
                    raise HTTPException(429, "the queue is full; try again", {"Retry-After": "1"})
                self._n_waiting, is_queued = self._n_waiting + 1, True
            return message

        async def safe_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_SAFETY_HEADERS]
            await send(message)

        try:
            await (self._refusal(scope) or self._app)(scope, limited_receive, safe_send)
        except Exception as error:  # its message might quote the user's text, so that is not logged
            log.error(
                "%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            )
            await reply({"error": "the server failed"}, 500)(scope, receive, safe_send)
        finally:
            self._n_waiting -= is_queued

    @property
    def _too_large(self) -> str:
        return f"the body is over the limit of {self._policy.max_body_bytes:,} bytes"

    def _refusal(self, scope: Scope) -> Response | None:
        policy, headers = self._policy, Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        if not policy.accepts_host(host):
            return reply({"error": "this Host is not allowed; see --allow-host"}, 403)
        if origin not in (None, f"http://{host}", f"https://{host}", *policy.allowed_origins):
            return reply({"error": "this Origin is not allowed; see --allow-origin"}, 403)
        is_open = scope["path"] in _OPEN_PATHS or scope["path"].startswith("/static/")
        if not is_open and not policy.accepts_key(bearer(headers)):
            error = "give the API key as `Authorization: Bearer KEY`"
            return reply({"error": error}, 401, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > policy.max_body_bytes:
            return reply({"error": self._too_large}, 413)
        return None
