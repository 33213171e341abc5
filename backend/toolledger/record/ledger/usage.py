"""Keeps the clients' records of what their model requests used: each request once, whichever copy comes first."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from asyncpg import Record

from toolledger.common.ids import EPOCH, conversation_id, first_id_at, new_id, time_of
from toolledger.record.ledger.revision import EVENTS, Revision
from toolledger.store.tables.usage import QUARTER_MINUTES, TOKEN_COUNTS, USAGE_GROUPS, UsageGroupRow

RECORDS_A_GROUP = 40
"""Its row then stays under the size at which PostgreSQL moves values out of it."""
GROUP_SPAN = timedelta(minutes=QUARTER_MINUTES)

_MILLISECOND = timedelta(milliseconds=1)
_SPAN_MS = GROUP_SPAN // _MILLISECOND
_ARRAYS = ("keys", "offsets_ms", *TOKEN_COUNTS, "cost_microdollars")

_HOLDING_OR_NEAR = f"""SELECT * FROM {USAGE_GROUPS} WHERE ctid = ANY(ARRAY(
    SELECT found.ctid FROM unnest($3::bigint[]) AS key,
        LATERAL (SELECT ctid FROM {USAGE_GROUPS} WHERE keys @> ARRAY[key] OFFSET 0) AS found
    UNION SELECT found.ctid FROM unnest($4::uuid[], $5::uuid[], $6::uuid[]) AS near (conversation, low, high),
        LATERAL (SELECT ctid FROM {USAGE_GROUPS} WHERE (workspace, conversation_id) = ($1, conversation)
                 AND id >= low AND id < high OFFSET 0) AS found))
    AND workspace || '' = $1 AND user_name = $2"""
_LAST_HEARD = f"""SELECT conversation, GREATEST(
    (SELECT milliseconds_of(id) FROM {EVENTS} WHERE (workspace, conversation_id) = ($1, conversation)
     ORDER BY id DESC LIMIT 1),
    (SELECT max(milliseconds_of(id) + offsets_ms[cardinality(keys)]) FROM {USAGE_GROUPS}
     WHERE (workspace, conversation_id) = ($1, conversation)))
    FROM unnest($2::uuid[]) AS conversation"""


class Source(NamedTuple):
    """What a group's records have in common. Its texts are scanned."""

    client: str
    session_id: str
    model: str | None
    has_response_ids: bool


class UsageRecord(NamedTuple):
    key: int
    at_ms: int
    source: Source
    tokens: tuple[int | None, ...]
    """In the order of `TOKEN_COUNTS`."""
    cost_microdollars: int | None
    session_until_ms: int = 0
    """When its session ends in the file that it is from. This is not stored."""


def usage_key(workspace: str, user: str, request_id: str) -> int:
    """As the SQL function of this name."""
    digest = hashlib.sha256(f"{workspace}\n{user}\n{request_id}".encode("utf-8", "surrogatepass")).digest()
    return int.from_bytes(digest[:8], signed=True)


def milliseconds_of(at: datetime) -> int:
    return (at - EPOCH) // _MILLISECOND


async def keep_usage(revision: Revision, records: Sequence[UsageRecord]) -> int:
    """Returns how many of these requests are new."""
    groups = {row["id"]: list(_records_in(row)) for row in await _groups_for(revision, records)}
    stored = {record.key: record for group in groups.values() for record in group}
    ends = await _ends_of_rivals(revision, records, stored)
    best = dict(stored)
    for record in records:
        known = best.get(record.key)
        best[record.key] = _merged(known, record, ends) if known else record
    changed = [record for key, record in best.items() if key not in stored or record[:-1] != stored[key][:-1]]
    for record in changed:
        for version in filter(None, (stored.get(record.key), record)):
            _touch(revision, version.source.session_id, version.at_ms)
    await _save(revision, groups, _regrouped(groups, changed))
    return len(best) - len(stored)


async def delete_usage(revision: Revision, ids: Sequence[UUID]) -> None:
    for row in await revision.rows(USAGE_GROUPS, ids):
        revision.changes.delete(UsageGroupRow, {"workspace": revision.workspace, "id": row["id"]})
        touch_group(revision, row, row["session_id"])


def touch_group(revision: Revision, row: Record, session_id: str) -> None:
    """Tell the rollup that this group's requests have come into the session, or left it."""
    for record in _records_in(row):
        _touch(revision, session_id, record.at_ms)


async def _groups_for(revision: Revision, records: Sequence[UsageRecord]) -> list[Record]:
    """Those that hold one of these requests, or could take one."""
    quarters = {(record.source.session_id, moment_of(record.at_ms - record.at_ms % _SPAN_MS)) for record in records}
    await revision.connection.execute("SET LOCAL enable_seqscan = off")  # a young table has no statistics
    return await revision.connection.fetch(
        _HOLDING_OR_NEAR,
        *(revision.workspace, revision.user, [record.key for record in records]),
        [conversation_id(revision.user, session) for session, _ in quarters],
        [first_id_at(start) for _, start in quarters],
        [first_id_at(start + GROUP_SPAN) for _, start in quarters],
    )


def _records_in(row: Record) -> Iterator[UsageRecord]:
    source, start = Source(*(row[name] for name in Source._fields)), milliseconds_of(time_of(row["id"]))
    for key, offset, *tokens, cost in zip(*(row[name] for name in _ARRAYS), strict=True):
        yield UsageRecord(key, start + offset, source, tuple(tokens), cost)


async def _ends_of_rivals(
    revision: Revision, records: Sequence[UsageRecord], stored: dict[int, UsageRecord]
) -> dict[str, int]:
    """When each session ends that holds one of these requests, and is another than its record names."""
    pairs = ((stored[one.key].source.session_id, one.source.session_id) for one in records if one.key in stored)
    sessions = {conversation_id(revision.user, holder): holder for holder, named in pairs if holder != named}
    rows = await revision.connection.fetch(_LAST_HEARD, revision.workspace, list(sessions)) if sessions else []
    return {sessions[conversation]: end for conversation, end in rows}


def _merged(known: UsageRecord, new: UsageRecord, ends: dict[str, int]) -> UsageRecord:
    """The fuller counts, at the place of the original: a fork's copy is later, or in a session that ends later."""

    def fullness(record: UsageRecord) -> tuple[int, bool]:
        return sum(filter(None, record.tokens)), record.cost_microdollars is not None

    def lateness(record: UsageRecord) -> tuple[int, int, str]:
        return record.at_ms, record.session_until_ms, record.source.session_id

    known = known._replace(session_until_ms=ends.get(known.source.session_id, known.session_until_ms))
    fuller, original = max(known, new, key=fullness), min(known, new, key=lateness)
    source = fuller.source._replace(session_id=original.source.session_id)
    return original._replace(source=source, tokens=fuller.tokens, cost_microdollars=fuller.cost_microdollars)


def _regrouped(groups: dict[UUID, list[UsageRecord]], changed: list[UsageRecord]) -> dict[UUID, list[UsageRecord]]:
    """Each group is in order of time, and starts at the time in its id."""
    loose, result = {record.key: record for record in changed}, dict[UUID, list[UsageRecord]]()
    by_place = defaultdict[tuple[Source, int], list[UUID]](list)
    for id, group in groups.items():
        first = loose.get(group[0].key, group[0])
        if (first.source, first.at_ms) == (group[0].source, group[0].at_ms):
            result[id] = [loose.pop(first.key, first), *(record for record in group[1:] if record.key not in loose)]
            by_place[first.source, first.at_ms // _SPAN_MS].append(id)
        else:
            loose = {record.key: record for record in group} | loose
    for record in sorted(loose.values(), key=_time):
        ids = by_place[record.source, record.at_ms // _SPAN_MS]
        with_room = (
            id for id in reversed(ids) if len(result[id]) < RECORDS_A_GROUP and result[id][0].at_ms <= record.at_ms
        )
        if (home := next(with_room, None)) is None:
            ids.append(home := new_id(moment_of(record.at_ms)))
        result.setdefault(home, []).append(record)
    return {id: sorted(group, key=_time) for id, group in result.items()}


async def _save(revision: Revision, old: dict[UUID, list[UsageRecord]], new: dict[UUID, list[UsageRecord]]) -> None:
    workspace, user = revision.workspace, revision.user
    for id in old.keys() - new.keys():
        revision.changes.delete(UsageGroupRow, {"workspace": workspace, "id": id})
    for id, group in new.items():
        source, arrays = group[0].source, _arrays_of(group)
        if id not in old:
            owner = {
                "workspace": workspace,
                "user_name": user,
                "conversation_id": conversation_id(user, source.session_id),
            }
            revision.changes.insert(UsageGroupRow, {"id": id} | owner | source._asdict() | arrays)
        elif arrays != _arrays_of(old[id]):
            columns = ", ".join(f"{name} = ${number}" for number, name in enumerate(arrays, 3))
            await revision.update(USAGE_GROUPS, [id], columns, *arrays.values())


def _arrays_of(group: list[UsageRecord]) -> dict[str, Any]:
    items = ((one.key, one.at_ms - group[0].at_ms, *one.tokens, one.cost_microdollars) for one in group)
    return dict(zip(_ARRAYS, map(list, zip(*items, strict=True)), strict=True))


def _touch(revision: Revision, session_id: str, at_ms: int) -> None:
    conversation = conversation_id(revision.user, session_id)
    revision.changes.touch(revision.workspace, revision.user, conversation, _id_at(at_ms))


def _time(record: UsageRecord) -> int:
    return record.at_ms


def moment_of(at_ms: int) -> datetime:
    return EPOCH + at_ms * _MILLISECOND


def _id_at(at_ms: int) -> UUID:
    return first_id_at(moment_of(at_ms))
