"""A call's document: the words of its tool's name, its input and its result, up to a cap."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from functools import partial

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.hashing import hash_of
from toolledger.record.followers.search.reading import both_readings, texts_in, unescaped
from toolledger.record.followers.search.words import document_of
from toolledger.store.database import Connection
from toolledger.store.packing import unpacked
from toolledger.store.tables.calls import CallRow, kept_digest

INPUT_CHARACTERS = 16_000
RESULT_CHARACTERS = 64_000

_CALLS_AT_ONCE = 50
_HEADS = """
    SELECT payload.digest, body IS NOT NULL AS is_whole, coalesce(body, (
        SELECT data FROM artifact_payload_chunks AS chunk
        WHERE (chunk.workspace, chunk.digest, number) = ($1, payload.digest, 0))) AS data
    FROM artifact_payloads AS payload WHERE workspace = $1 AND digest = ANY($2)"""

log = logging.getLogger(__name__)


def made_from(row: CallRow) -> bytes:
    labels = (row.tool, row.server, row.input_summary, row.artifact_title, row.artifact_excerpt, row.reason)
    return hash_of(*(part or "" for part in (*labels, *_digests(row))))


def _digests(row: CallRow) -> tuple[bytes | None, bytes | None]:
    return row.input_digest, kept_digest(row)


async def documents_of(connection: Connection, workspace: str, rows: Sequence[CallRow]) -> list[str]:
    """Of a large body only the first chunk is read."""
    documents: list[str] = []
    for some in in_groups(rows):
        digests = {digest for row in some for digest in _digests(row) if digest}
        heads = {head[0]: (head[1], head[2]) for head in await connection.fetch(_HEADS, workspace, digests) if head[2]}
        documents += await asyncio.to_thread(list, map(partial(_document, heads), some))
    return documents


def in_groups(rows: Sequence[CallRow]) -> list[Sequence[CallRow]]:
    return [rows[start : start + _CALLS_AT_ONCE] for start in range(0, len(rows), _CALLS_AT_ONCE)]


def _document(heads: Mapping[bytes | None, tuple[bool, bytes]], row: CallRow) -> str:
    input, result = (heads.get(digest) for digest in _digests(row))
    texts = [
        # Each client's name for an MCP tool, such as mcp__shop__orders or shop_orders, is a run of these words.
        f"mcp {row.server[:200]} {row.tool[:200]}" if row.server else row.tool[:200],
        *(_texts(*input, INPUT_CHARACTERS) if input else [row.input_summary]),
        *(_texts(*result, RESULT_CHARACTERS) if result else [row.artifact_title, row.artifact_excerpt]),
        row.reason,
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
