"""A call's row, derived from its marks alone, so that it does not depend on their order of arrival. Pure."""

from collections.abc import Iterable
from typing import Any, Literal
from uuid import UUID

from msgspec.structs import replace

from toolledger.ids import conversation_id
from toolledger.ledger.call import IN_PROCESS, PROXY, Call, Parent, is_client_error, slot_of, tied_groups
from toolledger.ledger.marks import Copy, Mark, Missing, encode_marks
from toolledger.ledger.nesting import is_attested
from toolledger.sightings import Decision, Kind, Outcome, Refusal, Vantage, Verdict

_SEVERITY = {Verdict.ALLOW: 0, Verdict.WARN: 1, Verdict.DENY: 2}


def project(user: str, call: Call) -> dict[str, Any]:
    """The columns of `tool_calls`. Those left out are null, or are filled in as the row is written."""
    marks, parent, runs = call.marks, call.parent, call.runs
    answers = [mark for mark in marks if mark.kind is Kind.HISTORY or (mark.kind is Kind.REFUSAL and not runs)]
    outcome = _outcome(runs, answers)
    named = next((mark for mark in marks if mark.server), marks[0])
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
        "agent_id": _first(marks, "agent_id"),
        "spawned_agent_id": _first(marks, "spawned_agent_id"),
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
        "slots": call.slots,
        "open_until": call.open_until,
        "script_until": call.script_until,
    }
    if intent := call.intent:
        row.update(request_id=intent.request_id, position=intent.position, incomplete=intent.incomplete)
    if judged := [(mark.id, mark.decision) for mark in reversed(marks) if mark.decision]:
        decision_id, decision = max(judged, key=lambda pair: (not pair[1].late, _SEVERITY[pair[1].verdict]))
        row.update(decision_id=decision_id, verdict=decision.verdict, policy=decision.policy, reason=decision.reason)
        row["judged_late"] = all(_is_late(decision) for _, decision in judged)
    if not runs:
        row["refusal"] = _refusal(call)
        if any(mark.by_provider for mark in answers):
            row.update(ran_inside=True, source=Vantage.GATEWAY)
    else:
        row.update(
            execution_id=_first(marks, "execution_id") or f"exec_{call.id.hex}",
            source=runs[0].vantage,
            outcome=outcome,
            duration_ms=_first(runs, "duration_ms"),
            ran_at=runs[0].at,
        )
    if best := _best(sorted(marks, key=_input_rank), "input"):
        mark, copy = best
        row.update(
            input_digest=None if copy.missing else copy.digest, input_summary=copy.excerpt, input_sighting_id=mark.id
        )
        row["secret_count"] += copy.secret_count
    cut_off = [mark for mark in marks if mark.kind is Kind.START and mark.result]
    if best := _best(runs + answers + cut_off, "result"):
        row.update(_artifact(*best))
        row["secret_count"] += best[1].secret_count
    row["sightings"] = encode_marks(marks, row.get("input_summary"), row.get("artifact_excerpt"))
    return row


def _artifact(mark: Mark, copy: Copy) -> dict[str, Any]:
    return {
        "artifact_sighting_id": mark.id,
        "artifact_source": mark.vantage,
        "artifact_type": copy.type,
        "artifact_kind": copy.kind if mark.kind is Kind.RUN else None,
        "artifact_digest": copy.digest,
        "artifact_bytes": copy.size,
        "artifact_title": copy.title,
        "artifact_excerpt": copy.excerpt,
        "artifact_rows": copy.rows,
        "artifact_at": mark.at,
        "is_structured": copy.is_structured,
        "retained": copy.retained,
        "body_missing": copy.missing,
    }


def as_parent(user: str, call: Call, *, inferred: bool) -> Parent:
    """Where the call took place, by its own marks or else its parent's."""
    parent = call.parent
    return Parent(
        id=call.id,
        inferred=inferred,
        attested=is_attested(call),
        client=_first(call.marks, "client") or (parent.client if parent else None),
        session_id=call.session_id or (parent.session_id if parent else None),
        conversation_id=conversation_of(user, call),
        trace_id=_first(reversed(call.marks), "trace_id") or (parent.trace_id if parent else None),
    )


def conversation_of(user: str, call: Call) -> UUID | None:
    if name := call.session_id or _first(call.marks, "thread"):
        return conversation_id(user, name)
    return call.parent.conversation_id if call.parent else None


def _outcome(runs: list[Mark], answers: list[Mark]) -> Outcome:
    """Where a hook gives no sign, the client's own framing in history may."""
    for run in runs:
        if run.outcome is not Outcome.UNKNOWN:
            return run.outcome
    is_told = answers and (answers[0].is_framed or answers[0].outcome is Outcome.FAILED)
    return answers[0].outcome if is_told else Outcome.UNKNOWN


def _refusal(call: Call) -> Refusal | None:
    """What a client says does not count against a server that has been handed the call."""
    refusal, is_served = call.refusal, call.slots & (PROXY | IN_PROCESS)
    return refusal.refusal if refusal and (not is_served or slot_of(refusal) & is_served) else None


def _input_rank(mark: Mark) -> tuple[int, bool]:
    """A result can show that a value in the input is a secret, and then only the later copy of the input has lost it.

    A client that refuses a call may report less of its input than the model wrote.
    """
    return -(mark.input.secret_count if mark.input else 0), mark.kind is Kind.REFUSAL


def _is_late(decision: Decision) -> bool:
    """Before decisions said so, a late one showed only in that it left the rate limit out."""
    return decision.late or (decision.verdict is not Verdict.DENY and ("rate_limit", "skip") in decision.steps)


def _is_exact(call: Call) -> bool:
    if len(call.marks) > 1:
        return len(tied_groups(call.marks)) == 1
    # A lone client report without an id may yet prove to be a call that we know.
    return bool(call.ids or call.intent or call.slots & (PROXY | IN_PROCESS))


def _best(marks: list[Mark], part: Literal["input", "result"]) -> tuple[Mark, Copy] | None:
    """The first copy that could be scanned, or else the first."""
    first = None
    for mark in marks:
        if copy := getattr(mark, part):
            if copy.digest is not None:
                return mark, copy
            first = first or (mark, copy)
    return first


def _first(marks: Iterable[Mark], field: str) -> Any:
    for mark in marks:
        if (value := getattr(mark, field)) is not None:
            return value
    return None


def without_spare_results(call: Call) -> Call:
    """Let go of each result that can never be the artifact, as ids tie it to a better copy for good."""
    if len(call.marks) < 2 or sum(mark.result is not None and not mark.result.missing for mark in call.marks) < 2:
        return call
    spare = set()
    for group in tied_groups(call.marks):
        has_better = False
        for mark in Call(call.id, group).marks:
            if has_better and mark.result and not mark.result.missing and not call.is_second(mark):
                spare.add(mark.id)
            has_better = has_better or bool(mark.result and mark.result.digest and not is_client_error(mark))
    return Call(call.id, (_superseded(mark) if mark.id in spare else mark for mark in call.marks), call.parent)


def _superseded(mark: Mark) -> Mark:
    assert mark.result
    return replace(mark, result=replace(mark.result, missing=Missing.SUPERSEDED, excerpt=None, title=None))


def digests_kept(call: Call) -> set[bytes]:
    """The bodies that the call refers to. It counts once in each one's `ref_count`."""
    copies = [copy for mark in call.marks for copy in (mark.input, mark.result)]
    return {copy.digest for copy in copies if copy and copy.digest and not copy.missing}
