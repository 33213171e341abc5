"""What all features of one server process share."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from prometheus_client import CollectorRegistry

from toolledger.auth import Auth
from toolledger.common.errors import BadInput
from toolledger.common.locations import cache_dir
from toolledger.common.principal import Principal
from toolledger.common.sightings import Vantage
from toolledger.config import Config
from toolledger.config.added_servers import ServerNames
from toolledger.config.credentials import held_credentials
from toolledger.config.live import LiveConfig
from toolledger.record.ledger import Ledger
from toolledger.record.ledger.mcp_recorder import McpRecorder, RecorderServices
from toolledger.rules.governance import Chain
from toolledger.rules.scanning import Scanner
from toolledger.store.database import Database
from toolledger.web.device_notes import DeviceNotes
from toolledger.web.live import ChangeNotifier

if TYPE_CHECKING:
    from redis.asyncio import Redis

REDIS_TIMEOUT_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class Services:
    live_config: LiveConfig
    database: Database
    auth: Auth
    scanner: Scanner
    ledger: Ledger
    live: ChangeNotifier
    redis: "Redis | None"
    public_url: str
    """How clients and browsers reach the server, without a slash at the end."""
    data_dir: Path
    server_names: ServerNames
    device_notes: DeviceNotes = field(default_factory=DeviceNotes)
    metrics: CollectorRegistry = field(default_factory=CollectorRegistry)
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when a stop begins. A stream with no end of its own should end then, or the stop waits for it."""

    @property
    def config(self) -> Config:
        """Read it at each use: some of its tables change while the server runs."""
        return self.live_config.current

    def mcp_recorder(self, principal: Principal, vantage: Vantage, scope: bytes | None = None) -> McpRecorder:
        shared = RecorderServices(self.ledger, self.database, self.config.mcp, self.public_url, self.live.publish)
        return McpRecorder(shared, principal, vantage, scope)


@asynccontextmanager
async def open_services(
    config: Config,
    database: Database,
    data_dir: Path,
    public_url: str = "",
    redis_url: str | None = None,
    *,
    alone: bool = True,
    config_file: Path | None = None,
    meanwhile: Callable[[], object] = tuple,
) -> AsyncIterator[Services]:
    """The services over a migrated database. `alone` is false where other processes write to it too.

    Changes to a `config_file` are followed. `meanwhile` is called while another thread loads the scanner's
    rules, to make use of that wait.
    """
    async with AsyncExitStack() as stack:
        redis = await stack.enter_async_context(_redis(redis_url)) if redis_url else None
        auth = await Auth.open(database)
        live = ChangeNotifier(redis, alone=alone)
        scanning = config.scanning.knowing(held_credentials(config, os.environ))
        load = partial(Scanner, scanning, fingerprint_key=auth.secret("fingerprint"), cache_dir=cache_dir() / "rules")
        loading = asyncio.get_running_loop().run_in_executor(None, load)
        meanwhile()
        scanner = await loading
        chain = Chain(config.governance, redis=redis)
        live_config = LiveConfig(config, config_file, lambda changed: chain.configure(changed.governance))
        ledger = Ledger(
            database,
            scanner,
            chain,
            match_key=auth.secret("match"),
            on_commit=live.publish,
            bounds=config.tools.artifacts,
            alone=alone,
        )
        await stack.enter_async_context(
            in_background(database.watch(), auth.follow(), live.relay(), live_config.follow())
        )
        await stack.enter_async_context(ledger)
        await stack.enter_async_context(in_background(ledger.tool_definitions.save_in_order()))
        server_names = ServerNames(config.mcp.servers, data_dir)
        yield Services(live_config, database, auth, scanner, ledger, live, redis, public_url, data_dir, server_names)


@asynccontextmanager
async def in_background(*work: Coroutine[None, None, None]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(one) for one in work]
    try:
        yield
    finally:
        # A library's own time-out can swallow a cancellation that coincides with it.
        while running := [task for task in tasks if task.cancel()]:
            await asyncio.wait(running, timeout=1)
        await asyncio.gather(*tasks, return_exceptions=True)


def _redis(url: str) -> "Redis":
    from redis.asyncio import Redis
    from redis.asyncio.retry import Retry
    from redis.backoff import NoBackoff

    wait = REDIS_TIMEOUT_SECONDS
    try:
        return Redis.from_url(url, socket_timeout=wait, socket_connect_timeout=wait, retry=Retry(NoBackoff(), 1))
    except ValueError as error:
        raise BadInput("the Redis URL must start with redis://, rediss:// or unix://") from error
