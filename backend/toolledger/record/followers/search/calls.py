"""A call's document: the words of its tool's name, its input and its result, up to a cap."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any
from uuid import UUID

from asyncpg import Record

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.record.followers.search.reading import both_readings, texts_in, unescaped
from toolledger.record.followers.search.words import Document, Documents, document_of
from toolledger.store.database import Connection
from toolledger.store.packing import unpacked

INPUT_CHARACTERS = 16_000
RESULT_CHARACTERS = 64_000

_CALLS = """SELECT input_digest, CASE WHEN body_missing IS NULL THEN artifact_digest END AS result_digest, id,
        left(tool, 200) AS tool, left(server, 200) AS server, input_summary, artifact_title, artifact_excerpt, reason
    FROM tool_calls WHERE workspace = $1 AND id = ANY($2)"""
_HEADS = """
    SELECT payload.digest, body IS NOT NULL AS is_whole, coalesce(body, (
        SELECT data FROM artifact_payload_chunks AS chunk
        WHERE (chunk.workspace, chunk.digest, number) = ($1, payload.digest, 0))) AS data
    FROM artifact_payloads AS payload WHERE workspace = $1 AND digest = ANY($2)"""

Heads = Mapping[bytes | None, tuple[bool, bytes]]
"""By a body's digest: whether it is whole, and its bytes as stored."""

log = logging.getLogger(__name__)


async def rows_of(connection: Connection, workspace: str, ids: Sequence[UUID]) -> list[Record]:
    return await connection.fetch(_CALLS, workspace, ids)


async def documents_of(connection: Connection, workspace: str, calls: Sequence[Record]) -> Documents:
    """Of a large body only the first chunk is read."""
    digests = {digest for call in calls for digest in (call["input_digest"], call["result_digest"]) if digest}
    heads = {head[0]: (head[1], head[2]) for head in await connection.fetch(_HEADS, workspace, digests) if head[2]}
    return Documents(partial(_documents, list(map(dict, calls)), heads), sum(len(data) for _, data in heads.values()))


def _documents(calls: Sequence[Mapping[str, Any]], heads: Heads) -> Iterator[Document]:
    return (Document(call["id"], None, _words(heads, call)) for call in calls)


def _words(heads: Heads, call: Mapping[str, Any]) -> list[bytes]:
    input, result = heads.get(call["input_digest"]), heads.get(call["result_digest"])
    texts = [
        # Each client's name for an MCP tool, such as mcp__shop__orders or shop_orders, is a run of these words.
        f"mcp {call['server']} {call['tool']}" if call["server"] else call["tool"],
        *(_texts(*input, INPUT_CHARACTERS) if input else [call["input_summary"]]),
        *(_texts(*result, RESULT_CHARACTERS) if result else [call["artifact_title"], call["artifact_excerpt"]]),
        call["reason"],
    ]
    return document_of([text for text in texts if text])


def _texts(is_whole: bool, data: bytes, limit: int) -> list[str]:
    if is_whole:
        data = unpacked(data)
        try:
            return texts_in(jsondoc.loads(data), limit)
        except BadInput:
            log.warning("a stored body is not JSON, and is searched as plain text")
    return both_readings(unescaped(data.decode(errors="ignore"))[:limit])
