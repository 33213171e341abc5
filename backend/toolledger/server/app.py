"""The ASGI application: the routes of all features, with the Host check, memory budget and metrics they share."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

from litestar import Litestar
from litestar.datastructures import State
from litestar.types import ControllerRouterHandler

from toolledger.server.errors import error_response, for_the_user
from toolledger.server.hosts import HostCheck
from toolledger.server.jobs import run_jobs
from toolledger.server.metrics import RequestMetrics
from toolledger.web.exchange import EXCHANGE, ClientGone, Exchange, Message
from toolledger.web.feature import Feature
from toolledger.web.handlers import DEPENDENCIES
from toolledger.web.memory import MemoryBudget
from toolledger.web.services import Services, in_background

FEATURES = (
    "toolledger.capture.hooks",
    "toolledger.capture.spool",
    "toolledger.capture.gateway",
    "toolledger.capture.tap",
    "toolledger.capture.reports",
    "toolledger.capture.imports",
    "toolledger.capture.usage",
    "toolledger.capture.telemetry",
    "toolledger.capture.devices",
    "toolledger.api",
    "toolledger.api.mcp",
    "toolledger.record.followers.jobs",
    "toolledger.record.proof.jobs",
    "toolledger.record.upkeep",
    "toolledger.server.health",
    "toolledger.server.metrics",
    "toolledger.server.sign_in",
    "toolledger.server.client_install",
    "toolledger.server.console",
)

log = logging.getLogger(__name__)


def import_features(names: Sequence[str] = FEATURES) -> list[ModuleType]:
    return [import_module(name) for name in names]


@asynccontextmanager
async def open_app(services: Services, names: Sequence[str] = FEATURES) -> AsyncIterator["App"]:
    features: list[Feature] = [module.feature(services) for module in import_features(names)]
    app = App(services, features)
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(app.litestar.lifespan())
        for feature in features:
            if feature.lifespan:
                await stack.enter_async_context(feature.lifespan())
        jobs = [job for feature in features for job in feature.jobs]
        await stack.enter_async_context(in_background(run_jobs(services.database, jobs, services.metrics)))
        yield app


def build_litestar(services: Services, handlers: Sequence[ControllerRouterHandler]) -> Litestar:
    return Litestar(
        handlers,
        dependencies=DEPENDENCIES,
        exception_handlers={Exception: error_response},
        state=State({"services": services}, deep_copy=False),
        openapi_config=None,
        logging_config=None,
    )


class App:
    """Hands the hooks, the gateway and the tap to their raw handlers, and every other request to Litestar."""

    def __init__(self, services: Services, features: Sequence[Feature]) -> None:
        self.litestar = build_litestar(services, [handler for feature in features for handler in feature.handlers])
        self.raw_handlers = {prefix: one for feature in features for prefix, one in feature.raw_handlers.items()}
        self.requests: set[asyncio.Task[Any]] = set()
        """The tasks of the requests in flight."""
        self._litestar_paths = {route.path for route in self.litestar.routes}
        self._hosts = HostCheck(services.public_url, services.config.server.allowed_hosts)
        self._metrics = RequestMetrics(services.metrics)
        self._memory = MemoryBudget()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        started, status = time.perf_counter(), 0
        prefix = self._raw_prefix(scope["path"])
        is_websocket = scope["type"] == "websocket"

        async def send_counted(message: Any) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                route = prefix or scope.get("path_template") or "other"
                self._metrics.observe(route, status, time.perf_counter() - started)
            await send(message)

        async def send_denial(message: Message) -> None:
            await send({**message, "type": f"websocket.{message['type']}"})

        if is_websocket:
            exchange = Exchange({**scope, "method": "GET"}, receive, send_denial, self._memory)
        else:
            exchange = Exchange(scope, receive, send_counted, self._memory)
        task = asyncio.current_task()
        assert task
        self.requests.add(task)
        try:
            self._hosts.check(exchange)
            if prefix is None:
                scope["state"][EXCHANGE] = exchange
                await self.litestar(scope, receive, send_counted)
            elif is_websocket:
                await exchange.answer_json(426, {"error": "this route speaks HTTP, not WebSocket"})
            else:
                await self.raw_handlers[prefix](exchange)
        except ClientGone:
            pass
        except Exception as error:
            refusal = for_the_user(error)
            if status:  # the server then cuts the connection, so the client cannot take half an answer for a whole one
                log.warning("An answer was cut short: %s", refusal)
            else:
                await exchange.refuse(refusal)
        finally:
            exchange.close()
            self.requests.discard(task)

    def _raw_prefix(self, path: str) -> str | None:
        """A prefix matches whole segments. Litestar's paths go first, as /mcp/toolledger is under the tap's prefix."""
        if path.rstrip("/") not in self._litestar_paths:
            for prefix in self.raw_handlers:
                if path.startswith(prefix) and (prefix.endswith("/") or f"{path}/".startswith(f"{prefix}/")):
                    return prefix
        return None
