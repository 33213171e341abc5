"""Connections to PostgreSQL. An outage surfaces as `Unavailable`, and passes without anyone's help."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import unquote
from weakref import WeakSet

import asyncpg
from sqlalchemy import AsyncAdaptedQueuePool, PoolProxiedConnection, event, exc
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from toolledger.common.errors import Unavailable
from toolledger.common.signed_notes import PrivateKey
from toolledger.store.notary import Notary
from toolledger.store.urls import driver_url, parameters_of

if TYPE_CHECKING:
    _DriverConnection = asyncpg.Connection[asyncpg.Record]
else:
    _DriverConnection = asyncpg.Connection


class Connection(_DriverConnection):
    signing_key: PrivateKey
    """Signs the journal's entries for what is written through it. It stays in this process."""


POOL_SIZE = 8
READER_POOL_SIZE = 8
WAIT_SECONDS = 5
PING_SECONDS = 1
_SESSION = {
    "application_name": "toolledger",
    "jit": "off",
    "timezone": "UTC",
    "default_transaction_isolation": "read committed",  # a statement after a lock must see what its holder wrote
    # The server then frees the locks of a node that vanished without closing its connections.
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
}
_READING = {"plan_cache_mode": "force_custom_plan", "default_transaction_read_only": "on", "statement_timeout": "30s"}
# A pooler refuses most settings in the opening message. Any `synchronous_commit` but off is durable, and stays.
_APPLY_SETTINGS = """SELECT set_config(name, value, false) FROM (
    SELECT * FROM unnest($1::text[], $2::text[])
    UNION ALL SELECT 'synchronous_commit', 'on' WHERE current_setting('synchronous_commit') = 'off'
) AS setting(name, value)"""
STALE_SCHEMA = (asyncpg.DatatypeMismatchError, asyncpg.InvalidCachedStatementError, asyncpg.OutdatedSchemaCacheError)
"""What a connection's caches of types and statements lead to after another node's migration."""
_OUTAGES = (
    ConnectionError,
    asyncpg.PostgresConnectionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.AdminShutdownError,
    asyncpg.CrashShutdownError,
    asyncpg.CannotConnectNowError,
    asyncpg.PostgresSystemError,
    asyncpg.ReadOnlySQLTransactionError,
)


@contextmanager
def outages(connection: Connection) -> Iterator[None]:
    """Report as `Unavailable` a failure that the connection or the server caused, rather than the statement."""
    try:
        yield
    except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError) as error:
        if isinstance(error, _OUTAGES) or connection.is_closed():
            raise _unavailable(error) from error
        raise


class Database:
    def __init__(self, url: str, notary: Notary | None = None) -> None:
        driver_url(url)  # a bad one is refused now, rather than at the first connection
        self.url, self.notary = url, notary or Notary.temporary()
        name = parameters_of(url).get("application_name")
        self._session = _SESSION | ({"application_name": unquote(name)} if name else {})
        self._open: WeakSet[Connection] = WeakSet()
        self.engine = self._engine(POOL_SIZE, {})
        self.reader = self._engine(READER_POOL_SIZE, _READING, isolation_level="AUTOCOMMIT")
        """For pages. Its pool is its own, so slow reads never hold up recording."""

    async def __aenter__(self) -> "Database":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.engine.dispose()
        await self.reader.dispose()

    async def connect(self, **server_settings: str) -> Connection:
        """A connection outside the pool, which the caller closes. Use it within `outages`."""
        try:
            connection: Connection = await _connect(driver_url(self.url), self._session | server_settings)
        except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            raise _unavailable(error) from error
        connection.signing_key = self.notary.key
        self._open.add(connection)
        return connection

    async def watch(self) -> None:
        """A server that freezes or drops off the network closes no connection, and its callers would wait for ever.

        When it answers neither a ping nor a new connection, all are closed from this side.
        """
        while True:
            try:
                await _ping_until_silent(await self.connect())
            except Unavailable as outage:
                for connection in list(self._open) if isinstance(outage.__cause__, TimeoutError) else ():
                    connection.terminate()
                await asyncio.sleep(PING_SECONDS)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        """A pooled connection, in a transaction. Unlike one from `connect`, it decodes json columns."""
        async with self.engine.connect() as pooled:
            connection = cast(Connection, (await pooled.get_raw_connection()).driver_connection)
            try:
                with outages(connection):
                    async with connection.transaction():
                        yield connection
            except (asyncio.CancelledError, *STALE_SCHEMA):
                # Cancelled in BEGIN or ROLLBACK, it stays in a transaction, and later ones would never commit.
                connection.terminate()
                raise

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[Connection]:
        """A connection from the pool for pages, in no transaction."""
        async with self.reader.connect() as pooled:
            connection = cast(Connection, (await pooled.get_raw_connection()).driver_connection)
            with outages(connection):
                yield connection

    def _engine(self, size: int, server_settings: dict[str, str], **options: str) -> AsyncEngine:
        engine = create_async_engine(
            "postgresql+asyncpg://",
            async_creator=lambda: self.connect(**server_settings),
            poolclass=_Pool,
            pool_size=size,
            max_overflow=0,
            pool_timeout=WAIT_SECONDS,
            pool_use_lifo=True,
            hide_parameters=True,
            **options,
        )
        event.listen(engine.sync_engine, "checkout", _replace_if_closed)
        event.listen(engine.sync_engine, "handle_error", _report_outage)
        return engine


async def _connect(url: str, settings: dict[str, str]) -> Connection:
    connection = await asyncpg.connect(url, timeout=WAIT_SECONDS, connection_class=Connection)
    try:
        await connection.execute(_APPLY_SETTINGS, list(settings), list(settings.values()), timeout=WAIT_SECONDS)
    except BaseException:
        connection.terminate()
        raise
    return connection


async def _ping_until_silent(connection: Connection) -> None:
    try:
        with outages(connection), suppress(TimeoutError):
            while True:
                await connection.execute("SELECT", timeout=WAIT_SECONDS)
                await asyncio.sleep(PING_SECONDS)
    finally:
        connection.terminate()


class _Pool(AsyncAdaptedQueuePool):
    _sqla_logger_namespace = "sqlalchemy.pool"

    def connect(self) -> PoolProxiedConnection:
        try:
            return super().connect()
        except exc.TimeoutError as error:
            raise Unavailable("the database is busy") from error


def _unavailable(error: BaseException) -> Unavailable:
    # The driver's own errors speak of its inner state.
    is_lost = isinstance(error, asyncpg.InterfaceError | asyncpg.InternalClientError)
    cause = "the connection was lost" if is_lost and not isinstance(error, ValueError) else str(error)
    return Unavailable(f"the database is unavailable: {cause or 'it does not answer'}")


def _replace_if_closed(adapter: Any, *_: object) -> None:
    """The driver notices a closed socket by itself, so no round trip is spent on a ping."""
    if adapter.driver_connection.is_closed():
        raise exc.DisconnectionError


def _report_outage(context: ExceptionContext) -> None:
    cause = context.original_exception.__cause__ or context.original_exception
    # A cancelled task counts as a disconnect too, and must stay a cancellation.
    if isinstance(context.original_exception, Exception) and (context.is_disconnect or isinstance(cause, _OUTAGES)):
        raise _unavailable(cause)
