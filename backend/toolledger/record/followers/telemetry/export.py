"""Each call's span is sent once. The feed says when a call has changed, and `call_spans` when its span is due."""

import asyncio
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import aiohttp
from sqlalchemy import text

from toolledger.common.ids import time_of
from toolledger.config.telemetry import TelemetrySettings
from toolledger.record.followers.following import Follower
from toolledger.record.followers.telemetry.receiver import Receiver
from toolledger.record.followers.telemetry.spans import request_of, span_of
from toolledger.store.bodies import read_bodies
from toolledger.store.database import Connection, Database
from toolledger.store.feed import Place, select_changes
from toolledger.store.tables.calls import CallRow, kept_digest

BATCH = 100
MAX_CONTENT_BYTES = 16 * 1024
"""With `BATCH`, it keeps a request within 4 MiB, which receivers commonly allow."""
PATIENCE = timedelta(hours=1)
"""How long a call that was asked for may take to end, before its span goes out without a run."""

_SCHEDULE = """
    INSERT INTO call_spans AS span (workspace, id, due_at) SELECT $1, * FROM unnest($2::uuid[], $3::timestamptz[])
    ON CONFLICT (workspace, id) DO UPDATE SET due_at = excluded.due_at WHERE span.due_at IS NOT NULL"""
# A row that proves to be one whose span has gone out has no span of its own.
_FORGET = """
    WITH gone AS (
        DELETE FROM call_spans AS span USING unnest($2::uuid[], $3::uuid[]) AS removed (id, merged_into)
        WHERE (span.workspace, span.id) = ($1, removed.id) RETURNING due_at, merged_into)
    INSERT INTO call_spans (workspace, id) SELECT DISTINCT $1, merged_into FROM gone
    WHERE due_at IS NULL AND merged_into <> ALL($2) AND merged_into IS NOT NULL
    ON CONFLICT (workspace, id) DO UPDATE SET due_at = NULL"""
# The join leaves out a call that is gone, and the feed soon tells of that.
_DUE = text(f"""SELECT call.* FROM call_spans AS span, LATERAL (
        SELECT * FROM tool_calls WHERE (workspace, id) = (span.workspace, span.id) LIMIT 1) AS call
    WHERE due_at <= :now ORDER BY due_at LIMIT {BATCH}""")
_MARK_SENT = """UPDATE call_spans AS span SET due_at = NULL FROM unnest($1::text[], $2::uuid[]) AS sent (workspace, id)
    WHERE (span.workspace, span.id) = (sent.workspace, sent.id)"""
_SMALL = "SELECT digest FROM artifact_payloads WHERE workspace = $1 AND digest = ANY($2) AND size <= $3"


class SpanExport:
    def __init__(self, database: Database, settings: TelemetrySettings) -> None:
        self._database, self._settings, self._receiver = database, settings, Receiver(settings)
        self.follower = Follower("spans", self._schedule)

    async def run(self) -> None:
        async with aiohttp.ClientSession() as session:
            has_more = True
            while has_more:
                started = time.monotonic()
                has_more = await self.follower.take_turns(self._database)
                has_more |= await self._send_due(session)
                await asyncio.sleep(time.monotonic() - started)  # recording comes first

    async def _schedule(self, connection: Connection, workspace: str, after: Place) -> Place:
        async with self._database.reader.connect() as reading:
            changes: Sequence[Any] = (await reading.execute(select_changes(workspace, after, BATCH))).all()
        if not changes:
            return after
        calls, removed = [row for row in changes if row.id], [row for row in changes if not row.id]
        await connection.execute(_SCHEDULE, workspace, [row.id for row in calls], list(map(self._due, calls)))
        survivors = [row.merged_into for row in removed]
        await connection.execute(_FORGET, workspace, [row.changed_id for row in removed], survivors)
        return Place(changes[-1].change, changes[-1].changed_id)

    def _due(self, call: CallRow) -> datetime:
        settled = datetime.now(UTC) + timedelta(seconds=self._settings.settle_seconds)
        has_ended = call.execution_id or call.artifact_sighting_id or call.verdict == "deny"
        return settled if has_ended else max(settled, time_of(call.id) + PATIENCE)

    async def _send_due(self, session: aiohttp.ClientSession) -> bool:
        async with self._database.reader.connect() as reading:
            calls: Sequence[Any] = (await reading.execute(_DUE, {"now": datetime.now(UTC)})).all()
        if not calls:
            return False
        bodies = await self._content_of(calls) if self._settings.content else {}
        spans = (span_of(call, bodies.get(call.workspace, {})) for call in calls)
        await self._receiver.send(session, request_of(spans))
        async with self._database.transaction() as connection:
            await connection.execute(_MARK_SENT, [call.workspace for call in calls], [call.id for call in calls])
        return len(calls) == BATCH

    async def _content_of(self, calls: Sequence[CallRow]) -> dict[str, dict[bytes, bytes]]:
        """The stored bodies, which are redacted, by workspace and digest."""
        bodies = {}
        async with self._database.transaction() as connection:
            for workspace in {call.workspace for call in calls}:
                own = [call for call in calls if call.workspace == workspace]
                digests = [digest for call in own for digest in (call.input_digest, kept_digest(call)) if digest]
                small = await connection.fetch(_SMALL, workspace, digests, MAX_CONTENT_BYTES)
                bodies[workspace] = await read_bodies(connection, workspace, [row["digest"] for row in small])
        return bodies
