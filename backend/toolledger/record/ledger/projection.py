"""A call's row, derived from its sightings alone, so that it does not depend on their order of arrival. Pure."""

from collections.abc import Iterable
from typing import Any, Literal
from uuid import UUID

from msgspec.structs import replace

from toolledger.common.ids import conversation_id
from toolledger.common.sightings import Decision, Kind, Outcome, Refusal, Vantage, Verdict
from toolledger.record.ledger.joined_call import (
    IN_PROCESS,
    PROXY,
    JoinedCall,
    Parent,
    is_client_error,
    slot_of,
    tied_groups,
)
from toolledger.record.ledger.nesting import is_attested
from toolledger.record.ledger.stored_sightings import BodyRef, Missing, StoredSighting

_NO_BODY = BodyRef(None)


def project(user: str, call: JoinedCall) -> dict[str, Any]:
    """The columns of `tool_calls`. Those left out are null, or are filled in as the row is written."""
    sightings, parent, runs = call.sightings, call.parent, call.runs
    answers = [
        sighting
        for sighting in sightings
        if sighting.kind is Kind.HISTORY or (sighting.kind is Kind.REFUSAL and not runs)
    ]
    outcome = _outcome(runs, answers)
    named = next((sighting for sighting in sightings if sighting.server), sightings[0])
    place = as_parent(user, call, inferred=False)
    row: dict[str, Any] = {
        "id": call.id,
        "user_name": user,
        "state": "intended" if not runs else "executed" if place.attested else "unattested",
        "tool": named.tool,
        "server": named.server,
        "tool_use_id": call.call_id,
        "client": place.client,
        "session_id": call.session_id or place.session_id,
        "conversation_id": place.conversation_id,
        "trace_id": place.trace_id,
        "agent_id": _first(sightings, "agent_id"),
        "spawned_agent_id": _first(sightings, "spawned_agent_id"),
        "parent_id": parent and parent.id,
        "parent_inferred": bool(parent and parent.inferred),
        "parent_attested": bool(parent and parent.attested),
        "correlation": "exact" if _is_exact(call) else "inferred",
        "failed": outcome is Outcome.FAILED,
        "incomplete": False,
        "secret_count": 0,
        "is_structured": False,
        "retained": False,
        "ran_inside": False,
        "judged_late": False,
        "match": call.match,
        "slots": call.stored_slots,
        "open_until": call.open_until,
        "script_until": call.script_until,
    }
    if intent := call.intent:
        row.update(request_id=intent.request_id, position=intent.position, incomplete=intent.incomplete)
    if judged := [(sighting.id, sighting.decision) for sighting in reversed(sightings) if sighting.decision]:
        decision_id, decision = max(judged, key=lambda pair: (not pair[1].late, pair[1].verdict.severity))
        row.update(decision_id=decision_id, verdict=decision.verdict, policy=decision.policy, reason=decision.reason)
        row["judged_late"] = all(_is_late(decision) for _, decision in judged)
    if not runs:
        row["refusal"] = _refusal(call)
        if any(sighting.by_provider for sighting in answers):
            row.update(ran_inside=True, source=Vantage.GATEWAY)
    else:
        row.update(
            execution_id=_first(sightings, "execution_id") or f"exec_{call.id.hex}",
            source=runs[0].vantage,
            outcome=outcome,
            duration_ms=_first(runs, "duration_ms"),
            ran_at=runs[0].at,
        )
    if best := _best(sorted(sightings, key=_input_rank), "input"):
        sighting, ref = best
        row.update(
            input_digest=None if ref.missing else ref.digest, input_summary=ref.excerpt, input_sighting_id=sighting.id
        )
        row["secret_count"] += ref.secret_count
    cut_off = [sighting for sighting in sightings if sighting.kind is Kind.START and sighting.result]
    if best := _best(runs + answers + cut_off, "result"):
        row.update(_artifact(*best))
        row["secret_count"] += best[1].secret_count
    return row


def _artifact(sighting: StoredSighting, ref: BodyRef) -> dict[str, Any]:
    return {
        "artifact_sighting_id": sighting.id,
        "artifact_source": sighting.vantage,
        "artifact_type": ref.type,
        "artifact_kind": ref.kind if sighting.kind is Kind.RUN else None,
        "artifact_digest": ref.digest,
        "artifact_bytes": ref.size,
        "artifact_title": ref.title,
        "artifact_excerpt": ref.excerpt,
        "artifact_rows": ref.rows,
        "artifact_at": sighting.at,
        "is_structured": ref.is_structured,
        "retained": ref.retained,
        "body_missing": ref.missing,
    }


def as_parent(user: str, call: JoinedCall, *, inferred: bool) -> Parent:
    """Where the call took place, by its own sightings or else its parent's."""
    parent = call.parent
    return Parent(
        id=call.id,
        inferred=inferred,
        attested=is_attested(call),
        client=_first(call.sightings, "client") or (parent.client if parent else None),
        session_id=call.session_id or (parent.session_id if parent else None),
        conversation_id=conversation_of(user, call),
        trace_id=_first(reversed(call.sightings), "trace_id") or (parent.trace_id if parent else None),
    )


def conversation_of(user: str, call: JoinedCall) -> UUID | None:
    if name := call.session_id or (call.intent and call.intent.thread) or _first(call.sightings, "thread"):
        return conversation_id(user, name)
    return call.parent.conversation_id if call.parent else None


def _outcome(runs: list[StoredSighting], answers: list[StoredSighting]) -> Outcome:
    """Where a hook gives no sign, the client's own framing in history may."""
    # A framework's span ends well once it has handed an MCP tool's error to the model.
    if runs and runs[0].vantage is Vantage.TELEMETRY and any(run.outcome is Outcome.FAILED for run in runs):
        return Outcome.FAILED
    for run in runs:
        if run.outcome is not Outcome.UNKNOWN:
            return run.outcome
    is_told = answers and (answers[0].is_framed or answers[0].outcome is Outcome.FAILED)
    return answers[0].outcome if is_told else Outcome.UNKNOWN


def _refusal(call: JoinedCall) -> Refusal | None:
    """What a client says does not count against a server that has been handed the call."""
    refusal, is_served = call.refusal, call.slots & (PROXY | IN_PROCESS)
    return refusal.refusal if refusal and (not is_served or slot_of(refusal) & is_served) else None


def _input_rank(sighting: StoredSighting) -> tuple[int, bool, int]:
    """A result can show that a value in the input is a secret, and then only the later copy of the input has lost it.

    A client that refuses a call may report less of its input than the model wrote.
    """
    ref = sighting.input or _NO_BODY
    return -ref.secret_count, sighting.kind is Kind.REFUSAL, -ref.size if ref.is_partial else 0


def _is_late(decision: Decision) -> bool:
    """Before decisions said so, a late one showed only in that it left the rate limit out."""
    return decision.late or (decision.verdict is not Verdict.DENY and ("rate_limit", "skip") in decision.steps)


def _is_exact(call: JoinedCall) -> bool:
    if len(call.sightings) > 1:
        return len(tied_groups(call.sightings)) == 1
    # A lone client report without an id may yet prove to be a call that we know.
    return bool(call.ids or call.intent or call.slots & (PROXY | IN_PROCESS))


def _best(sightings: list[StoredSighting], part: Literal["input", "result"]) -> tuple[StoredSighting, BodyRef] | None:
    """The first whole copy that could be scanned, or else the first such part of one, or else the first."""
    first: tuple[StoredSighting, BodyRef] | None = None
    for sighting in sightings:
        if ref := getattr(sighting, part):
            if ref.digest is not None and not ref.is_partial:
                return sighting, ref
            if first is None or (first[1].digest is None and ref.digest is not None):
                first = sighting, ref
    return first


def _first(sightings: Iterable[StoredSighting], field: str) -> Any:
    for sighting in sightings:
        if (value := getattr(sighting, field)) is not None:
            return value
    return None


def without_spare_results(call: JoinedCall) -> JoinedCall:
    """Let go of each result that can never be the artifact, as ids tie it to a better copy for good."""
    if (
        len(call.sightings) < 2
        or sum(sighting.result is not None and not sighting.result.missing for sighting in call.sightings) < 2
    ):
        return call
    spare = set()
    for group in tied_groups(call.sightings):
        has_better = False
        for sighting in JoinedCall(call.id, group).sightings:
            if has_better and sighting.result and not sighting.result.missing and not call.is_second(sighting):
                spare.add(sighting.id)
            ref = sighting.result or _NO_BODY
            has_better = has_better or bool(ref.digest and not ref.is_partial and not is_client_error(sighting))
    return JoinedCall(
        call.id,
        (_superseded(sighting) if sighting.id in spare else sighting for sighting in call.sightings),
        call.parent,
    )


def _superseded(sighting: StoredSighting) -> StoredSighting:
    assert sighting.result
    return replace(sighting, result=replace(sighting.result, missing=Missing.SUPERSEDED, excerpt=None, title=None))


def digests_kept(call: JoinedCall) -> set[bytes]:
    """The bodies that the call refers to. It counts once in each one's `ref_count`."""
    return digests_kept_by(call.sightings)


def digests_kept_by(sightings: Iterable[StoredSighting]) -> set[bytes]:
    refs = [ref for sighting in sightings for ref in (sighting.input, sighting.result)]
    return {ref.digest for ref in refs if ref and ref.digest and not ref.missing}
