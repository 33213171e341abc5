"""What a batch of evidence shows as it stands now."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from functools import partial
from uuid import UUID

from asyncpg import Record
from msgspec import Struct

from toolledger.common.ids import time_of
from toolledger.common.sightings import Vantage, Verdict
from toolledger.record.followers.review.silent import LACKS_HOOKS, silences_among, unhooked_among
from toolledger.record.ledger.changes import THIS_CHANGE
from toolledger.record.ledger.joined_call import TRANSCRIPT
from toolledger.rules.effects import Risk
from toolledger.rules.review import Kind, Silent
from toolledger.store.database import Connection
from toolledger.store.review_evidence import IS_A_CHANGE
from toolledger.store.tables.calls import RAN, RUN_EVIDENCE, UNGUARDED
from toolledger.store.tables.effects import RISKY, SENT_AFTER_SECRET, Flag, has_flag

_BYPASSED = """(state = 'unattested' AND (SELECT true FROM bypassed_calls
    WHERE (workspace, id) = (tool_calls.workspace, tool_calls.id)) IS NOT NULL)"""
MAY_NEED_REVIEW = (
    f"({UNGUARDED} OR verdict = 'deny' OR {RISKY} OR {has_flag(Flag.SENDS_DATA)} OR {_BYPASSED} OR {LACKS_HOOKS})"
)
"""For a row of `tool_calls`. Secrets are found by their findings instead."""

# A start counts, as the worst calls may leave nobody to report their end.
_MAY_HAVE_RUN = f"(NOT {RAN['no']} AND {RUN_EVIDENCE} <> 'asked')"
_CALLS = f"""SELECT id, user_name, client, conversation_id, project, tool, server, input_summary, effects, risks,
        verdict, policy, slots = {TRANSCRIPT} AS is_imported, {UNGUARDED} AS unjudged, {_BYPASSED} AS bypassed,
        {_MAY_HAVE_RUN} AS may_have_run, {SENT_AFTER_SECRET} AS sent_after_secret, input_digest
    FROM tool_calls WHERE workspace = $1 AND id = ANY($2)"""
# A gateway request also reports the secrets in its calls, which are evidence by themselves.
_SECRETS = """SELECT DISTINCT ON (evidence_id, fingerprint) * FROM (
        SELECT call_id AS evidence_id, id, fingerprint, rule, vantage, severity FROM findings
        WHERE workspace = $1 AND call_id = ANY($2)
        UNION ALL SELECT owner_id, id, fingerprint, rule, vantage, severity FROM findings AS own
        WHERE workspace = $1 AND owner_id = ANY($3) AND call_id IS NULL AND (
            SELECT true FROM findings WHERE (workspace, request_id, fingerprint) = ($1, own.request_id, own.fingerprint)
            AND call_id IS NOT NULL LIMIT 1) IS NULL) AS found
    WHERE fingerprint IS NOT NULL ORDER BY evidence_id, fingerprint, id"""
_CHANGED_TOOLS = (
    f"SELECT id, server, tool, digest FROM tool_definitions WHERE workspace = $1 AND id = ANY($2) AND {IS_A_CHANGE}"
)
_QUEUE_LATER_SENDERS = f"""INSERT INTO review_queue SELECT $1, {THIS_CHANGE}, later.id FROM (
        SELECT DISTINCT ON (conversation_id) conversation_id, id FROM tool_calls WHERE workspace = $1 AND id = ANY($2)
        ORDER BY conversation_id, id) AS met, LATERAL (
        SELECT id FROM tool_calls WHERE (workspace, conversation_id) = ($1, met.conversation_id) AND id > met.id
        AND {has_flag(Flag.SENDS_DATA)} OFFSET 0) AS later"""


class Occurrence(Struct, frozen=True, kw_only=True):
    evidence_id: UUID
    kind: Kind
    topic: str
    at: datetime
    family: tuple[str | None, ...]
    particulars: tuple[str | None, ...] = ()
    """What sets its cause apart within the family."""
    subject: str | None = None
    fingerprint: str | None = None
    is_imported: bool = False


class Evidence(Struct, frozen=True):
    """The ids that a step looks at."""

    calls: Sequence[UUID]
    notable_calls: Sequence[UUID]
    """Those of `calls` for which `MAY_NEED_REVIEW` may hold."""
    queued: Sequence[UUID]


async def occurrences_in(
    connection: Connection, workspace: str, evidence: Evidence, samples: Collection[str]
) -> list[Occurrence]:
    """Oldest first. `samples` are the fingerprints that are no secrets."""
    secrets = await connection.fetch(_SECRETS, workspace, evidence.calls, evidence.queued)
    found = [_secret(row) for row in secrets if row["fingerprint"] not in samples]
    if ids := [*evidence.notable_calls, *evidence.queued]:
        found += (one for call in await connection.fetch(_CALLS, workspace, ids) for one in _in_call(call))
        found += (
            _silent(Silent.SESSION, call, call["client"]) for call in await unhooked_among(connection, workspace, ids)
        )
    if evidence.queued:
        silences = await silences_among(connection, workspace, evidence.queued)
        found += (_silent(Silent.DEVICE, silence, silence["machine"]) for silence in silences)
        found += map(_changed_tool, await connection.fetch(_CHANGED_TOOLS, workspace, evidence.queued))
    return sorted(found, key=lambda occurrence: occurrence.at)


def _secret(finding: Record) -> Occurrence:
    fingerprint = finding["fingerprint"]
    return Occurrence(
        evidence_id=finding["evidence_id"],
        kind=Kind.SECRET,
        topic=fingerprint,
        at=time_of(finding["id"]),
        family=(fingerprint,),
        subject=finding["rule"],
        fingerprint=fingerprint,
        is_imported=finding["vantage"] == Vantage.TRANSCRIPT,
    )


def _in_call(call: Record) -> Iterator[Occurrence]:
    shown = partial(Occurrence, evidence_id=call["id"], at=time_of(call["id"]), is_imported=call["is_imported"])
    agent, tool = (call["user_name"], call["client"]), (call["server"], call["tool"])
    if call["may_have_run"]:
        action = (*tool, _what_was_asked(call), call["effects"])
        scopes = dict.fromkeys(call["risks"] or (), call["project"])
        if call["sent_after_secret"]:
            scopes[Risk.SECRET_THEN_SEND] = str(call["conversation_id"])
        for risk, scope in scopes.items():
            yield shown(kind=Kind.RISK, topic=risk, subject=risk, family=(risk, scope), particulars=action)
    if call["bypassed"]:
        yield shown(kind=Kind.BYPASS, topic=Kind.BYPASS, family=agent)
    if call["unjudged"]:
        objector = call["policy"] if call["verdict"] == Verdict.WARN else None
        # Each tool is a cause, so that accepting one that has no hook does not hide a hook that was switched off.
        yield shown(
            kind=Kind.UNJUDGED, topic=Kind.UNJUDGED, subject=objector, family=(*agent, objector), particulars=tool
        )
    elif call["verdict"] == Verdict.DENY:
        yield shown(kind=Kind.DENIED, topic=Kind.DENIED, subject=call["policy"], family=())


def _what_was_asked(call: Record) -> str | None:
    """The summary where it says all, as the rest of an input varies. That of an MCP call may leave out what matters."""
    summary: str | None = call["input_summary"]
    is_whole = summary and not summary.endswith("…") and not call["server"]
    return summary if is_whole else (call["input_digest"] or call["id"].bytes).hex()


def _silent(subject: Silent, evidence: Record, name: str | None) -> Occurrence:
    return Occurrence(
        evidence_id=evidence["id"],
        kind=Kind.SILENT,
        topic=Kind.SILENT,
        at=time_of(evidence["id"]),
        family=(subject, evidence["user_name"], name),
        subject=subject,
    )


def _changed_tool(definition: Record) -> Occurrence:
    return Occurrence(
        evidence_id=definition["id"],
        kind=Kind.TOOL_CHANGED,
        topic=Kind.TOOL_CHANGED,
        at=time_of(definition["id"]),
        family=(definition["server"], definition["tool"]),
        particulars=(definition["digest"].hex(),),
    )


async def queue_later_senders(connection: Connection, workspace: str, new: Sequence[Occurrence]) -> None:
    """A secret may be reported or found after the call that then sent data out."""
    if met := [one.evidence_id for one in new if one.kind is Kind.SECRET or one.topic == Risk.CREDENTIAL_FILE]:
        await connection.execute(_QUEUE_LATER_SENDERS, workspace, met)
