"""Turns the difference between a working set's stored and current calls into changes: rows, keys and references."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import repeat
from uuid import UUID

from toolledger.record.ledger.changes import Changes
from toolledger.record.ledger.joined_call import JoinedCall
from toolledger.record.ledger.keys import keys_of
from toolledger.record.ledger.nesting import may_enclose
from toolledger.record.ledger.projection import conversation_of, digests_kept, project
from toolledger.record.ledger.working_set import WorkingSet
from toolledger.store.bodies import Body
from toolledger.store.database import Connection
from toolledger.store.tables.calls import CallKeyRow, CallRow, RemovedCallRow

RowIds = dict[UUID, UUID]
"""For each sighting that was recorded, the call that holds it."""


async def save(
    connection: Connection, changes: Changes, working_set: WorkingSet, bodies: Mapping[bytes, Body]
) -> RowIds:
    """`bodies` holds those that the calls did not refer to before. A call taken out of the working set is erased."""
    workspace, user = working_set.workspace, working_set.user
    before, after = working_set.outdated(), working_set.changed()
    row_ids = row_ids_of(after)
    old_keys: set[tuple[bytes, UUID]] = set()
    new_keys: set[tuple[bytes, UUID]] = set()
    references: defaultdict[bytes, int] = defaultdict(int)

    for call in after:
        row = project(user, call)
        row["workspace"] = workspace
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
            changes.delete(CallRow, {"workspace": workspace, "id": call.id})
            changes.insert(RemovedCallRow, {"workspace": workspace, "id": call.id, "merged_into": row_ids.get(call.id)})
        old_keys.update(zip(keys_of(call), repeat(call.id)))
        for digest in digests_kept(call):
            references[digest] -= 1

    for call in (*before, *after):
        if call.parent and call.runs:
            changes.review_script(workspace, call.parent.id)
        if may_enclose(call):
            changes.review_script(workspace, call.id)

    for keys, action in ((old_keys - new_keys, changes.delete), (new_keys - old_keys, changes.insert)):
        for key, target in keys:
            action(CallKeyRow, {"workspace": workspace, "key": key, "user_name": user, "target": target})
    for digest, delta in references.items():
        if delta:
            changes.refer(workspace, bodies.get(digest, digest) if delta > 0 else digest, delta)

    moves = [
        (workspace, id, row_ids[id]) for id, row_id in row_ids_of(before).items() if row_ids.get(id, row_id) != row_id
    ]
    if moves:
        await connection.executemany(_FOLLOW_SIGHTING, moves)
    return row_ids


def row_ids_of(calls: Iterable[JoinedCall]) -> RowIds:
    return {sighting.id: call.id for call in calls for sighting in call.sightings}


# What points at a sighting follows it to its new call. A sighting that names its own row again is no longer "removed".
_FOLLOW_SIGHTING = """
WITH found AS (UPDATE findings SET call_id = $3 WHERE (workspace, owner_id) = ($1, $2)),
     reported AS (UPDATE plugin_usage_events SET call_id = $3 WHERE (workspace, id) = ($1, $2)),
     revived AS (DELETE FROM removed_calls WHERE (workspace, id) = ($1, $2) AND $2::uuid = $3::uuid)
UPDATE removed_calls SET merged_into = $3 WHERE (workspace, id) = ($1, $2) AND $2::uuid <> $3::uuid
"""
