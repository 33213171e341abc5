"""One server process, from its services' start to their stop."""

import asyncio
import gc
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn

from toolledger.config import Config
from toolledger.server.app import App, import_features, open_app
from toolledger.server.logs import scan_logs
from toolledger.server.options import ServeOptions
from toolledger.server.protocol import HttpConnection
from toolledger.server.signals import on_stop_signal
from toolledger.store.database import Database
from toolledger.store.notary import Notary
from toolledger.web.services import Services, open_services

MAX_SOCKET_MESSAGE_BYTES = 1024 * 1024
KEEP_ALIVE_SECONDS = 120  # longer than clients keep an idle connection, so they never send on one that we closed


async def serve(
    options: ServeOptions, config: Config, sockets: list[socket.socket], ready: Callable[[], object]
) -> None:
    async with (
        Database(options.database_url, Notary.of(options.data_dir, options.database_url)) as database,
        open_services(
            config,
            database,
            options.data_dir,
            options.public_url,
            options.redis_url,
            alone=options.alone,
            config_file=options.config_file,
            meanwhile=import_features,
        ) as services,
        open_app(services) as app,
    ):
        scan_logs(services.scanner.redact)
        # Collect seldom: start-up's objects are never garbage, and reference counts free most of a request's.
        gc.freeze()
        gc.set_threshold(50_000, 20, 100)
        gc.enable()
        # Scanning and hashing let go of the GIL, and the event loop would wait 5 ms to get it back from a busy thread.
        sys.setswitchinterval(0.0005)
        await _Server(app, services, ready).serve(sockets)


class _Server(uvicorn.Server):
    def __init__(self, app: App, services: Services, ready: Callable[[], object]) -> None:
        settings = services.config.server
        config = uvicorn.Config(
            app,
            http=HttpConnection,
            ws="websockets-sansio",
            ws_max_size=MAX_SOCKET_MESSAGE_BYTES,
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            forwarded_allow_ips=list(settings.trusted_proxies),
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=settings.stop_grace_seconds,
        )
        super().__init__(config)
        self._app, self._services, self._ready = app, services, ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._services.stopping.set()
        self._services.live.close()
        await super().shutdown(sockets)
        # Streams that outlast the grace period are cancelled. Wait while they record what they saw.
        if cut := set(self._app.requests):
            for task in cut:
                if not task.cancelling():
                    task.cancel()
            await asyncio.wait(cut, timeout=5)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """By default uvicorn raises the signal again once it has stopped, before our services could stop."""
        on_stop_signal(self.handle_exit)
        yield
