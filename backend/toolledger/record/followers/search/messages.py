"""The documents of prompts and replies, whether a hook, a transcript or the gateway saw them."""

import asyncio
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any
from uuid import UUID
from zlib import crc32

from toolledger.common import jsondoc
from toolledger.record.followers.search.reading import both_readings
from toolledger.record.followers.search.words import document_of
from toolledger.record.ledger.request_reading import dialogue_of, reply_of
from toolledger.store.bodies import CorruptBody, read_bodies
from toolledger.store.database import Connection
from toolledger.store.tables.requests import digests_in
from toolledger.wires.prompts import parts_of

MESSAGE_CHARACTERS = 64_000

_ROWS_AT_ONCE = 50
_EVENTS = """SELECT id, conversation_id, text_digest, text_excerpt FROM plugin_usage_events
    WHERE workspace = $1 AND id = ANY($2) AND conversation_id IS NOT NULL AND text_excerpt IS NOT NULL"""
_TURNS = """SELECT id, conversation_id, wire, turn, prompt, error, request_missing,
        CASE WHEN response_missing IS NULL THEN response_digest END AS response_digest
    FROM ai_requests WHERE workspace = $1 AND id = ANY($2) AND purpose = 'turn'"""
_WRITE = """
    WITH gone AS (DELETE FROM search_messages WHERE workspace = $1 AND id = ANY($2) AND id <> ALL($4))
    INSERT INTO search_messages AS stored (workspace, segment, id, conversation_id, words)
    SELECT $1, $3, * FROM unnest($4::uuid[], $5::uuid[], $6::text[])
    ON CONFLICT (workspace, id) DO UPDATE SET conversation_id = excluded.conversation_id, words = excluded.words
    WHERE (stored.conversation_id, stored.words) <> (excluded.conversation_id, excluded.words)"""

Bodies = Mapping[bytes, bytes]


def segment_of(workspace: str) -> int:
    """Keeps one workspace's words apart from most others' in the index."""
    return crc32(workspace.encode()) & 0xFFFF


async def index_messages(connection: Connection, workspace: str, ids: Sequence[UUID]) -> None:
    """Make, renew or remove the documents of these hook events and requests."""
    for start in range(0, len(ids), _ROWS_AT_ONCE):
        some = ids[start : start + _ROWS_AT_ONCE]
        events, turns = [
            [SimpleNamespace(**dict(row)) for row in await connection.fetch(query, workspace, some)]
            for query in (_EVENTS, _TURNS)
        ]
        digests = {event.text_digest for event in events}
        digests.update(digest for turn in turns for digest in (*digests_in(turn.turn), turn.response_digest))
        bodies = await _sound_bodies(connection, workspace, digests - {None})
        documents = await asyncio.to_thread(_documents, events, turns, bodies)
        columns = ([document[column] for document in documents] for column in range(3))
        await connection.execute(_WRITE, workspace, some, segment_of(workspace), *columns)


async def _sound_bodies(connection: Connection, workspace: str, digests: set[bytes]) -> Bodies:
    """A damaged one must not stop the index."""
    try:
        return await read_bodies(connection, workspace, digests)
    except CorruptBody:
        alone = [await _sound_bodies(connection, workspace, {one}) for one in digests] if len(digests) > 1 else []
        return {digest: body for bodies in alone for digest, body in bodies.items()}


def _documents(events: list[Any], turns: list[Any], bodies: Bodies) -> list[tuple[UUID, UUID, str]]:
    texts = [(row, _said_in_event(row, bodies)) for row in events] + [
        (row, _said_in_turn(row, bodies)) for row in turns
    ]
    return [
        (row.id, row.conversation_id, document_of(readings))
        for row, said in texts
        if (readings := [one for text in said if text for one in both_readings(text[:MESSAGE_CHARACTERS])])
    ]


def _said_in_event(row: Any, bodies: Bodies) -> list[str | None]:
    return [jsondoc.loads(bodies[row.text_digest]) if row.text_digest in bodies else row.text_excerpt]


def _said_in_turn(row: Any, bodies: Bodies) -> list[str | None]:
    asked = dialogue_of(row, digests_in(row.turn), bodies)
    replied = reply_of(row, bodies[row.response_digest]) if row.response_digest in bodies else ()
    return [
        row.prompt if row.request_missing else None,
        *(part for message in asked for part in parts_of(message)),
        *(message.text for message in replied),
        row.error,
    ]
