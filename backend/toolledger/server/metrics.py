"""Prometheus metrics. They describe the installation, and no label names a workspace or a user."""

import os
from functools import cache

from litestar import Response, route
from litestar.handlers import BaseRouteHandler
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from toolledger.common.errors import Forbidden
from toolledger.web.feature import Feature
from toolledger.web.handlers import Connection, reviewer_of, services_of
from toolledger.web.services import Services

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class RequestMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        seconds = Histogram(
            "toolledger_http_response_seconds",
            "Time from a request's arrival to the start of its answer.",
            ["route", "status"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self._series = cache(seconds.labels)

    def observe(self, route: str, status: int, seconds: float) -> None:
        self._series(route, status).observe(seconds)


def feature(services: Services) -> Feature:
    registry = services.metrics
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # set by `workers`: any worker then answers for all
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        ProcessCollector(registry=registry)

    @route("/metrics", http_method=["GET", "HEAD"], guards=[_operators_only])
    async def metrics() -> Response[bytes]:
        return Response(generate_latest(registry), headers={"content-type": CONTENT_TYPE_LATEST})

    return Feature(handlers=[metrics])


async def _operators_only(connection: Connection, _: BaseRouteHandler) -> None:
    services = services_of(connection)
    if reviewer_of(services, connection).workspace != services.config.server.operator_workspace:
        raise Forbidden("metrics cover all workspaces, so they need a token of server.operator_workspace")
