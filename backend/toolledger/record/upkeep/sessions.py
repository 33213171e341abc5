"""All that belongs to a session: its own rows, its sub-agents' sessions, and requests that name no session."""

from collections.abc import Sequence
from datetime import timedelta
from types import SimpleNamespace
from typing import Any, NamedTuple
from uuid import UUID

from asyncpg import Record

from toolledger.common.ids import conversation_id, first_id_at, time_of
from toolledger.record.ledger.request_chain import read_messages
from toolledger.record.ledger.request_reading import dialogue_of
from toolledger.record.ledger.revision import CALLS, EVENTS, REQUESTS, TABLES, Selection
from toolledger.store.bodies import read_bodies
from toolledger.store.database import Connection
from toolledger.store.tables.columns import INDEXED_CHARACTERS
from toolledger.store.tables.usage import USAGE_GROUPS
from toolledger.wires.dialogue import Speaker

_MARGIN = timedelta(minutes=10)
"""How far outside a session's own rows its other requests are looked for."""
_TELLING_CHARACTERS = 20
"""A shorter prompt, such as "yes", may be part of any message by chance, so it counts only as a message's end."""

_IN_SESSION = f"left(session_id, {INDEXED_CHARACTERS}) = left($2, {INDEXED_CHARACTERS}) AND session_id = $2"
_OWN = f"workspace = $1 AND {_IN_SESSION} AND user_name = $3"
_USERS = " UNION ".join(
    f"SELECT user_name FROM {table} WHERE workspace = $1 AND {_IN_SESSION}" for table in (*TABLES, USAGE_GROUPS)
)
_SPAN = f"""SELECT min(id::text COLLATE "C")::uuid, max(id::text COLLATE "C")::uuid, array_agg(DISTINCT client) FROM (
    SELECT id, client FROM {CALLS} WHERE {_OWN} UNION ALL SELECT id, client FROM {REQUESTS} WHERE {_OWN}
    UNION ALL SELECT id, client FROM {EVENTS} WHERE (workspace, conversation_id) = ($1, $4)
    UNION ALL SELECT id, client FROM {USAGE_GROUPS} WHERE (workspace, conversation_id) = ($1, $4)) AS own"""
_CHILDREN = f"""SELECT spawned_agent_id FROM {CALLS} WHERE {_OWN} AND spawned_agent_id IS NOT NULL
    UNION SELECT session_id FROM {REQUESTS}
    WHERE (workspace, parent_session_id, user_name) = ($1, $2, $3) AND id >= $4"""
_MEANWHILE = "workspace = $1 AND user_name = $2 AND id BETWEEN $3 AND $4"
_PROMPTS = f"""SELECT id, session_id, text_excerpt FROM {EVENTS}
    WHERE {_MEANWHILE} AND kind = 'prompt' AND text_excerpt IS NOT NULL ORDER BY id"""
_REQUESTS = f"""SELECT workspace, id, session_id, client, thread, conversation_id, wire, node, turn, prompt
    FROM {REQUESTS} WHERE {_MEANWHILE} ORDER BY id"""


class Parts(NamedTuple):
    rows: list[Selection]
    """No row is in two of them. What leads to a part comes after it, so that an erasure can be taken up again."""
    conversations: set[UUID]


async def parts_of(connection: Connection, workspace: str, session_id: str, user: str | None) -> Parts:
    users = [user] if user else [row["user_name"] for row in await connection.fetch(_USERS, workspace, session_id)]
    parts = Parts([], set())
    for whose in users:
        sessions, taken = [session_id], set[UUID]()
        for session in sessions:
            conversation = conversation_id(whose, session)
            [(first, last, clients)] = await connection.fetch(_SPAN, workspace, session, whose, conversation)
            if first is None:
                continue
            span = first_id_at(time_of(first) - _MARGIN), first_id_at(time_of(last) + _MARGIN)
            children = await connection.fetch(_CHILDREN, workspace, session, whose, span[0])
            sessions += {row[0] for row in children} - {None, *sessions}
            strays = await _strays(connection, (workspace, whose, *span), session, clients)
            parts.rows[:0] = [
                *_with_their_calls(workspace, [row for row in strays if row["id"] not in taken]),
                *(
                    Selection(name, workspace, "conversation_id = $2", (conversation,))
                    for name in (USAGE_GROUPS, EVENTS)
                ),
                *(Selection(name, workspace, _OWN, (session, whose)) for name in (CALLS, REQUESTS)),
            ]
            taken.update(row["id"] for row in strays)
            parts.conversations.update([conversation], (row["conversation_id"] for row in strays))
    return parts


def _with_their_calls(workspace: str, requests: list[Record]) -> list[Selection]:
    ids = [row["id"] for row in requests]
    asked_for = "session_id IS NULL AND request_id = ANY($2)"
    replayed = "session_id IS NULL AND request_id IS NULL AND conversation_id = ANY($2) AND id BETWEEN $3 AND $4"
    if not ids:
        return []
    span = first_id_at(time_of(ids[0])), first_id_at(time_of(ids[-1]) + timedelta(microseconds=1))
    return [
        Selection(CALLS, workspace, asked_for, (ids,)),
        Selection(CALLS, workspace, replayed, ({row["conversation_id"] for row in requests}, *span)),
        Selection(REQUESTS, workspace, "id = ANY($2)", (ids,)),
    ]


async def _strays(
    connection: Connection, meanwhile: tuple[Any, ...], session: str, clients: list[str | None]
) -> list[Record]:
    """Gemini CLI names its session to hooks only.

    Such a request is of the session in which one of its prompts was last typed, or else of the next in its thread.
    """
    requests = await connection.fetch(_REQUESTS, *meanwhile)
    unnamed = [row for row in requests if not row["session_id"] and row["client"] in (None, *clients)]
    prompts = await connection.fetch(_PROMPTS, *meanwhile) if unnamed else []
    held_by: dict[bytes, set[int]] = {}
    strays = []
    for request in unnamed:
        held = await _prompts_in(connection, request, prompts, held_by) if prompts else []
        earlier = [prompt for prompt in held if prompt["id"] < request["id"]]
        named = (row for row in requests if row["session_id"] and row["thread"] == request["thread"])
        evidence = earlier[-1:] or held or [row for row in named if row["id"] > request["id"]]
        if evidence and evidence[0]["session_id"] == session:
            strays.append(request)
    return strays


async def _prompts_in(
    connection: Connection, request: Record, prompts: Sequence[Record], held_by: dict[bytes, set[int]]
) -> list[Record]:
    """`held_by` remembers, for each message, the numbers of the prompts in it."""
    row: Any = SimpleNamespace(**dict(request))
    digests = await read_messages(connection, row)
    bodies = await read_bodies(connection, row.workspace, set(digests) - held_by.keys())
    gists = [_gist(prompt["text_excerpt"]) for prompt in prompts]
    for digest, message in zip(bodies, dialogue_of(row, list(bodies), bodies), strict=True):
        held_by[digest] = _held(message.text, gists) if message.speaker is Speaker.USER else set()
    numbers = _held(row.prompt or "", gists).union(*(held_by.get(digest, ()) for digest in digests))
    return [prompts[number] for number in sorted(numbers)]


def _held(text: str, gists: list[str]) -> set[int]:
    text = _gist(text)
    return {
        number
        for number, gist in enumerate(gists)
        if (gist in text if len(gist) >= _TELLING_CHARACTERS else gist and text.endswith(gist))
    }


def _gist(text: str) -> str:
    return "".join(text.split())
