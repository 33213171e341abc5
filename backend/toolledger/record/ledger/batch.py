"""One transaction's work: lock the users, load what the sightings may touch, join, and write."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from toolledger.common.ids import first_id_at, time_of
from toolledger.record.ledger.changes import SKILL_OF_CALL, THIS_CHANGE, Changes
from toolledger.record.ledger.early_results import keep_early, load_early, release_early
from toolledger.record.ledger.joined_call import LONG_WAIT
from toolledger.record.ledger.lookup import deliveries_seen, load_inner, load_related, lock_users
from toolledger.record.ledger.report import Entry, ScreenedEvent
from toolledger.record.ledger.requests import write_requests
from toolledger.record.ledger.saving import RowIds, save
from toolledger.record.ledger.settling import note_places
from toolledger.record.ledger.working_set import WorkingSet
from toolledger.store import journal
from toolledger.store.bodies import Body, stage
from toolledger.store.database import Connection
from toolledger.store.tables.events import EventRow
from toolledger.store.tables.known_secrets import KnownSecretRow


async def commit_batch(connection: Connection, entries: Sequence[Entry]) -> RowIds:
    by_user: dict[tuple[str, str], list[Entry]] = {}
    for entry in entries:
        by_user.setdefault((entry.principal.workspace, entry.principal.user), []).append(entry)
    await connection.execute(f"BEGIN; {lock_users(by_user)}")

    work = [(WorkingSet(*user), [s.stored for entry in own for s in entry.sightings]) for user, own in by_user.items()]
    waiting = await load_related(connection, work)
    early = {
        working_set: await load_early(connection, working_set, deliveries)
        for working_set, deliveries in waiting.items()
    }
    entries = [*entries, *early.values()]

    changes, row_ids = Changes(), RowIds()
    bodies = {digest: body for entry in entries for digest, body in entry.bodies.items()}
    sessions: dict[tuple[str, UUID], str] = {}
    places = {own: [one for entry in by_user[own.workspace, own.user] for one in entry.places] for own, _ in work}
    await note_places(connection, changes, places)
    for working_set, sightings in work:
        for sighting in sightings:
            working_set.add(sighting)
        if working_set in early:
            release_early(changes, working_set, early[working_set])
        for entry in by_user[working_set.workspace, working_set.user] if working_set.early else ():
            keep_early(changes, working_set, entry)
        await load_inner(connection, working_set)
        working_set.link_parents()
        row_ids |= await save(connection, changes, working_set, bodies)
        sessions |= _sessions_learned(working_set)

    for entry in entries:
        _add_findings(changes, entry, row_ids)
        for row in entry.secrets:
            changes.insert(KnownSecretRow, row)
        for body in entry.large:
            if body not in entry.staged:
                await stage(connection, entry.principal.workspace, body)
            changes.unpin(entry.principal.workspace, body)
    if events := [event for entry in entries for event in entry.events]:
        events = await _new_events(connection, events, row_ids)
    for event in events:
        _add_event(changes, event, row_ids, bodies)
    requests = [(entry.principal, entry.request) for entry in entries if entry.request]
    if requests or sessions:
        await write_requests(connection, changes, requests, sessions)

    await changes.write(connection)
    if invocations := [event for event in events if event.row["skill"]]:
        await _attribute_skills(connection, invocations)
    await connection.execute("COMMIT")
    return row_ids


def _sessions_learned(working_set: WorkingSet) -> dict[tuple[str, UUID], str]:
    """A request whose wire names no session is in the session that hooks report for its calls."""
    return {
        (working_set.workspace, sighting.request_id): call.session_id
        for call in working_set.changed()
        for sighting in call.sightings
        if call.session_id and sighting.request_id and not sighting.session_id
    }


def _add_findings(changes: Changes, entry: Entry, row_ids: RowIds) -> None:
    workspace, user = entry.principal.workspace, entry.principal.user
    for screened in entry.sightings:
        sighting = screened.stored
        if (screened.input_findings or screened.result_findings) and sighting.id in row_ids:
            place = {"vantage": sighting.vantage, "call_id": row_ids[sighting.id], "request_id": sighting.request_id}
            changes.add_findings(workspace, user, sighting.id, screened.input_findings, subject="input", **place)
            changes.add_findings(workspace, user, sighting.id, screened.result_findings, subject="result", **place)


async def _new_events(connection: Connection, events: list[ScreenedEvent], row_ids: RowIds) -> list[ScreenedEvent]:
    keys = [(event.row["workspace"], event.row["user_name"], event.row["delivery_key"]) for event in events]
    seen = await deliveries_seen(connection, [key for key in keys if key[2]])
    new = []
    for event, key in zip(events, keys, strict=True):
        if event.row["id"] in row_ids if event.has_sighting else key not in seen:
            new.append(event)
        if key[2]:
            seen.add(key)
    return new


def _add_event(changes: Changes, event: ScreenedEvent, row_ids: RowIds, bodies: Mapping[bytes, Body]) -> None:
    row = event.row
    workspace, user, id = row["workspace"], row["user_name"], row["id"]
    row["call_id"] = row_ids.get(id)
    changes.insert(EventRow, row)
    changes.touch(workspace, user, row["conversation_id"], id)
    if event.findings:
        changes.add_findings(workspace, user, id, event.findings, subject=row["kind"], vantage=row["vantage"])
    if digest := row.get("text_digest"):
        changes.refer(workspace, bodies[digest], 1)


async def _attribute_skills(connection: Connection, invocations: list[ScreenedEvent]) -> None:
    """Credit a skill with the results that came after it but were recorded before it, or in its batch."""
    changes = Changes()
    for event in invocations:
        workspace, conversation_id = event.row["workspace"], event.row["conversation_id"]
        for call in await journal.update(
            connection,
            "tool_calls",
            f"skill = {SKILL_OF_CALL}, change = {THIS_CHANGE}",
            f"""(workspace, conversation_id) = ($1, $2) AND id >= $3
                AND COALESCE(artifact_sighting_id, id) >= $4 AND skill IS DISTINCT FROM {SKILL_OF_CALL}""",
            workspace,
            conversation_id,
            first_id_at(time_of(event.row["id"]) - LONG_WAIT),
            event.row["id"],
            alias="call",
        ):
            changes.touch(workspace, event.row["user_name"], conversation_id, call["id"])
    await changes.write(connection)
