"""The ASGI application: every feature's routes behind one Host check, one error form and one set of metrics."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

from litestar import Litestar, Request, Response
from litestar.exceptions import HTTPException
from litestar.routes import WebSocketRoute

from toolledger.errors import ToolledgerError
from toolledger.server.hosts import HostCheck
from toolledger.server.jobs import run_jobs
from toolledger.server.metrics import RequestMetrics
from toolledger.web.exchange import ClientGone, Exchange, Message
from toolledger.web.feature import Feature
from toolledger.web.memory import MemoryBudget
from toolledger.web.services import Services, in_background

FEATURES = (
    "toolledger.capture.hooks",
    "toolledger.capture.spool",
    "toolledger.capture.gateway",
    "toolledger.capture.tap",
    "toolledger.capture.reports",
    "toolledger.capture.imports",
    "toolledger.api",
    "toolledger.api.mcp",
    "toolledger.followers.jobs",
    "toolledger.upkeep",
    "toolledger.server.health",
    "toolledger.server.metrics",
    "toolledger.server.sign_in",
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


class App:
    def __init__(self, services: Services, features: Sequence[Feature]) -> None:
        raw = {prefix: handler for feature in features for prefix, handler in feature.raw_handlers.items()}
        self.raw_handlers = raw
        # The longest prefix wins. It matches whole segments, so /mcp/toolledger does not take /mcp/toolledger-dev.
        prefixes = (re.escape(prefix) + r"(?:(?<=/)|(?=/|\Z))" for prefix in sorted(raw, key=len, reverse=True))
        self._prefix_of = re.compile("|".join(prefixes)).match
        self.litestar = Litestar(
            [handler for feature in features for handler in feature.handlers],
            exception_handlers={Exception: _answer_error},
            openapi_config=None,
            logging_config=None,
        )
        self._websocket_paths = {route.path for route in self.litestar.routes if isinstance(route, WebSocketRoute)}
        self._hosts = HostCheck(services.public_url, services.config.server.allowed_hosts)
        self._metrics = RequestMetrics(services.metrics)
        self._memory = MemoryBudget()
        self.requests: set[asyncio.Task[Any]] = set()
        """The tasks of the requests in flight."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        started, status = time.perf_counter(), 0
        route = prefix[0] if (prefix := self._prefix_of(scope["path"])) else "other"
        handler = self.raw_handlers.get(route)
        websocket = scope["type"] == "websocket"

        async def send_counted(message: Any) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                self._metrics.observe(scope.get("path_template", route), status, time.perf_counter() - started)
            await send(message)

        async def send_denial(message: Message) -> None:
            await send({**message, "type": f"websocket.{message['type']}"})

        if websocket:
            exchange = Exchange({**scope, "method": "GET"}, receive, send_denial, self._memory)
        else:
            exchange = Exchange(scope, receive, send_counted, self._memory)
        task = asyncio.current_task()
        assert task
        self.requests.add(task)
        try:
            self._hosts.check(exchange)
            if handler is None or (websocket and scope["path"] in self._websocket_paths):
                await self.litestar(scope, receive, send if websocket else send_counted)
            elif websocket:
                await exchange.answer_json(426, {"error": "this route speaks HTTP, not WebSocket"})
            else:
                await handler(exchange)
        except ClientGone:
            pass
        except Exception as error:
            refusal = _for_the_user(error)
            if status:  # the server then cuts the connection, so the client cannot take half an answer for a whole one
                log.warning("An answer was cut short: %s", refusal)
            else:
                await exchange.refuse(refusal)
        finally:
            exchange.close()
            self.requests.discard(task)


def _for_the_user(error: Exception) -> ToolledgerError:
    if isinstance(error, ToolledgerError):
        return error
    log.error("A request failed", exc_info=error)
    return ToolledgerError("an internal error; the server's log has the details")


def _answer_error(_: Request[Any, Any, Any], error: Exception) -> Response[dict[str, str]]:
    if isinstance(error, HTTPException) and error.status_code < 500:
        return Response({"error": error.detail}, status_code=error.status_code, headers=error.headers)
    refusal = _for_the_user(error)
    headers = {name.decode(): value.decode() for name, value in refusal.headers}
    return Response({"error": str(refusal)}, status_code=refusal.status, headers=headers)
