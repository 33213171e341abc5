"""Mending what an earlier import recorded, so that the ledger does not depend on which file was imported first.

An entry is known by its delivery. What is stored under it is changed in place, which keeps ids and links, unless the
new entry has another time or result. Then it is withdrawn, and the entry is recorded like a new one.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from msgspec.structs import astuple, replace

from toolledger.common.ids import conversation_id, time_of
from toolledger.common.places import NOWHERE
from toolledger.common.principal import Principal
from toolledger.common.sightings import EventKind, HookEvent, Kind, Outcome, Sighting
from toolledger.record.ledger.changes import Changes
from toolledger.record.ledger.event_removal import delete_events
from toolledger.record.ledger.joined_call import JoinedCall
from toolledger.record.ledger.keys import id_key
from toolledger.record.ledger.labels import labelled
from toolledger.record.ledger.lookup import CALL_COLUMNS, call_of, lock_users
from toolledger.record.ledger.revision import CALLS, EVENTS, Revision
from toolledger.record.ledger.saving import save
from toolledger.record.ledger.screening import Screen
from toolledger.record.ledger.stored_sightings import StoredSighting, sightings_of
from toolledger.record.ledger.working_set import WorkingSet
from toolledger.store import journal
from toolledger.store.database import Connection, Database

_NAMESAKES = 8
_ENDING = ("kind", "refusal", "outcome", "duration_ms")
_PLACE = ("session_id", "agent_id")

_STORED_CALLS = f"""SELECT call.* FROM unnest($3::bytea[]) AS probe(key),
LATERAL (SELECT target FROM call_keys WHERE (workspace, key, user_name) = ($1, probe.key, $2)
         ORDER BY target DESC LIMIT {_NAMESAKES}) AS found,
LATERAL (SELECT {CALL_COLUMNS} FROM {CALLS} WHERE (workspace, id) = ($1, target) OFFSET 0) AS call"""
_STORED_EVENTS = f"""SELECT event.* FROM unnest($3::bytea[]) AS probe(key),
LATERAL (SELECT id, delivery_key, session_id, agent_id, kind FROM {EVENTS}
         WHERE (workspace, delivery_key, user_name) = ($1, probe.key, $2) LIMIT {_NAMESAKES}) AS event"""
_LAST_ROWS = " UNION ALL ".join(
    f"(SELECT id FROM {table} WHERE (workspace, conversation_id) = ($1, conversation) ORDER BY id DESC LIMIT 1)"
    for table in (EVENTS, CALLS)
)
_ENDS = f"""SELECT session, last.id FROM unnest($2::text[], $3::uuid[]) AS probe(session, conversation),
LATERAL ({_LAST_ROWS} ORDER BY id DESC LIMIT 1) AS last"""


class ImportedEntry(NamedTuple):
    event: HookEvent
    session_until: datetime
    is_repeat: bool = False
    """Its session's hooks have reported it."""


class _Stored(NamedTuple):
    """A sighting, or an event that has none."""

    id: UUID
    session_id: str | None
    agent_id: str | None
    entry: ImportedEntry
    sighting: StoredSighting | None = None
    call_id: UUID | None = None
    kind: str | None = None


_Fix = dict[str, Any] | None
"""New values, or None to withdraw it."""


async def correct(database: Database, screen: Screen, principal: Principal, imported: Sequence[ImportedEntry]) -> int:
    """Returns how many of these were stored in another way."""
    async with database.transaction() as connection:
        stored = await _stored(
            connection, principal, {screen.stored_key(one.event.delivery or b""): one for one in imported}
        )
        others = list({one.session_id for one in stored if one.session_id != one.entry.event.session_id} - {None})
        conversations = [conversation_id(principal.user, session or "") for session in others]
        rows = await connection.fetch(_ENDS, principal.workspace, others, conversations) if others else []
        ends = {row["session"]: time_of(row["id"]) for row in rows}
        if fixes := list(_fixes(screen, stored, ends)):
            await connection.execute(lock_users([(principal.workspace, principal.user)]))
            revision = Revision(connection, Changes(), principal.workspace, principal.user)
            by_id = {one.id: fix for one, fix in fixes}
            with journal.because(journal.Reason.CORRECTED):
                await _mend_events(revision, by_id)
                await _mend_calls(revision, {one.call_id for one, _ in fixes if one.call_id}, by_id)
                await revision.changes.write(connection)
    return len({id(one.entry) for one, _ in fixes})


async def _stored(
    connection: Connection, principal: Principal, imported: Mapping[bytes, ImportedEntry]
) -> list[_Stored]:
    owner = principal.workspace, principal.user
    call_keys = list({id_key(one.event.call_id) for one in imported.values() if one.event.call_id})
    event_keys = [key for key, one in imported.items() if not one.event.sighting]
    calls = await connection.fetch(_STORED_CALLS, *owner, call_keys) if call_keys else []
    events = await connection.fetch(_STORED_EVENTS, *owner, event_keys) if event_keys else []
    return [
        *(
            _Stored(row["id"], row["session_id"], row["agent_id"], imported[row["delivery_key"]], kind=row["kind"])
            for row in events
        ),
        *(
            _Stored(
                sighting.id, sighting.session_id, sighting.agent_id, imported[sighting.delivery], sighting, row["id"]
            )
            for row in calls
            for sighting in sightings_of(row)
            if sighting.delivery in imported
        ),
    ]


def _fixes(screen: Screen, stored: Sequence[_Stored], ends: Mapping[str, datetime]) -> Iterator[tuple[_Stored, _Fix]]:
    for one in stored:
        event = one.entry.event
        spawned = event.sighting.spawned_agent_id if event.sighting else None
        label = screen.labels(event.session_id, event.agent_id, spawned, *astuple(event.place or NOWHERE))
        place = label[event.session_id], label[event.agent_id]
        is_elsewhere = place != (one.session_id, one.agent_id)
        if is_elsewhere and not _is_original(one, *place, ends):
            continue
        if (is_elsewhere and one.entry.is_repeat) or _is_outdated(one, is_elsewhere):
            yield one, None
            continue
        fix: dict[str, Any] = dict(zip(_PLACE, place, strict=True)) if is_elsewhere else {}
        if one.sighting and event.sighting:
            fix |= _news(one.sighting, event.sighting, label[spawned])
            if event.place and not one.sighting.place:  # an earlier release did not read it
                fix["place"] = labelled(event.place, label)
        if fix:
            yield one, fix


def _is_original(stored: _Stored, session_id: str | None, agent_id: str | None, ends: Mapping[str, datetime]) -> bool:
    """Whether the new entry is the original, and the stored one a copy. Codex gives a copy the time of copying."""
    at, stored_at = stored.entry.event.at, time_of(stored.id)
    if at != stored_at and _is_same_stage(stored):
        return at < stored_at
    if session_id == stored.session_id:
        return stored.agent_id is not None
    if agent_id == stored.session_id:  # a sub-agent that was taken for a session
        return True
    stored_session = stored.session_id or ""
    return (stored.entry.session_until, session_id or "") < (ends.get(stored_session, stored_at), stored_session)


def _is_same_stage(stored: _Stored) -> bool:
    """A call's start and its ending have different times."""
    call = stored.entry.event.sighting
    return not (stored.sighting and call) or (stored.sighting.kind is Kind.START) == (call.kind is Kind.START)


def _is_outdated(stored: _Stored, is_elsewhere: bool) -> bool:
    sighting, event = stored.sighting, stored.entry.event
    if sighting and (call := event.sighting) and call.result is not None:
        if call.kind is Kind.START:  # cut off: it was taken for a run, or had no result yet
            return sighting.result is None or (sighting.kind is not Kind.START and sighting.at == call.at)
        if (
            sighting.kind is Kind.RUN and sighting.at < call.at and sighting.outcome is Outcome.UNKNOWN
        ):  # it was still running
            return call.outcome is not Outcome.UNKNOWN
    if stored.kind == EventKind.PROMPT and event.kind is EventKind.NOTICE:
        return True
    return is_elsewhere and _is_same_stage(stored) and event.at < time_of(stored.id)


def _news(sighting: StoredSighting, call: Sighting, spawned_agent_id: str | None) -> dict[str, Any]:
    news = {"spawned_agent_id": sighting.spawned_agent_id or spawned_agent_id}
    if Kind.START not in (sighting.kind, call.kind):
        news |= {name: getattr(call, name) for name in ("started_at", *(_ENDING if sighting.at == call.at else ()))}
    return {name: value for name, value in news.items() if value != getattr(sighting, name)}


async def _mend_events(revision: Revision, fixes: Mapping[UUID, _Fix]) -> None:
    """Where a sighting has an event, they share their id."""
    await delete_events(revision, [id for id, fix in fixes.items() if fix is None])
    moved = {id: fix for id, fix in fixes.items() if fix and "session_id" in fix}
    for row in await revision.rows(EVENTS, list(moved), "id, conversation_id"):
        for conversation in (row["conversation_id"], conversation_id(revision.user, moved[row["id"]]["session_id"])):
            revision.changes.touch(revision.workspace, revision.user, conversation, row["id"])
        fix = moved[row["id"]]
        place = *map(fix.get, _PLACE), conversation_id(revision.user, fix["session_id"])
        await revision.update(EVENTS, [row["id"]], "session_id = $3, agent_id = $4, conversation_id = $5", *place)


async def _mend_calls(revision: Revision, call_ids: set[UUID], fixes: Mapping[UUID, _Fix]) -> None:
    working_set = WorkingSet(revision.workspace, revision.user)
    for call in map(call_of, await revision.rows(CALLS, list(call_ids), CALL_COLUMNS)):
        working_set.load(call)
        kept = [
            replace(sighting, **fix) for sighting in call.sightings if (fix := fixes.get(sighting.id, {})) is not None
        ]
        if kept:
            working_set.put(JoinedCall(call.id, kept, call.parent))
        else:
            del working_set.calls[call.id]
    await revision.delete_findings([id for id, fix in fixes.items() if fix is None])
    await save(revision.connection, revision.changes, working_set, {})
