"""What GET /metrics reports."""

from collections.abc import Collection
from typing import Any

import prometheus_client
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

from needle.server.service import Service

BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class Metrics(Collector):
    def __init__(self, service: Service, routes: Collection[str]) -> None:
        self._service, self._routes = service, routes
        self._registry = registry = CollectorRegistry()
        labels = ["route", "status", "outcome"]
        self._requests = Counter("needle_requests", "Requests that have ended.", labels, registry=registry)
        self._tokens = Counter("needle_tokens", "Prompt, cached and new tokens.", ["kind"], registry=registry)
        self._seconds = Histogram(
            "needle_request_seconds", "From arrival to reply.", ["route"], buckets=BUCKETS, registry=registry
        )
        self._queued = Histogram(
            "needle_queue_seconds", "Time spent waiting.", buckets=BUCKETS, registry=registry
        )
        self._up = Gauge("needle_engine_up", "1 if the engine can complete a request.", registry=registry)
        in_hand = Gauge("needle_requests_in_hand", "Requests that are waiting or running.", registry=registry)
        in_hand.set_function(lambda: service.queue.length)
        registry.register(self)

    def collect(self) -> list[CounterMetricFamily]:
        lost = self._service.supervisor.workers_lost
        asked = CounterMetricFamily("needle_fallback", "Requests put to the fallback.", labels=["outcome"])
        for outcome, count in self._service.fallbacks.items():
            asked.add_metric([outcome], count)
        return [CounterMetricFamily("needle_workers_lost", "Workers that died or were killed.", lost), asked]

    def record(self, path: str, status: int | None, summary: dict[str, Any], seconds: float) -> None:
        route = path if path in self._routes else "other"  # a client must not be able to add labels
        self._requests.labels(route, status or 499, summary["outcome"]).inc()
        self._seconds.labels(route).observe(seconds)
        if "queue_ms" in summary:
            self._queued.observe(summary["queue_ms"] / 1000)
            for kind in ("prompt", "cached", "new"):
                self._tokens.labels(kind).inc(summary[f"{kind}_tokens"])

    async def render(self) -> bytes:
        self._up.set(await self._service.supervisor.is_healthy())
        return prometheus_client.generate_latest(self._registry)
