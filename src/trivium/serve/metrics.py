"""Prometheus metrics. Labels come from the routes, never from what a client sent."""

import time

import prometheus_client as prometheus
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        self.requests = prometheus.Counter(
            "trivium_requests",
            "Requests that were answered.",
            ["route", "status"],
            registry=registry,
        )
        self.seconds = prometheus.Histogram(
            "trivium_request_seconds", "From arrival to reply.", ["route"], registry=registry
        )
        self.open = prometheus.Gauge(
            "trivium_open_requests", "Waiting or running.", registry=registry
        )


class Measuring:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def counting_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")
                self._metrics.requests.labels(route, message["status"]).inc()
                self._metrics.seconds.labels(route).observe(time.perf_counter() - started)
            await send(message)

        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        with self._metrics.open.track_inprogress():
            await self._app(scope, receive, counting_send)
