"""Counting once: which call a new sighting belongs to. Pure; `docs/counting.md` gives the rules in words."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from toolledger.common.sightings import Kind, Vantage
from toolledger.record.ledger.joined_call import (
    CALL_ID,
    IN_PROCESS,
    PROXY,
    SHORT_WAIT,
    TELEMETRY,
    JoinedCall,
    are_start_and_ending,
    differ,
    earliest_end_of,
    has_partial_input,
    is_client_error,
    overlap,
    shared_id,
    slot_of,
    span_of_requester,
    tied_groups,
)
from toolledger.record.ledger.stored_sightings import StoredSighting

MAX_SIGHTINGS = 32
"""Further differing reports of a call that already has them all are taken as repeats."""


class JoinResult(NamedTuple):
    replaced: list[JoinedCall]
    calls: list[JoinedCall]


def join(sighting: StoredSighting, known: Sequence[JoinedCall]) -> JoinResult | None:
    """Place `sighting` among the known calls that share an id or its match. None means that it changes nothing."""
    if not known:
        return None if sighting.kind is Kind.HISTORY else JoinResult([], [_unnamed([sighting])])
    owner = _call_of_other_end(sighting, known) or _owner_by_id(sighting, _with_call_id(sighting, known))
    if _is_repeat(sighting, known, owner) or _is_surplus_history(sighting, known, owner):
        return None

    exact, replaced = _join_exactly(sighting, owner, known)
    parts = _correct_inferences(exact, replaced)
    parts, paired = _join_by_inference(parts, [call for call in known if call not in replaced])
    replaced += paired

    calls = [_named(part, replaced) for part in parts if not _is_history_alone(part)]
    return JoinResult(replaced, calls) if calls else None


def _join_exactly(
    sighting: StoredSighting, owner: JoinedCall | None, known: Sequence[JoinedCall]
) -> tuple[list[StoredSighting], list[JoinedCall]]:
    """The new sighting with all that ids tie to it, and the calls that those were taken from."""
    if group := _group_with_other_end(sighting, owner):
        if sighting.input is None:  # only its start saw the input
            start = next(other for other in group if are_start_and_ending(sighting, other))
            sighting = replace(sighting, match=start.match, bare_match=start.bare_match)
    else:
        group = _group_with(sighting.call_id, owner)
    earlier = [other for other in group if not _belongs_to_next_call(other, sighting, owner)]
    sources = [owner] if owner else []
    for call in known:
        stamped = _group_with(sighting.execution_id, call)
        if not stamped or stamped[0] in earlier or stamped[0] == sighting:
            continue
        if _clash(_unnamed([*earlier, sighting]), _unnamed(stamped)):  # its result only quotes another call's id
            return [*earlier, replace(sighting, execution_id=None)], sources
        return [*earlier, sighting, *stamped], sources if call is owner else [*sources, call]
    return [*earlier, sighting], sources


def _correct_inferences(exact: list[StoredSighting], sources: Sequence[JoinedCall]) -> list[JoinedCall]:
    """The rest of each source stays with the exact group, unless the ids now contradict that. Then it is split off."""
    joined, split_off = _unnamed(exact), []
    for call in sources:
        undone: list[StoredSighting] = []
        for group in tied_groups(other for other in call.sightings if other not in exact):
            if _clash(joined, _unnamed(group)) or _bars_run(joined, _unnamed(group)):
                undone += group
            else:
                joined = _unnamed([*joined.sightings, *group])
        if undone:
            split_off.append(_unnamed(undone))
    return [joined, *split_off]


def _join_by_inference(parts: list[JoinedCall], others: list[JoinedCall]) -> tuple[list[JoinedCall], list[JoinedCall]]:
    """Each part takes in all that it pairs with: unanswered calls first, then the oldest.

    Returns the grown parts, and those of the other calls that they took in.
    """
    parts, others, grown, taken = list(parts), list(others), [], []
    while parts:
        part = parts.pop(0)
        while partners := [other for other in (*parts, *others) if _pairs(part, other)]:
            partner = min(partners, key=lambda other: (other.answered_at is not None, other.began, other.id))
            if partner in parts:
                parts.remove(partner)
            else:
                others.remove(partner)
                taken.append(partner)
            part = _unnamed([*partner.sightings, *part.sightings])
        grown.append(part)
    return grown, taken


def _call_of_other_end(sighting: StoredSighting, known: Sequence[JoinedCall]) -> JoinedCall | None:
    """The call that holds this ending's start, or this start's ending."""
    return next(
        (call for call in known if any(are_start_and_ending(sighting, other) for other in call.sightings)), None
    )


def _with_call_id(sighting: StoredSighting, known: Sequence[JoinedCall]) -> list[JoinedCall]:
    return [call for call in known if sighting.call_id and call.call_id == sighting.call_id]


def _is_surplus_history(sighting: StoredSighting, known: Sequence[JoinedCall], owner: JoinedCall | None) -> bool:
    """There are calls with its id, but none of them can take it."""
    return sighting.kind is Kind.HISTORY and not owner and bool(_with_call_id(sighting, known))


def _is_history_alone(call: JoinedCall) -> bool:
    """History never makes a row."""
    return all(sighting.kind is Kind.HISTORY for sighting in call.sightings)


def _owner_by_id(sighting: StoredSighting, same_id: Sequence[JoinedCall]) -> JoinedCall | None:
    """Some providers reuse call ids, so an id can have several calls, or announce a new one."""
    slot = slot_of(sighting)
    fitting = [
        call for call in same_id if _same_match(sighting, call) or not differ(sighting.session_id, call.session_id)
    ]
    if sighting.kind is Kind.HISTORY:
        alike = [call for call in fitting if _same_match(sighting, call)] or fitting
        unanswered = (call for call in alike if not call.slots & slot)
        return min(unanswered, key=lambda call: (differ(sighting.session_id, call.session_id), call.id), default=None)

    def unlikeliness(call: JoinedCall) -> tuple[object, ...]:
        is_full = bool(call.slots & slot)
        was_answered = call.answered_at is not None and call.answered_at < sighting.at
        is_elsewhere = differ(sighting.session_id, call.session_id)
        distance = (call.began > sighting.at, abs(sighting.at - call.began))
        return is_full or not _same_match(sighting, call), is_elsewhere, was_answered, is_full, distance

    call = min(fitting, key=unlikeliness, default=None)
    if call is None or not call.slots & slot:
        return call
    held = next(other for other in call.sightings if slot_of(other) == slot)
    if slot & TELEMETRY and any(slot_of(other) == slot and _retells(sighting, other) for other in call.sightings):
        return call
    # A transcript ends each call once, as a span does, so a second ending is another call's.
    ends_once = held.vantage is Vantage.TRANSCRIPT or held.span_id is not None
    ends_again = ends_once and Kind.START not in (held.kind, sighting.kind)
    is_new = sighting.kind is Kind.INTENT or ends_again or call.answered_at or held.match != sighting.match
    return None if is_new or differ(held.session_id, sighting.session_id) else call


def _retells(one: StoredSighting, other: StoredSighting) -> bool:
    """Spans with one call id tell of one call if they overlap, and either agree or lie one within the other."""
    is_nested = one.parent_span_id == other.span_id or other.parent_span_id == one.span_id
    may_agree = one.match == other.match or has_partial_input(one) or has_partial_input(other)
    return overlap(one, other) and (is_nested or may_agree)


def _belongs_to_next_call(other: StoredSighting, sighting: StoredSighting, owner: JoinedCall | None) -> bool:
    """History is recorded when its request ends, by which time the next call with that id may have reported."""
    return bool(sighting.kind is Kind.HISTORY and other.at > sighting.at and owner and owner.is_second(other))


def _is_repeat(sighting: StoredSighting, known: Sequence[JoinedCall], owner: JoinedCall | None) -> bool:
    for call in known:
        if any(_is_same_report(sighting, other) for other in call.sightings):
            if sighting.vantage is not Vantage.HOOK:
                return True
            # With a reused id and the same input, a later call's hook sends the very same bytes.
            is_awaited = owner and owner.began > call.began and not owner.slots & slot_of(sighting)
            return not (owner and is_awaited and call.answered_at and _same_match(sighting, owner))
    return owner is not None and len(owner.sightings) >= MAX_SIGHTINGS


def _is_same_report(sighting: StoredSighting, other: StoredSighting) -> bool:
    """A server may report a call's end again. That is no repeat if it has a better basis, such as a result."""
    return other.delivery == sighting.delivery and other.kind is sighting.kind and other.basis <= sighting.basis


def _pairs(one: JoinedCall, other: JoinedCall) -> bool:
    if _clash(one, other) or not _is_same_use(one, other) or _bars_run(one, other):
        return False
    for first, second in ((one, other), (other, one)):
        if first.sightings[0].kind is Kind.HISTORY:
            return second.intent is not None and second.began <= first.began
        if second.intent and second.intent.at > first.began + SHORT_WAIT:
            return False
    if one.endings and other.endings:
        ends = one.endings[0], other.endings[0]
        return max(map(earliest_end_of, ends)) - min(end.at for end in ends) <= SHORT_WAIT
    return one.began <= other.open_until and other.began <= one.open_until


def _is_same_use(one: JoinedCall, other: JoinedCall) -> bool:
    """The same tool and input. The clients that we know name an MCP tool's server, so their bare names are builtins."""
    return one.match == other.match or any(
        (asked.intent and not asked.intent.client and asked.match == served.sightings[0].bare_match)
        or (asked.slots & TELEMETRY and _is_request_of(asked, served))
        for asked, served in ((one, other), (other, one))
    )


def _is_request_of(asked: JoinedCall, served: JoinedCall) -> bool:
    """An MCP request from within a tool's span is that tool's own if it has its name, with or without a prefix."""
    return any(
        outer.span_id
        and (outer.trace_id, outer.span_id) == (inner.trace_id, span_of_requester(inner))
        and outer.tool.endswith(inner.tool)
        for outer in asked.sightings
        for inner in served.sightings
    )


def _clash(one: JoinedCall, other: JoinedCall) -> bool:
    """They cannot be one call: each has its own sighting of some kind, or its own id or session."""
    shared = one.slots & other.slots & ~CALL_ID
    return bool(shared) or differ(one.call_id, other.call_id) or differ(one.session_id, other.session_id)


def _bars_run(one: JoinedCall, other: JoinedCall) -> bool:
    """No run is inferred into a stopped call, except a client's report of the error that it was answered with."""
    for stopped, ran in ((one, other), (other, one)):
        refusal = next((sighting for sighting in stopped.endings if sighting.kind is Kind.REFUSAL), None)
        if not (stop := stopped.denial or refusal):
            continue
        if stop.vantage is Vantage.HOOK:
            is_barred = ran.slots & (PROXY | IN_PROCESS) or any(sighting.kind is Kind.RUN for sighting in ran.endings)
        else:
            is_barred = not all(map(is_client_error, ran.endings))
        if is_barred and (ran.endings or not ran.denial):
            return True
    return False


def _same_match(sighting: StoredSighting, call: JoinedCall) -> bool:
    return any(other.match == sighting.match for other in call.sightings)


def _group_with(id: str | None, call: JoinedCall | None) -> list[StoredSighting]:
    if not (id and call and id in call.ids):
        return []
    return next((g for g in tied_groups(call.sightings) if any(id in (m.call_id, m.execution_id) for m in g)), [])


def _group_with_other_end(sighting: StoredSighting, call: JoinedCall | None) -> list[StoredSighting]:
    if not (call and _call_of_other_end(sighting, [call])):
        return []
    return next(
        group for group in tied_groups(call.sightings) if any(are_start_and_ending(sighting, other) for other in group)
    )


def _unnamed(sightings: list[StoredSighting]) -> JoinedCall:
    """A call under a provisional id. `_named` gives it its row's."""
    return JoinedCall(sightings[0].id, sightings)


def _named(part: JoinedCall, replaced: Sequence[JoinedCall]) -> JoinedCall:
    """A row's id stays with the sighting that made the row, so links to it go on working."""
    sighting_ids = {sighting.id for sighting in part.sightings}
    heir = min((call for call in replaced if call.id in sighting_ids), key=lambda call: call.id, default=None)
    return JoinedCall(heir.id, part.sightings, heir.parent) if heir else JoinedCall(min(sighting_ids), part.sightings)


class Tie(NamedTuple):
    sighting: StoredSighting
    by: str
    """first, call_id, execution_id or inferred."""
    key: str | None


def explain(sightings: Sequence[StoredSighting]) -> list[Tie]:
    """A call's sightings in time order, each with the key that joined it to the others."""
    ordered = sorted(sightings, key=lambda sighting: (sighting.at, sighting.id))
    founders = {group[0].id for group in tied_groups(ordered)}
    ties: list[Tie] = []
    for sighting in ordered:
        key = next(filter(None, (shared_id(sighting, other) for other in ordered if other is not sighting)), None)
        if sighting.id in founders:
            ties.append(Tie(sighting, "inferred" if ties else "first", None))
        else:
            ties.append(Tie(sighting, "call_id" if key and key == sighting.call_id else "execution_id", key))
    return ties
