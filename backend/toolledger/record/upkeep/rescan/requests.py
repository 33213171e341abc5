"""Rescanning a gateway request: its names, its bodies, and the messages that it added to its chain."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from asyncpg import Record
from msgspec.structs import replace

from toolledger.common import jsondoc
from toolledger.common.sightings import Vantage
from toolledger.record.ledger.columns import DIGEST_COLUMNS
from toolledger.record.ledger.revision import REQUESTS, Revision
from toolledger.record.upkeep.rescan.redacted_bodies import RedactedBody, Wanted
from toolledger.record.upkeep.rescan.redaction import Redaction
from toolledger.rules.scanning import Finding
from toolledger.store import journal
from toolledger.store.bodies import read_bodies
from toolledger.store.tables.requests import digests_in
from toolledger.wires.request import TOOLS_KEY, system_key_of
from toolledger.wires.table import WIRES

# A node falls to the conversation's first request that ends on it. One that none ends on goes with its child.
COLUMNS = """*, ARRAY(
    WITH RECURSIVE own AS (
        SELECT NULL::bytea AS key, ai_requests.node AS parent, NULL::bytea AS messages, 0 AS depth
        UNION ALL SELECT link.key, link.parent, link.messages, depth + 1 FROM own, LATERAL (
            SELECT * FROM ai_request_nodes WHERE (workspace, key) = (ai_requests.workspace, own.parent) LIMIT 1) AS link
        WHERE NOT EXISTS (
            SELECT FROM (SELECT conversation_id FROM ai_requests AS other
                         WHERE (other.workspace, other.node) = (ai_requests.workspace, link.key)
                           AND other.id < ai_requests.id ORDER BY other.id DESC LIMIT 100) AS earlier
            WHERE earlier.conversation_id = ai_requests.conversation_id))
    SELECT (key, messages) FROM own WHERE depth > 0 ORDER BY depth DESC) AS nodes"""

_PREVIOUS = """SELECT system_digest, offered_digest FROM ai_requests
    WHERE (workspace, conversation_id, thread) = ($1, $2, $3) AND id < $4 AND status <> 'rejected'
    ORDER BY id DESC LIMIT 1"""
_OF_CONVERSATION = "FROM ai_requests WHERE (workspace, conversation_id) = ($1, $2)"


def bodies_of(row: Record) -> Wanted:
    packed = [*(row[name] or b"" for name in DIGEST_COLUMNS[REQUESTS]), _chained(row)]
    return dict.fromkeys(digests_in(b"".join(packed)))


def owners_in(row: Record) -> list[UUID]:
    return [row["id"]]


def is_kept_whole(row: Record) -> bool:
    return not (row["request_missing"] or row["response_missing"])


def is_tainted(redaction: Redaction, row: Record) -> bool:
    return bool(redaction.redacted_in(_chained(row)) or _updates(redaction, row))


async def rewrite(redaction: Redaction, revision: Revision, row: Record) -> None:
    updates = _updates(redaction, row)
    updates["secret_count"] = row["secret_count"] + await _add_findings(redaction, revision, row)
    for key, messages in row["nodes"]:
        if redaction.redacted_in(messages):
            redaction.move_references(revision, messages)
            node = "(workspace, key) = ($1, $2)", revision.workspace, key
            swapped = redaction.swapped(messages)
            await journal.update(revision.connection, "ai_request_nodes", "messages = $3", *node, swapped)
    await redaction.update(revision, REQUESTS, row, updates)
    if sources := redaction.redacted_in(_chained(row) + (row["turn"] or b"")):
        await _redact_prompts(redaction, revision, updates.get("conversation_id", row["conversation_id"]), sources)


def _chained(row: Record) -> bytes:
    return b"".join(messages for _, messages in row["nodes"])


def _updates(redaction: Redaction, row: Record) -> dict[str, Any]:
    updates = redaction.updates(REQUESTS, row)
    if row["markers"] and (scanned := redaction.scan(jsondoc.loads(row["markers"]), None)).findings:
        markers = jsondoc.dumps(scanned.value)
        updates |= {"markers": markers} if markers != row["markers"] else {}
    return updates


async def _redact_prompts(
    redaction: Redaction, revision: Revision, conversation: UUID, sources: list[RedactedBody]
) -> None:
    """Later requests repeat the start of the last prompt."""
    connection, place = revision.connection, (revision.workspace, conversation)
    for prompt, ids in await connection.fetch(f"SELECT prompt, array_agg(id) {_OF_CONVERSATION} GROUP BY 1", *place):
        if (redacted := redaction.prose(prompt, sources)) != prompt:
            await revision.update(REQUESTS, ids, "prompt = $3", redacted)
            for id in ids:
                revision.changes.touch(revision.workspace, revision.user, conversation, id)


async def _add_findings(redaction: Redaction, revision: Revision, row: Record) -> int:
    """As at ingest, a secret is one finding, of the request that first brought it. Returns how many are new."""
    connection, workspace = revision.connection, revision.workspace
    previous = await connection.fetchrow(_PREVIOUS, workspace, row["conversation_id"], row["thread"], row["id"])
    bodies = await read_bodies(connection, workspace, [row["request_digest"]] if row["request_digest"] else [])
    settings = jsondoc.loads_kept(bodies.get(row["request_digest"], b"{}"))
    listed = "SELECT subject, fingerprint FROM findings WHERE (workspace, owner_id) = ($1, $2)"
    known = set(map(tuple, await connection.fetch(listed, workspace, row["id"])))
    new: dict[tuple[str, str | None], Finding] = {}
    for subject, pointer, digest in _new_parts(row, previous, settings):
        for found in (found for redacted in redaction.redacted_in(digest) for found in redacted.secrets):
            if (subject, found.fingerprint) not in known:
                new.setdefault((subject, found.fingerprint), replace(found, pointer=pointer + found.pointer))
    for (subject, _), found in new.items():
        place = {"subject": subject, "vantage": Vantage.GATEWAY, "request_id": row["id"]}
        revision.changes.add_findings(workspace, revision.user, row["id"], [found], **place)
    return len(new)


def _new_parts(row: Record, previous: Record | None, settings: Any) -> Iterator[tuple[str, str, bytes | None]]:
    """The subject, pointer and digest of each part that the previous request lacked. That one is rescanned later."""
    wire = WIRES[row["wire"]]
    yield "request", "", row["request_digest"]
    yield "response", "", row["response_digest"]
    if row["system_digest"] and not (previous and previous["system_digest"] == row["system_digest"]):
        yield "request", f"/{system_key_of(wire, settings)}", row["system_digest"]
    if not (previous and previous["offered_digest"] == row["offered_digest"]):
        yield "request", f"/{TOOLS_KEY}", row["offered_digest"]
    messages = digests_in((b"" if previous else _chained(row)) + (row["turn"] or b""))
    is_single = settings.get(wire.messages_key) is True
    for index, digest in enumerate(messages, row["message_count"] - len(messages)):
        yield "request", f"/{wire.messages_key}" + ("" if is_single else f"/{index}"), digest
