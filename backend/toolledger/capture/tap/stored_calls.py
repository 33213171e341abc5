"""`OpenCalls` in PostgreSQL, so that any worker or node can finish a call, also after a crash.

The table holds only handles and times. The call itself is its start in the ledger, which has been scanned.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from asyncpg import Record

from toolledger.common import clock
from toolledger.common.hashing import hash_of
from toolledger.common.principal import Principal, Role
from toolledger.common.sightings import Basis, Vantage
from toolledger.record.ledger.served import ServedCall, served_calls
from toolledger.web.services import Services
from toolledger.wires.mcp.calls import Completion, ToolRequest
from toolledger.wires.mcp.open_calls import KnownCall, Pause, Wait, in_scope

HANDLE_DAYS = 7
_NAMESAKES = 32
_WAITS_A_BATCH = 100

_REMEMBER = """
INSERT INTO open_mcp_calls (workspace, handle, execution_id, pause, since, due_at)
SELECT $1, handle, $2, NULL, $3::timestamptz, $4::timestamptz FROM unnest($5::bytea[]) AS handle
UNION ALL SELECT $1, $6::bytea, $2, $7::text, $3, $8::timestamptz WHERE $7::text IS NOT NULL
ON CONFLICT (workspace, handle, execution_id)
DO UPDATE SET pause = excluded.pause, since = excluded.since, due_at = excluded.due_at"""
_FIND = f"""
SELECT execution_id FROM open_mcp_calls WHERE (workspace, handle) = ($1, $2) ORDER BY since DESC LIMIT {_NAMESAKES}"""
_CLAIM = """
DELETE FROM open_mcp_calls WHERE (workspace, handle) = ($1, $2) AND execution_id = (
    SELECT execution_id FROM open_mcp_calls WHERE (workspace, handle) = ($1, $2)
    ORDER BY since DESC LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING execution_id"""
_END_WAIT = "DELETE FROM open_mcp_calls WHERE (workspace, handle, execution_id) = ($1, $2, $3)"


def scope_of(services: Services, principal: Principal, vantage: Vantage, server: str, session_id: str = "") -> bytes:
    return hash_of(services.auth.secret("match"), principal.workspace, principal.user, vantage, server, session_id)


class StoredCalls:
    def __init__(self, services: Services, principal: Principal, scope: bytes, sessionless_scope: bytes) -> None:
        """The scope itself is the handle of the rows that are waits."""
        self._services, self._database = services, services.database
        self._workspace, self._user = principal.workspace, principal.user
        self._scope, self._sessionless_scope = scope, sessionless_scope

    async def remember(self, call: ToolRequest, handles: Sequence[bytes], wait: Wait | None = None) -> None:
        await self._store(call, {in_scope(self._scope, handle) for handle in handles}, wait)

    async def remember_task(self, call: ToolRequest, handles: Sequence[bytes], wait: Wait) -> None:
        scopes = self._scope, self._sessionless_scope
        await self._store(call, {in_scope(scope, handle) for scope in scopes for handle in handles}, wait)

    async def find(self, handle: bytes) -> list[KnownCall]:
        return await self._find(in_scope(self._scope, handle))

    async def find_task(self, handle: bytes) -> list[KnownCall]:
        return await self.find(handle) or await self._find(in_scope(self._sessionless_scope, handle))

    async def claim(self, handle: bytes) -> ToolRequest | None:
        async with self._database.transaction() as connection:
            if not (id := await connection.fetchval(_CLAIM, self._workspace, in_scope(self._scope, handle))):
                return None
            await connection.execute(_END_WAIT, self._workspace, self._scope, id)
            found = await served_calls(connection, self._workspace, self._user, [id])
        return _restored(self._services, found[0]).call if found else None

    async def settle(self, completion: Completion) -> None:
        """Its wait stays until it is due, as the completion has yet to be committed, and is then seen to be over."""

    async def give_up_all(self) -> None:
        where = "(workspace, handle) = ($1, $2)"
        await _give_up(self._services, where, self._workspace, self._scope)

    async def _store(self, call: ToolRequest, keys: set[bytes], wait: Wait | None) -> None:
        since = _moment(wait.since if wait else clock.timestamp())
        waiting = (wait.pause, _moment(wait.until)) if wait else (None, None)
        async with self._database.transaction() as connection:
            kept_until = since + timedelta(days=HANDLE_DAYS)
            await connection.execute(
                _REMEMBER, self._workspace, call.id, since, kept_until, keys, self._scope, *waiting
            )

    async def _find(self, key: bytes) -> list[KnownCall]:
        async with self._database.transaction() as connection:
            ids = [row["execution_id"] for row in await connection.fetch(_FIND, self._workspace, key)]
            found = await served_calls(connection, self._workspace, self._user, ids, key)
        return [_restored(self._services, served) for served in found]


async def give_up_overdue(services: Services) -> None:
    now = clock.now()
    await _give_up(services, "due_at <= $1 AND pause IS NOT NULL", now)
    async with services.database.transaction() as connection:
        await connection.execute("DELETE FROM open_mcp_calls WHERE due_at <= $1 AND pause IS NULL", now)
        await connection.execute("DELETE FROM mcp_sessions WHERE due_at <= $1", now)


async def _give_up(services: Services, where: str, *arguments: object) -> None:
    while True:
        async with services.database.transaction() as connection:
            statement = f"SELECT * FROM open_mcp_calls WHERE {where} LIMIT {_WAITS_A_BATCH}"
            rows = await connection.fetch(statement, *arguments)
        for row in rows:
            await _end_wait(services, row)
        if len(rows) < _WAITS_A_BATCH:
            return


async def _end_wait(services: Services, row: Record) -> None:
    workspace, id = row["workspace"], row["execution_id"]
    async with services.database.transaction() as connection:
        found = await served_calls(connection, workspace, None, [id])
    if found and not found[0].ending:
        wait = Wait(Pause(row["pause"]), row["since"].timestamp(), row["due_at"].timestamp())
        recorder = services.mcp_recorder(Principal(workspace, found[0].user, Role.CLIENT), Vantage.PROXY)
        await recorder.record_report(wait.given_up(_restored(services, found[0]).call))
    async with services.database.transaction() as connection:
        await connection.execute(f"{_END_WAIT} AND due_at = $4", workspace, row["handle"], id, row["due_at"])


def _restored(services: Services, served: ServedCall) -> KnownCall:
    start, ending = served.start, served.ending
    assert start.execution_id
    call = ToolRequest(
        id=start.execution_id,
        server=start.server or "",
        tool=start.tool,
        arguments=served.input,
        client=start.client,
        call_id=start.call_id,
        session_id=start.session_id,
        parent_id=start.parent_id,
        trace_id=start.trace_id,
        budget=services.config.mcp.budget(start.server or "", start.tool),
        began=start.at.timestamp(),
        stamp=ending.execution_id if ending and ending.basis is Basis.RESULT else None,
        is_restored=True,
    )
    return KnownCall(call, ending.outcome, ending.at.timestamp()) if ending else KnownCall(call)


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
