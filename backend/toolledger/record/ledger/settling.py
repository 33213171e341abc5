"""Notes the places that reports name. Where that changes a session's first place, its stored calls follow."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from uuid import UUID

from toolledger.common.places import Place
from toolledger.record.ledger.changes import Changes
from toolledger.record.ledger.lookup import CALL_COLUMNS, call_of
from toolledger.record.ledger.session_places import FirstPlace, load_places, recount, store_place, with_reports
from toolledger.record.ledger.working_set import WorkingSet
from toolledger.store.database import Connection

CALLS_AT_ONCE = 500
"""A session's newest calls follow in the same transaction, and any others in the background."""

_CALLS = f"""SELECT call.* FROM unnest($2::uuid[]) AS conversation, LATERAL (
    SELECT {CALL_COLUMNS} FROM tool_calls
    WHERE workspace = $1 AND conversation_id = ANY(ARRAY[conversation]) AND conversation_id IS NOT NULL
    ORDER BY conversation_id DESC, id DESC LIMIT $3) AS call"""

PlaceReports = Sequence[tuple[UUID, datetime, Place]]
"""Each is a conversation, a time, and where the session then was."""


async def note_places(connection: Connection, changes: Changes, work: Mapping[WorkingSet, PlaceReports]) -> None:
    wanted = [(own.workspace, own.places, [report[0] for report in reports]) for own, reports in work.items()]
    await load_places(connection, wanted)
    for working_set, reports in work.items():
        if news := with_reports(working_set.places, reports):
            await move_places(connection, changes, working_set, news)


async def move_places(
    connection: Connection, changes: Changes, working_set: WorkingSet, news: Mapping[UUID, FirstPlace]
) -> None:
    """The working set must hold these conversations' places as they were."""
    owner, places = (working_set.workspace, working_set.user), working_set.places
    moved = {id: 0 for id, first in news.items() if not (was := places[id]) or was.place != first.place}
    for row in await connection.fetch(_CALLS, working_set.workspace, list(moved), CALLS_AT_ONCE) if moved else ():
        moved[row["conversation_id"]] += 1
        working_set.doubt(call_of(row))
    for conversation, first in news.items():
        places[conversation] = first
        is_unsettled = first.is_unsettled or moved.get(conversation) == CALLS_AT_ONCE
        store_place(changes, *owner, conversation, first._replace(is_unsettled=is_unsettled))
        if conversation in moved:
            recount(changes, *owner, conversation)
