"""Loads the stored calls that a batch's sightings may join. Every look-up is one bounded index scan."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cache
from operator import itemgetter
from typing import Any
from uuid import UUID

from asyncpg import Record

from toolledger.common.hashing import hash_of
from toolledger.common.ids import conversation_id, first_id_at
from toolledger.common.sightings import Kind, Vantage
from toolledger.record.ledger.joined_call import (
    CALL_ID,
    HISTORY,
    LONG_WAIT,
    SHORT_WAIT,
    SPAN,
    TELEMETRY,
    JoinedCall,
    Parent,
    earliest_end_of,
    ids_of,
    is_client_error,
    matches_of,
    slot_of,
)
from toolledger.record.ledger.keys import id_key, inner_key, span_keys
from toolledger.record.ledger.nesting import may_enclose, script_began
from toolledger.record.ledger.stored_sightings import SIGHTING_COLUMNS, StoredSighting, sightings_of
from toolledger.record.ledger.working_set import WorkingSet
from toolledger.store.call_effects import Derived
from toolledger.store.database import Connection

MAX_ADOPTED = 10_000
_CANDIDATES = 32
_MICROSECOND = timedelta(microseconds=1)

_PARENT_COLUMNS = ("parent_id", "parent_inferred", "parent_attested", "conversation_id")
CALL_COLUMNS = ", ".join(sorted({*SIGHTING_COLUMNS, *_PARENT_COLUMNS, *Derived._fields}))

_derived_columns = itemgetter(*Derived._fields)

_RELATED = f"""
SELECT found.working_set, found.early, call.* FROM (
    SELECT working_set, workspace, target AS id, NULL::bytea AS early
    FROM unnest($1::int[], $2::text[], $3::text[], $4::bytea[], $5::uuid[])
         AS probe(working_set, workspace, user_name, key, near),
    LATERAL (
        (SELECT target FROM call_keys
         WHERE (workspace, key, user_name) = (probe.workspace, probe.key, probe.user_name) AND target <= near
         ORDER BY target DESC LIMIT {_CANDIDATES})
        UNION ALL
        (SELECT target FROM call_keys
         WHERE (workspace, key, user_name) = (probe.workspace, probe.key, probe.user_name) AND target > near
         ORDER BY target LIMIT {_CANDIDATES})
    ) AS by_key
  UNION ALL
    SELECT working_set, workspace, id, NULL
    FROM unnest($6::int[], $7::text[], $8::bytea[], $9::text[], $10::uuid[], $11::bool[], $12::uuid[], $13::uuid[],
                $14::timestamptz[], $15::int[])
         AS probe(working_set, workspace, match, slot_sets, conversation, takes_denied, low, high, open_at, wanted),
    LATERAL (
        SELECT id FROM tool_calls
        WHERE (workspace, match) = (probe.workspace, probe.match) AND slots = ANY(slot_sets::int2[])
          AND id BETWEEN low AND high AND open_until >= open_at
          AND (conversation IS NULL OR session_id IS NULL OR conversation_id = conversation OR parent_inferred)
          AND (takes_denied OR verdict IS DISTINCT FROM 'deny')
          -- Most matches are new, and this spares them the reading of the list of slot sets.
          AND EXISTS (SELECT FROM tool_calls WHERE (workspace, match) = (probe.workspace, probe.match) OFFSET 0)
        ORDER BY slots, id LIMIT wanted
    ) AS by_match
  UNION ALL
    SELECT working_set, workspace, id, NULL
    FROM unnest($16::int[], $17::text[], $18::text[], $19::timestamptz[])
        AS probe(working_set, workspace, user_name, at),
    LATERAL (
        SELECT id FROM tool_calls
        WHERE (workspace, user_name) = (probe.workspace, probe.user_name) AND script_until >= at
        ORDER BY script_until LIMIT {_CANDIDATES * 4}
    ) AS open_scripts
  UNION ALL
    SELECT working_set, workspace, NULL, delivery
    FROM unnest($20::int[], $21::text[], $22::text[], $23::bytea[], $24::bytea[], $25::uuid[])
         AS probe(working_set, workspace, user_name, id_key, match, low),
    LATERAL (
        (SELECT delivery FROM early_results WHERE (workspace, id_key) = (probe.workspace, probe.id_key) AND id >= low
           AND user_name IS NOT DISTINCT FROM probe.user_name ORDER BY id LIMIT {_CANDIDATES})
        UNION ALL
        (SELECT delivery FROM early_results WHERE (workspace, match) = (probe.workspace, probe.match) AND id >= low
         ORDER BY id LIMIT {_CANDIDATES})
    ) AS early
) AS found LEFT JOIN LATERAL (
    SELECT {CALL_COLUMNS} FROM tool_calls WHERE (workspace, id) = (found.workspace, found.id) OFFSET 0
) AS call ON true
"""

_INNER = f"""
SELECT call.* FROM (
    SELECT id FROM unnest($3::uuid[]) AS parent,
    LATERAL (SELECT id FROM tool_calls WHERE workspace = $1 AND parent_id = parent ORDER BY id OFFSET 0) AS linked
  UNION ALL
    SELECT target FROM unnest($4::bytea[], $5::uuid[], $6::uuid[]) AS probe(key, low, high),
    LATERAL (SELECT target FROM call_keys WHERE (workspace, key, user_name) = ($1, probe.key, $2)
             AND target BETWEEN low AND high OFFSET 0) AS naming
  UNION ALL
    SELECT id FROM unnest($7::uuid[], $8::uuid[]) AS probe(low, high),
    LATERAL (SELECT id FROM tool_calls WHERE (workspace, user_name) = ($1, $2) AND id BETWEEN low AND high
             AND request_id IS NULL AND (parent_id IS NULL OR parent_inferred) ORDER BY id LIMIT {MAX_ADOPTED}
    ) AS adoptable
) AS found,
LATERAL (SELECT {CALL_COLUMNS} FROM tool_calls WHERE (workspace, id) = ($1, found.id) OFFSET 0) AS call
"""

_DELIVERED = """
SELECT probe.* FROM unnest($1::text[], $2::text[], $3::bytea[]) AS probe(workspace, user_name, key),
LATERAL (SELECT FROM plugin_usage_events
         WHERE (workspace, delivery_key, user_name) = (probe.workspace, probe.key, probe.user_name) LIMIT 1) AS seen
"""


def call_of(row: Record) -> JoinedCall:
    """From a row with `CALL_COLUMNS`."""
    parent = row["parent_id"] and Parent(
        row["parent_id"],
        row["parent_inferred"],
        row["parent_attested"],
        row["client"],
        row["session_id"],
        row["conversation_id"],
        row["trace_id"],
    )
    call = JoinedCall(row["id"], sightings_of(row), parent)
    if row["effect_flags"] is not None:
        call.derived = Derived(*_derived_columns(row))
    return call


def lock_users(users: Iterable[tuple[str, str]]) -> str:
    """The statement that makes one transaction the only writer of these (workspace, user) pairs' rows.

    Every writer takes the locks in the same order, and reads in a later statement, which sees earlier holders' commits.
    """
    numbers = sorted({int.from_bytes(hash_of("user", *user)[:8], signed=True) for user in users})
    return "SELECT " + ", ".join(f"pg_advisory_xact_lock('{number}'::bigint)" for number in numbers)


async def load_related(
    connection: Connection, work: Sequence[tuple[WorkingSet, list[StoredSighting]]]
) -> dict[WorkingSet, list[bytes]]:
    """Returns the deliveries of the early results that may belong to each working set."""
    answers: list[tuple[Any, ...]] = []
    by_key: dict[tuple[Any, ...], UUID] = {}
    by_match: dict[tuple[Any, ...], list[datetime]] = {}
    scripts: set[tuple[Any, ...]] = set()
    for number, (working_set, sightings) in enumerate(work):
        for sighting in sightings:
            for key in _keys_to_probe(sighting):
                by_key[number, working_set.workspace, working_set.user, key] = sighting.id
            taken = slot_of(sighting) & ~TELEMETRY | (CALL_ID if sighting.call_id else 0)
            conversation = sighting.session_id and conversation_id(working_set.user, sighting.session_id)
            takes_denied = sighting.kind is not Kind.RUN or is_client_error(sighting)
            for match in matches_of(sighting):
                probe = (number, working_set.workspace, match, _slot_sets_without(taken), conversation, takes_denied)
                times = {sighting.at - LONG_WAIT} if taken & HISTORY else {earliest_end_of(sighting), sighting.at}
                by_match.setdefault(probe, []).extend(times)
            if sighting.vantage is not Vantage.GATEWAY:
                scripts.add((number, working_set.workspace, working_set.user, sighting.at.replace(microsecond=0)))
            if sighting.kind is not Kind.HISTORY:
                answers.append((number, working_set.workspace, working_set.user, *_early_probe(sighting)))
    if not by_match:
        return {}
    rows = await connection.fetch(
        _RELATED,
        *_columns([(*probe, near) for probe, near in by_key.items()], 5),
        *_columns([(*probe, *_window(times)) for probe, times in by_match.items()], 10),
        *_columns(scripts, 4),
        *_columns(answers, 6),
    )
    early: dict[WorkingSet, list[bytes]] = {}
    for row in rows:
        working_set = work[row["working_set"]][0]
        if row["early"]:
            early.setdefault(working_set, []).append(row["early"])
        elif row["id"] and row["id"] not in working_set.stored:
            working_set.load(call_of(row))
    return early


def _keys_to_probe(sighting: StoredSighting) -> list[bytes]:
    keys = [*map(id_key, ids_of(sighting)), *span_keys(sighting, of_relatives=True)]
    if sighting.parent_id:
        keys.append(id_key(sighting.parent_id))
    return keys if sighting.call_id else [*keys, sighting.delivery]


def _early_probe(sighting: StoredSighting) -> tuple[bytes | None, bytes | None, UUID]:
    """History joins a call by its id, or else by an intent's match."""
    by_id, by_match = (
        id_key(sighting.call_id) if sighting.call_id else None,
        sighting.match if sighting.kind is Kind.INTENT else None,
    )
    return by_id, by_match, first_id_at(sighting.at - SHORT_WAIT)


def _window(times: list[datetime]) -> tuple[UUID, UUID, datetime, int]:
    earliest, latest = min(times), max(times)
    low, high = earliest - LONG_WAIT - SHORT_WAIT, latest + LONG_WAIT + SHORT_WAIT
    return first_id_at(low), first_id_at(high), earliest, len(times) + _CANDIDATES


@cache
def _slot_sets_without(taken: int) -> str:
    """Listing the values lets the index skip calls that cannot take the sighting, however many share its input."""
    return "{" + ",".join(str(slots) for slots in range(1, SPAN * 2) if not slots & taken) + "}"


def _columns(rows: Iterable[tuple[Any, ...]], width: int) -> list[Sequence[Any]]:
    return list(zip(*rows, strict=True)) or [()] * width


async def load_inner(connection: Connection, working_set: WorkingSet) -> None:
    """Load the calls that are, or may now turn out to be, inside a call that has changed."""
    outer = [call for call in working_set.changed() + working_set.outdated() if may_enclose(call)]
    while outer:
        naming = {
            (inner_key(id), first_id_at(call.began - LONG_WAIT), first_id_at(call.began + 24 * LONG_WAIT))
            for call in outer
            for id in call.ids
        }
        spans = {
            (first_id_at(script_began(call.intent)), first_id_at(until + _MICROSECOND))
            for call in outer
            if call.intent and (until := call.script_until)
        }
        parents = {call.id for call in outer}
        rows = await connection.fetch(
            _INNER, working_set.workspace, working_set.user, parents, *_columns(naming, 3), *_columns(spans, 2)
        )
        outer = [call for call in map(call_of, rows) if working_set.load(call) and may_enclose(call)]


async def deliveries_seen(
    connection: Connection, keys: Sequence[tuple[str, str, bytes]]
) -> set[tuple[str, str, bytes]]:
    """Those of these (workspace, user, delivery) that an event already has."""
    if not keys:
        return set()
    rows = await connection.fetch(_DELIVERED, *_columns(keys, 3))
    return {(row["workspace"], row["user_name"], row["key"]) for row in rows}
