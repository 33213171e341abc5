"""The documents of prompts and replies, whether a hook, a transcript or the gateway saw them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any
from uuid import UUID

from toolledger.common import jsondoc
from toolledger.record.followers.search.reading import both_readings
from toolledger.record.followers.search.words import Document, Documents, document_of
from toolledger.record.ledger.request_reading import dialogue_of, reply_of
from toolledger.store.bodies import CorruptBody, read_bodies
from toolledger.store.database import Connection
from toolledger.store.tables.requests import digests_in
from toolledger.wires.prompts import parts_of

MESSAGE_CHARACTERS = 64_000

_EVENTS = """SELECT id, conversation_id, text_digest, text_excerpt FROM plugin_usage_events
    WHERE workspace = $1 AND id = ANY($2) AND conversation_id IS NOT NULL AND text_excerpt IS NOT NULL"""
_TURNS = """SELECT id, conversation_id, wire, turn, prompt, error, request_missing,
        CASE WHEN response_missing IS NULL THEN response_digest END AS response_digest
    FROM ai_requests WHERE workspace = $1 AND id = ANY($2) AND purpose = 'turn'"""

Bodies = Mapping[bytes, bytes]


async def rows_of(connection: Connection, workspace: str, ids: Sequence[UUID]) -> list[Any]:
    """Those of these hook events and requests that may say something."""
    return [
        SimpleNamespace(**dict(row), is_turn=query is _TURNS)
        for query in (_EVENTS, _TURNS)
        for row in await connection.fetch(query, workspace, ids)
    ]


async def documents_of(connection: Connection, workspace: str, rows: Sequence[Any]) -> Documents:
    held = ((*digests_in(row.turn), row.response_digest) if row.is_turn else (row.text_digest,) for row in rows)
    digests = {digest for own in held for digest in own if digest}
    bodies = await _sound_bodies(connection, workspace, digests)
    return Documents(partial(_documents, rows, bodies), sum(map(len, bodies.values())))


async def _sound_bodies(connection: Connection, workspace: str, digests: set[bytes]) -> Bodies:
    """A damaged one must not stop the index."""
    try:
        return await read_bodies(connection, workspace, digests)
    except CorruptBody:
        alone = [await _sound_bodies(connection, workspace, {one}) for one in digests] if len(digests) > 1 else []
        return {digest: body for bodies in alone for digest, body in bodies.items()}


def _documents(rows: Sequence[Any], bodies: Bodies) -> Iterator[Document]:
    for row in rows:
        said = filter(None, (_said_in_turn if row.is_turn else _said_in_event)(row, bodies))
        if readings := [one for text in said for one in both_readings(text[:MESSAGE_CHARACTERS])]:
            yield Document(row.id, row.conversation_id, document_of(readings))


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
