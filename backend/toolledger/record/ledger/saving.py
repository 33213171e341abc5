"""Turns the difference between a working set's stored and current calls into changes: rows, keys and references."""

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from uuid import UUID

from toolledger.record.ledger.changes import Changes
from toolledger.record.ledger.derivation import derive, follow
from toolledger.record.ledger.joined_call import JoinedCall
from toolledger.record.ledger.keys import keys_of
from toolledger.record.ledger.nesting import may_enclose
from toolledger.record.ledger.projection import conversation_of, digests_kept, project
from toolledger.record.ledger.stored_sightings import encode_sightings
from toolledger.record.ledger.working_set import WorkingSet
from toolledger.store import journal
from toolledger.store.bodies import Body
from toolledger.store.call_effects import Derived
from toolledger.store.database import Connection
from toolledger.store.tables.calls import CallKeyRow, CallRow, RemovedCallRow

RowIds = dict[UUID, UUID]
"""For each sighting that was recorded, the call that holds it."""


async def save(
    connection: Connection, changes: Changes, working_set: WorkingSet, bodies: Mapping[bytes, Body]
) -> RowIds:
    """`bodies` holds those that the calls did not refer to before. A call taken out of the working set is removed."""
    workspace, user = working_set.workspace, working_set.user
    rows = {call.id: project(user, call) for call in working_set.changed()}
    doubted = [working_set.calls[id] for id in working_set.doubted - rows.keys() if id in working_set.calls]
    rows |= {call.id: project(user, call) for call in doubted}
    derived = await derive(connection, working_set, rows, ChainMap(changes.bodies, bodies))  # type: ignore[arg-type]
    for call in doubted:
        if derived[call.id] != call.derived:
            working_set.put(JoinedCall(call.id, call.sightings, call.parent))

    before, after = working_set.outdated(), working_set.changed()
    row_ids = row_ids_of(after)
    old_keys: set[tuple[bytes, UUID]] = set()
    new_keys: set[tuple[bytes, UUID]] = set()
    references: defaultdict[bytes, int] = defaultdict(int)

    for call in after:
        row = rows[call.id]
        row.update(zip(Derived._fields, derived[call.id], strict=True), workspace=workspace)
        row["sightings"] = encode_sightings(call.sightings, row)
        was = working_set.stored.get(call.id)
        follow(changes, workspace, call.id, was.derived if was else None, derived[call.id])
        if call.id in working_set.stored:
            changes.replace(row)
        else:
            changes.insert(CallRow, row)
        changes.touch(workspace, user, row["conversation_id"], call.id)
        new_keys.update(zip(keys_of(call), repeat(call.id)))
        for digest in digests_kept(call):
            references[digest] += 1
    for call in before:
        changes.touch(workspace, user, conversation_of(user, call), call.id)
        if call.id not in working_set.calls:
            follow(changes, workspace, call.id, call.derived, None)
            changes.delete(CallRow, {"workspace": workspace, "id": call.id})
            changes.insert(RemovedCallRow, {"workspace": workspace, "id": call.id, "merged_into": row_ids.get(call.id)})
        old_keys.update(zip(keys_of(call), repeat(call.id)))
        for digest in digests_kept(call):
            references[digest] -= 1

    _review_scripts(changes, workspace, (*before, *after))

    for keys, action in ((old_keys - new_keys, changes.delete), (new_keys - old_keys, changes.insert)):
        for key, target in keys:
            action(CallKeyRow, {"workspace": workspace, "key": key, "user_name": user, "target": target})
    for digest, delta in references.items():
        if delta:
            changes.refer(workspace, bodies.get(digest, digest) if delta > 0 else digest, delta)

    moves = [
        (workspace, id, row_ids[id]) for id, row_id in row_ids_of(before).items() if row_ids.get(id, row_id) != row_id
    ]
    for move in moves:
        await _follow_sighting(connection, *move)
    return row_ids


def release(changes: Changes, workspace: str, user: str, calls: Sequence[JoinedCall]) -> None:
    """Let go of all that belonged to these calls, whose rows have been deleted."""
    for call in calls:
        changes.touch(workspace, user, conversation_of(user, call), call.id)
        changes.insert(RemovedCallRow, {"workspace": workspace, "id": call.id})
        follow(changes, workspace, call.id, call.derived, None)
        for key in keys_of(call):
            changes.delete(CallKeyRow, {"workspace": workspace, "key": key, "user_name": user, "target": call.id})
        for digest in digests_kept(call):
            changes.refer(workspace, digest, -1)
    _review_scripts(changes, workspace, calls)


def _review_scripts(changes: Changes, workspace: str, calls: Iterable[JoinedCall]) -> None:
    for call in calls:
        if call.parent and call.runs:
            changes.review_script(workspace, call.parent.id)
        if may_enclose(call):
            changes.review_script(workspace, call.id)


def row_ids_of(calls: Iterable[JoinedCall]) -> RowIds:
    return {sighting.id: call.id for call in calls for sighting in call.sightings}


async def _follow_sighting(connection: Connection, *move: str | UUID) -> None:
    """What points at a sighting follows it to its new call. `move` is the workspace, the sighting and that call."""
    for table, owner in (("findings", "owner_id"), ("plugin_usage_events", "id")):
        await journal.update(connection, table, "call_id = $3", f"(workspace, {owner}) = ($1, $2)", *move)
    await connection.execute(_FOLLOW_REMOVED, *move)


# A sighting that names its own row again is no longer "removed".
_FOLLOW_REMOVED = """
WITH revived AS (DELETE FROM removed_calls WHERE (workspace, id) = ($1, $2) AND $2::uuid = $3::uuid)
UPDATE removed_calls SET merged_into = $3 WHERE (workspace, id) = ($1, $2) AND $2::uuid <> $3::uuid
"""
