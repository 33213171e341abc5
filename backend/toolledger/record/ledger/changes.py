"""What a transaction will write, gathered so that it goes to PostgreSQL as one statement."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import repeat
from typing import Any
from uuid import UUID

from sqlmodel import SQLModel

from toolledger.common import clock
from toolledger.common.ids import new_id, time_of
from toolledger.common.jsondoc import printable
from toolledger.rules.scanning import Finding
from toolledger.store import journal
from toolledger.store.bodies import Body
from toolledger.store.call_effects import TargetChange, encode_changes
from toolledger.store.database import Connection
from toolledger.store.journal.writing import NEW_SALT
from toolledger.store.tables.calls import CallKeyRow, CallRow, RemovedCallRow, StaleRangeRow
from toolledger.store.tables.effects import EffectKeyRow, SessionPlaceRow, TargetChangeRow
from toolledger.store.tables.findings import FindingRow
from toolledger.store.tables.known_secrets import KnownSecretRow
from toolledger.store.tables.payloads import PayloadRow
from toolledger.store.tables.review import ReviewQueueRow

THIS_CHANGE = "(SELECT base + pg_current_xact_id()::text::bigint FROM change_feed)"

SKILL_OF_CALL = """(
    SELECT event.skill FROM plugin_usage_events AS event
    WHERE (event.workspace, event.conversation_id) = (call.workspace, call.conversation_id)
      AND event.skill IS NOT NULL AND event.id <= COALESCE(call.artifact_sighting_id, call.id)
    ORDER BY event.id DESC LIMIT 1)"""
"""The skill that the session invoked last before the call's result."""

_RAN_INSIDE = """(call.state = 'intended' AND (call.source IS NOT NULL OR (
    SELECT true FROM tool_calls AS child WHERE (child.workspace, child.parent_id) = (call.workspace, call.id)
       AND child.execution_id IS NOT NULL ORDER BY child.id LIMIT 1) IS NOT NULL))"""
_TURN_RAN_INSIDE = f"ran_inside = NOT ran_inside, change = {THIS_CHANGE}"
_IS_MISJUDGED = f"(workspace, id) IN (SELECT * FROM unnest($1::text[], $2::uuid[])) AND ran_inside <> {_RAN_INSIDE}"

_DELETE_BODIES = """
    WITH gone AS (
        DELETE FROM artifact_payloads WHERE ctid = ANY(ARRAY(
            SELECT (SELECT ctid FROM artifact_payloads WHERE (workspace, digest) = (unused.workspace, unused.digest))
            FROM unnest($1::text[], $2::bytea[]) AS unused (workspace, digest)))
        RETURNING workspace, digest, body IS NULL AS has_chunks)
    DELETE FROM artifact_payload_chunks AS chunk USING gone
    WHERE has_chunks AND (chunk.workspace, chunk.digest) = (gone.workspace, gone.digest)"""

_NOT_SENT = -1

_Part = tuple[Callable[[type[SQLModel], str], str], type[SQLModel]]
"""What writes the SQL for some rows, and their table."""


class MissingBody(Exception):
    """A row would refer to a body that is not stored."""


class Changes:
    def __init__(self) -> None:
        self._rows: defaultdict[_Part, list[dict[str, Any]]] = defaultdict(list)
        self._payloads: dict[tuple[str, bytes], dict[str, Any]] = {}
        self._stale: defaultdict[tuple[str, str, UUID | None, bytes], list[UUID]] = defaultdict(list)
        self._scripts: set[tuple[str, UUID]] = set()
        self._targets: defaultdict[str, list[TargetChange]] = defaultdict(list)
        self.bodies: dict[bytes, Body] = {}
        """Those that it has been handed. They cannot be read from the store until it is written."""

    def insert(self, table: type[SQLModel], row: dict[str, Any]) -> None:
        """Columns left out are null."""
        self._rows[_insert, table].append(row)

    def replace(self, call: dict[str, Any]) -> None:
        self._rows[_replace, CallRow].append(call)

    def put(self, table: type[SQLModel], row: dict[str, Any]) -> None:
        """Insert it, or replace the row with its workspace and id."""
        self._rows[_replace, table].append(row)

    def count_target(self, workspace: str, change: TargetChange) -> None:
        self._targets[workspace].append(change)

    def delete(self, table: type[SQLModel], key: dict[str, Any]) -> None:
        self._rows[_delete, table].append(key)

    def refer(self, workspace: str, body: Body | bytes, delta: int) -> None:
        """Change a body's reference count. Its digest alone will do only where it is sure to be stored."""
        if isinstance(body, bytes):
            row = self._payload(workspace, body)
        else:
            row, self.bodies[body.digest] = self._payload(workspace, body.digest), body
            if row["size"] == _NOT_SENT and not body.is_large:
                row["size"], row["body"] = len(body.data), body.packed
        row["ref_count"] += delta

    def unpin(self, workspace: str, body: Body | bytes) -> None:
        self._payload(workspace, body.digest if isinstance(body, Body) else body)["pins"] -= 1

    def _payload(self, workspace: str, digest: bytes) -> dict[str, Any]:
        if (row := self._payloads.get((workspace, digest))) is None:
            row = {"workspace": workspace, "digest": digest, "ref_count": 0, "pins": 0, "size": _NOT_SENT}
            self._payloads[workspace, digest] = row
        return row

    def touch(self, workspace: str, user: str, conversation_id: UUID | None, row_id: UUID) -> None:
        """Tell the rollup that this row of the conversation is new, changed or gone."""
        about_a_minute = row_id.bytes[:4]  # or one late row would have all that came after it counted again
        self._stale[workspace, user, conversation_id, about_a_minute].append(row_id)

    def review_script(self, workspace: str, call_id: UUID) -> None:
        """Have `ran_inside` worked out again, as this call or one inside it has changed."""
        self._scripts.add((workspace, call_id))

    def add_findings(
        self, workspace: str, user: str, owner_id: UUID, findings: Iterable[Finding], **place: Any
    ) -> None:
        """`place` holds the columns subject and vantage, and call_id or request_id where there is one."""
        for finding in findings:
            row = {"workspace": workspace, "id": new_id(time_of(owner_id)), "user_name": user, "owner_id": owner_id}
            row.update(scanner=finding.scanner, rule=finding.rule, severity=finding.severity, **place)
            row.update(pointer=printable(finding.pointer), redacted=finding.redacted, fingerprint=finding.fingerprint)
            self.insert(FindingRow, row)
            if finding.fingerprint and not place.get("call_id"):  # the change feed tells the inbox only of calls
                self.insert(ReviewQueueRow, {"workspace": workspace, "id": owner_id})

    async def write(self, connection: Connection) -> None:
        for (workspace, user, conversation_id, _), ids in self._stale.items():
            row = {"workspace": workspace, "user_name": user, "conversation_id": conversation_id, "first_id": min(ids)}
            self.insert(StaleRangeRow, row | {"last_id": max(ids), "id": new_id(time_of(max(ids)))})
        for workspace, targets in self._targets.items():
            counted = {"workspace": workspace, "id": new_id(clock.now()), "changes": encode_changes(targets)}
            self.insert(TargetChangeRow, counted)
        parts = sorted(self._rows, key=lambda part: (part[0].__name__, part[1].__name__))
        # Bodies are all that users share. Taking their row locks in one order rules out deadlocks.
        payloads = [row for _, row in sorted(self._payloads.items()) if row["ref_count"] or row["pins"]]
        if not (parts or payloads):
            return
        statement = _statement(tuple(parts))
        [(odd, *written)] = await connection.fetch(statement, payloads, *(self._rows[part] for part in parts))
        if any(ref_count > 0 for _, _, ref_count in odd):
            raise MissingBody
        if odd:
            await delete_bodies(connection, [(workspace, digest) for workspace, digest, _ in odd])
        await _enter_in_journal(connection, parts, written)
        if self._scripts:
            after = Changes()
            scripts = zip(*self._scripts, strict=True)
            for call in await journal.update(
                connection, "tool_calls", _TURN_RAN_INSIDE, _IS_MISJUDGED, *scripts, alias="call"
            ):
                after.touch(call["workspace"], call["user_name"], call["conversation_id"], call["id"])
            await after.write(connection)


async def _enter_in_journal(connection: Connection, parts: list[_Part], written: list[list[Any]]) -> None:
    """`written` holds, for each part in a journaled table, the old and the new versions of its rows."""
    entries, versions = journal.Entries(), iter(written)
    for action, table in filter(_is_journaled, parts):
        olds = repeat(None) if action is _insert else next(versions)
        news = repeat(None) if action is _delete else next(versions)
        for old, new in zip(olds, news, strict=False):
            entries.add(str(table.__tablename__), old, new)
    await entries.write(connection)


def _is_journaled(part: _Part) -> bool:
    return journal.is_journaled(str(part[1].__tablename__))


async def delete_bodies(connection: Connection, keys: list[tuple[str, bytes]]) -> None:
    """Delete these (workspace, digest) bodies. The caller holds their row locks, and has seen them unreferenced."""
    await connection.execute(_DELETE_BODIES, [workspace for workspace, _ in keys], [digest for _, digest in keys])


@cache
def _statement(parts: tuple[_Part, ...]) -> str:
    steps, versions = [], []
    for number, (action, table) in enumerate(parts, start=2):
        returned = _versions(action, table) if _is_journaled((action, table)) else {}
        returning = ", ".join(f"{value} AS {name}" for name, value in returned.items())
        steps.append(f"step{number} AS ({action(table, f'${number}')} {returning and f'RETURNING {returning}'})")
        versions += [f"ARRAY(SELECT {name} FROM step{number})" for name in returned]
    steps.append(f"""bodies AS (
        INSERT INTO artifact_payloads AS stored SELECT * FROM unnest($1::{PayloadRow.__tablename__}[])
        ON CONFLICT (workspace, digest) DO UPDATE SET
            ref_count = stored.ref_count + excluded.ref_count,
            pins = GREATEST(stored.pins + excluded.pins, 0),
            pinned_at = CASE WHEN stored.pins + excluded.pins > 0 THEN stored.pinned_at END
        RETURNING workspace, digest, ref_count, pins, size)""")
    unused_or_absent = f"(ref_count <= 0 AND pins <= 0) OR size = {_NOT_SENT}"
    odd = f"ARRAY(SELECT (workspace, digest, ref_count) FROM bodies WHERE {unused_or_absent})"
    return f"WITH {', '.join(steps)} SELECT {', '.join([odd, *versions])}"


def _versions(action: object, table: type[SQLModel]) -> dict[str, str]:
    if action is not _replace:
        return {"old_row" if action is _delete else "new_row": "stored"}
    # A statement sees its tables as they were before it.
    old = f"(SELECT earlier FROM {table.__tablename__} AS earlier WHERE {_same_key(table, 'earlier')})"
    return {"old_row": old, "new_row": "stored"}


def _same_key(table: type[SQLModel], other: str) -> str:
    key = SQLModel.metadata.tables[str(table.__tablename__)].primary_key.columns.keys()
    return " AND ".join(f'stored."{column}" = {other}."{column}"' for column in key)


_COMPUTED: dict[type[SQLModel], dict[str, str]] = {
    CallRow: {"skill": SKILL_OF_CALL, "first_change": THIS_CHANGE, "change": THIS_CHANGE},
    RemovedCallRow: {"change": THIS_CHANGE},
    KnownSecretRow: {"change": THIS_CHANGE},
    ReviewQueueRow: {"change": THIS_CHANGE},
}
# Rows that are new by construction, or are only ever put, skip the cost of a conflict check.
_ALWAYS_NEW = (CallRow, SessionPlaceRow, CallKeyRow, StaleRangeRow, FindingRow, EffectKeyRow, TargetChangeRow)


def _values(table: type[SQLModel]) -> dict[str, str]:
    columns = SQLModel.metadata.tables[str(table.__tablename__)].columns.keys()
    computed = _COMPUTED.get(table, {}) | {"salt": NEW_SALT}
    return {f'"{column}"': computed.get(column, f'call."{column}"') for column in columns}


def _insert(table: type[SQLModel], parameter: str) -> str:
    name, values = table.__tablename__, _values(table)
    rows = f"SELECT {', '.join(values.values())} FROM unnest({parameter}::{name}[]) AS call"
    on_conflict = "" if table in _ALWAYS_NEW else "ON CONFLICT DO NOTHING"
    return f"INSERT INTO {name} AS stored ({', '.join(values)}) {rows} {on_conflict}"


def _replace(table: type[SQLModel], parameter: str) -> str:
    kept = ('"workspace"', '"id"', '"first_change"')
    updates = ", ".join(f"{column} = excluded.{column}" for column in _values(table) if column not in kept)
    return f"{_insert(table, parameter)} ON CONFLICT (workspace, id) DO UPDATE SET {updates}"


def _delete(table: type[SQLModel], parameter: str) -> str:
    name = table.__tablename__
    return f"DELETE FROM {name} AS stored USING unnest({parameter}::{name}[]) AS gone WHERE {_same_key(table, 'gone')}"
