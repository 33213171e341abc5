"""Writes gateway requests in the transaction of the sightings that came with them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from asyncpg import Record
from msgspec import Struct

from toolledger.common import ids
from toolledger.common.principal import Principal
from toolledger.common.sightings import Vantage
from toolledger.record.ledger import request_chain as chain
from toolledger.record.ledger.changes import Changes
from toolledger.rules.scanning import Finding, count_secrets
from toolledger.store import journal
from toolledger.store.bodies import Body, stage
from toolledger.store.database import Connection
from toolledger.store.tables.requests import BODY_COLUMNS, STILL_RUNNING, Purpose, RequestRow

_ANSWER_COLUMNS = (
    *("status", "stop_reason", "error", "served_model", "tool_call_count", "latency_ms", "cost_microdollars"),
    *("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens"),
    *("response_bytes", "response_sha256", "response_missing", "response_digest"),
)

Sessions = dict[tuple[str, UUID], str]


class EarlierFinding(NamedTuple):
    """Found before the newest turn, so an earlier request of the thread may have reported it."""

    finding: Finding
    part: int | str
    """The message's index, or the column of the part that holds it."""


class PreparedRequest(Struct, kw_only=True):
    """A request that is safe to store."""

    row: dict[str, Any]
    bodies: Sequence[Body]
    """Those that the row names, and the messages that are likely to be new."""
    messages: Sequence[Body] = ()
    """Every message, as only the writer can tell which are stored already. Empty where the body is not kept."""
    turn_ends: Sequence[int] = ()
    """For each of the model's turns, the number of messages up to its end."""
    findings: Sequence[Finding] = ()
    earlier_findings: Sequence[EarlierFinding] = ()
    response_findings: Sequence[Finding] = ()
    is_late_answer: bool = False
    """The request is stored already, and ran in the background: this is its response."""
    was_tried: bool = False


class _Work(Struct):
    principal: Principal
    request: PreparedRequest
    row: dict[str, Any]
    digests: list[bytes] = []
    """Of the request's messages."""
    node_keys: chain.NodeKeys = []
    previous: Record | None = None


async def write_requests(
    connection: Connection, changes: Changes, requests: list[tuple[Principal, PreparedRequest]], sessions: Sessions
) -> None:
    """`sessions` holds what hooks have revealed about requests, new or stored, whose wire named no session."""
    for principal, request in requests:
        if request.is_late_answer:
            await _add_late_answer(connection, changes, principal, request)
    new = [(principal, request) for principal, request in requests if not request.is_late_answer]
    batch = [_Work(principal, request, dict(request.row)) for principal, request in await _unwritten(connection, new)]
    await _find_previous(connection, [work for work in batch if _needs_previous(work)])
    for work in batch:
        work.digests = [body.digest for body in work.request.messages]
        work.node_keys = chain.node_keys(work.principal.user, work.digests, work.request.turn_ends)
    wanted = [(work.principal.workspace, key) for work in batch for _, key in work.node_keys]
    stored = await chain.stored_nodes(connection, wanted)
    learned = dict(sessions)
    for work in batch:
        workspace, user, row = work.principal.workspace, work.principal.user, work.row
        row["session_id"] = learned.pop((workspace, row["id"]), None) or row["session_id"]
        row["conversation_id"] = ids.conversation_id(user, row["session_id"] or row["thread"])
        await _add_bodies(connection, changes, work, stored)
        _add_findings(changes, work)
        if work.previous:
            await _promote_opening(connection, changes, work, work.previous)
        changes.insert(RequestRow, row)
        changes.touch(workspace, user, row["conversation_id"], row["id"])
    await _move_to_sessions(connection, changes, learned)


async def _unwritten(
    connection: Connection, requests: list[tuple[Principal, PreparedRequest]]
) -> list[tuple[Principal, PreparedRequest]]:
    """Leave out requests that are stored already. That happens when a commit succeeded but its answer was lost."""
    unwritten = []
    for principal, request in requests:
        query = "SELECT true FROM ai_requests WHERE (workspace, id) = ($1, $2)"
        if not (request.was_tried and await connection.fetchval(query, principal.workspace, request.row["id"])):
            unwritten.append((principal, request))
        request.was_tried = True
    return unwritten


async def _add_late_answer(
    connection: Connection, changes: Changes, principal: Principal, request: PreparedRequest
) -> None:
    workspace, row = principal.workspace, request.row
    waiting = await connection.fetchrow(
        """SELECT conversation_id, response_digest FROM ai_requests
           WHERE (workspace, id) = ($1, $2) AND stop_reason = ANY($3)""",
        workspace,
        row["id"],
        STILL_RUNNING,
    )
    if waiting is None:  # another look-up came first
        return
    secrets = _report(changes, row, "response", request.response_findings)
    answer = ", ".join(f"{column} = ${number}" for number, column in enumerate(_ANSWER_COLUMNS, 4))
    assignments = f"secret_count = secret_count + $3, {answer}"
    await _update(connection, assignments, workspace, row["id"], secrets, *map(row.get, _ANSWER_COLUMNS))
    if waiting["response_digest"]:
        changes.refer(workspace, waiting["response_digest"], -1)
    if body := next((body for body in request.bodies if body.digest == row.get("response_digest")), None):
        changes.refer(workspace, body, 1)
    changes.touch(workspace, principal.user, waiting["conversation_id"], row["id"])


async def _update(connection: Connection, assignments: str, workspace: str, id: UUID, *values: Any) -> None:
    await journal.update(connection, "ai_requests", assignments, "(workspace, id) = ($1, $2)", workspace, id, *values)


def _needs_previous(work: _Work) -> bool:
    return bool(work.request.earlier_findings or _may_follow_opening(work))


def _may_follow_opening(work: _Work) -> bool:
    return len(work.request.turn_ends) == 1 and bool(work.row["session_id"]) and not work.row["offered_digest"]


async def _find_previous(connection: Connection, batch: list[_Work]) -> None:
    if not batch:
        return
    for found in await connection.fetch(
        """SELECT number, previous.* FROM unnest($1::text[], $2::text[], $3::text[], $4::text[]) WITH ORDINALITY
               AS wanted (workspace, thread, user_name, session_id, number),
           LATERAL (SELECT id, session_id, purpose, message_count, system_digest, offered_digest FROM (
                        SELECT * FROM ai_requests WHERE (workspace, thread) = (wanted.workspace, wanted.thread)
                        ORDER BY workspace DESC, thread DESC, id DESC LIMIT 100) AS recent
                    WHERE user_name = wanted.user_name AND status <> 'rejected'
                      AND (wanted.session_id IS NULL OR session_id = wanted.session_id)
                    LIMIT 1) AS previous""",
        *([work.row[column] for work in batch] for column in ("workspace", "thread", "user_name", "session_id")),
    ):
        batch[found["number"] - 1].previous = found


async def _add_bodies(connection: Connection, changes: Changes, work: _Work, stored: chain.StoredNodes) -> None:
    workspace, request, row = work.principal.workspace, work.request, work.row
    chained, row["node"] = work.node_keys[-1] if work.node_keys else (0, None)
    start = chain.extend(changes, workspace, work.digests, work.node_keys, stored)
    row["turn"] = b"".join(work.digests[chained:]) or None

    bodies = {body.digest: body for body in request.bodies}
    unexpected = {body.digest: body for body in request.messages[start:] if body.digest not in bodies}
    bodies |= unexpected
    for body in unexpected.values():
        if body.is_large:
            await stage(connection, workspace, body)
            changes.unpin(workspace, body)
    for digest in (*filter(None, map(row.get, BODY_COLUMNS)), *work.digests[start:]):
        changes.refer(workspace, bodies[digest], 1)


def _add_findings(changes: Changes, work: _Work) -> None:
    request, row = work.request, work.row
    findings = [*_unreported(work), *request.findings] if request.earlier_findings else request.findings
    row["secret_count"] = _report(changes, row, "request", findings)
    row["secret_count"] += _report(changes, row, "response", request.response_findings)


def _report(changes: Changes, row: dict[str, Any], subject: str, findings: Sequence[Finding]) -> int:
    """Returns the number of secrets. One secret or phrase that is all over a request is one finding."""
    if not findings:
        return 0
    distinct = list({(one.scanner, one.rule, one.fingerprint): one for one in findings}.values())
    place = {"subject": subject, "vantage": Vantage.GATEWAY, "request_id": row["id"]}
    changes.add_findings(row["workspace"], row["user_name"], row["id"], distinct, **place)
    return count_secrets(distinct)


def _unreported(work: _Work) -> Iterator[Finding]:
    previous, ends = work.previous, work.request.turn_ends
    if not (previous and ends):
        yield from (earlier.finding for earlier in work.request.earlier_findings)
        return
    # The model's answer to the previous request was scanned as its response.
    seen = next((end for end in ends if end > previous["message_count"]), ends[-1])
    for finding, part in work.request.earlier_findings:
        if part >= seen if isinstance(part, int) else previous[part] != work.row[part]:
            yield finding


async def _promote_opening(connection: Connection, changes: Changes, work: _Work, previous: Record) -> None:
    """A first request without tools is stored as a side call. Once its thread goes on, it becomes a turn."""
    if _may_follow_opening(work) and previous["purpose"] == Purpose.SIDE:
        workspace, opening = work.principal.workspace, previous["id"]
        await _update(connection, "purpose = $3", workspace, opening, Purpose.TURN)
        changes.touch(workspace, work.principal.user, work.row["conversation_id"], opening)


async def _move_to_sessions(connection: Connection, changes: Changes, sessions: Sessions) -> None:
    for (workspace, request_id), session_id in sessions.items():
        query = "SELECT user_name, session_id, conversation_id FROM ai_requests WHERE (workspace, id) = ($1, $2)"
        row = await connection.fetchrow(query, workspace, request_id)
        if row and row["session_id"] != session_id:
            conversation_id = ids.conversation_id(row["user_name"], session_id)
            await _update(
                connection, "session_id = $3, conversation_id = $4", workspace, request_id, session_id, conversation_id
            )
            for touched in (row["conversation_id"], conversation_id):
                changes.touch(workspace, row["user_name"], touched, request_id)
