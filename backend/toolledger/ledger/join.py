"""Counting once: which call a new sighting belongs to. Pure; `docs/counting.md` gives the rules in words."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from toolledger.ledger.call import (
    CALL_ID,
    IN_PROCESS,
    PROXY,
    SHORT_WAIT,
    Call,
    are_twins,
    differ,
    is_client_error,
    shared_id,
    slot_of,
    tied_groups,
)
from toolledger.ledger.marks import Mark
from toolledger.sightings import Kind, Vantage

MAX_MARKS = 32
"""Further differing reports of a call that already has them all are taken as repeats."""


class Joined(NamedTuple):
    replaced: list[Call]
    calls: list[Call]


def join(mark: Mark, known: Sequence[Call]) -> Joined | None:
    """Place `mark` among the known calls that share an id or its match. None means that it changes nothing."""
    if not known:
        return None if mark.kind is Kind.HISTORY else Joined([], [_unnamed([mark])])
    owner = _call_of_other_end(mark, known) or _owner_by_id(mark, _with_call_id(mark, known))
    if _is_repeat(mark, known, owner) or _is_surplus_history(mark, known, owner):
        return None

    exact, replaced = _join_exactly(mark, owner, known)
    parts = _correct_inferences(exact, replaced)
    parts, paired = _join_by_inference(parts, [call for call in known if call not in replaced])
    replaced += paired

    calls = [_named(part, replaced) for part in parts if not _is_history_alone(part)]
    return Joined(replaced, calls) if calls else None


def _join_exactly(mark: Mark, owner: Call | None, known: Sequence[Call]) -> tuple[list[Mark], list[Call]]:
    """The new sighting with all that ids tie to it, and the calls that those were taken from."""
    if group := _group_with_other_end(mark, owner):
        if mark.input is None:  # only its start saw the input
            start = next(other for other in group if are_twins(mark, other))
            mark = replace(mark, match=start.match, bare_match=start.bare_match)
    else:
        group = _group_with(mark.call_id, owner)
    earlier = [other for other in group if not _belongs_to_next_call(other, mark, owner)]
    sources = [owner] if owner else []
    for call in known:
        stamped = _group_with(mark.execution_id, call)
        if not stamped or stamped[0] in earlier or stamped[0] == mark:
            continue
        if _clash(_unnamed([*earlier, mark]), _unnamed(stamped)):  # its result only quotes another call's id
            return [*earlier, replace(mark, execution_id=None)], sources
        return [*earlier, mark, *stamped], sources if call is owner else [*sources, call]
    return [*earlier, mark], sources


def _correct_inferences(exact: list[Mark], sources: Sequence[Call]) -> list[Call]:
    """The rest of each source stays with the exact group, unless the ids now contradict that. Then it is split off."""
    joined, split_off = _unnamed(exact), []
    for call in sources:
        undone: list[Mark] = []
        for group in tied_groups(other for other in call.marks if other not in exact):
            if _clash(joined, _unnamed(group)) or _bars_run(joined, _unnamed(group)):
                undone += group
            else:
                joined = _unnamed([*joined.marks, *group])
        if undone:
            split_off.append(_unnamed(undone))
    return [joined, *split_off]


def _join_by_inference(parts: list[Call], others: list[Call]) -> tuple[list[Call], list[Call]]:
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
            part = _unnamed([*partner.marks, *part.marks])
        grown.append(part)
    return grown, taken


def _call_of_other_end(mark: Mark, known: Sequence[Call]) -> Call | None:
    """The call that holds this ending's start, or this start's ending."""
    return next((call for call in known if any(are_twins(mark, other) for other in call.marks)), None)


def _with_call_id(mark: Mark, known: Sequence[Call]) -> list[Call]:
    return [call for call in known if mark.call_id and call.call_id == mark.call_id]


def _is_surplus_history(mark: Mark, known: Sequence[Call], owner: Call | None) -> bool:
    """There are calls with its id, but none of them can take it."""
    return mark.kind is Kind.HISTORY and not owner and bool(_with_call_id(mark, known))


def _is_history_alone(call: Call) -> bool:
    """History never makes a row."""
    return all(mark.kind is Kind.HISTORY for mark in call.marks)


def _owner_by_id(mark: Mark, same_id: Sequence[Call]) -> Call | None:
    """Some providers reuse call ids, so an id can have several calls, or announce a new one."""
    slot = slot_of(mark)
    fitting = [call for call in same_id if _same_match(mark, call) or not differ(mark.session_id, call.session_id)]
    if mark.kind is Kind.HISTORY:
        alike = [call for call in fitting if _same_match(mark, call)] or fitting
        unanswered = (call for call in alike if not call.slots & slot)
        return min(unanswered, key=lambda call: (differ(mark.session_id, call.session_id), call.id), default=None)

    def unlikeliness(call: Call) -> tuple[object, ...]:
        is_full = bool(call.slots & slot)
        was_answered = call.answered_at is not None and call.answered_at < mark.at
        is_elsewhere = differ(mark.session_id, call.session_id)
        distance = (call.began > mark.at, abs(mark.at - call.began))
        return is_full or not _same_match(mark, call), is_elsewhere, was_answered, is_full, distance

    call = min(fitting, key=unlikeliness, default=None)
    if call is None or not call.slots & slot:
        return call
    held = next(other for other in call.marks if slot_of(other) == slot)
    # A transcript ends each call once, so a second ending is another call's.
    ends_again = held.vantage is Vantage.TRANSCRIPT and Kind.START not in (held.kind, mark.kind)
    is_new = mark.kind is Kind.INTENT or ends_again or call.answered_at or held.match != mark.match
    return None if is_new or differ(held.session_id, mark.session_id) else call


def _belongs_to_next_call(other: Mark, mark: Mark, owner: Call | None) -> bool:
    """History is recorded when its request ends, by which time the next call with that id may have reported."""
    return bool(mark.kind is Kind.HISTORY and other.at > mark.at and owner and owner.is_second(other))


def _is_repeat(mark: Mark, known: Sequence[Call], owner: Call | None) -> bool:
    for call in known:
        if any(_is_same_report(mark, other) for other in call.marks):
            if mark.vantage is not Vantage.HOOK:
                return True
            # With a reused id and the same input, a later call's hook sends the very same bytes.
            is_awaited = owner and owner.began > call.began and not owner.slots & slot_of(mark)
            return not (owner and is_awaited and call.answered_at and _same_match(mark, owner))
    return owner is not None and len(owner.marks) >= MAX_MARKS


def _is_same_report(mark: Mark, other: Mark) -> bool:
    """A server may report a call's end again. That is no repeat if it has a better basis, such as a result."""
    return other.delivery == mark.delivery and other.kind is mark.kind and other.basis <= mark.basis


def _pairs(one: Call, other: Call) -> bool:
    if _clash(one, other) or not _is_same_use(one, other) or _bars_run(one, other):
        return False
    for first, second in ((one, other), (other, one)):
        if first.marks[0].kind is Kind.HISTORY:
            return second.intent is not None and second.began <= first.began
        if second.intent and second.intent.at > first.began + SHORT_WAIT:
            return False
    if one.endings and other.endings:
        return abs(one.endings[0].at - other.endings[0].at) <= SHORT_WAIT
    return one.began <= other.open_until and other.began <= one.open_until


def _is_same_use(one: Call, other: Call) -> bool:
    """The same tool and input. The clients that we know name an MCP tool's server, so their bare names are builtins."""
    return one.match == other.match or any(
        asked.intent and not asked.intent.client and asked.match == served.marks[0].bare_match
        for asked, served in ((one, other), (other, one))
    )


def _clash(one: Call, other: Call) -> bool:
    """They cannot be one call: each has its own sighting of some kind, or its own id or session."""
    shared = one.slots & other.slots & ~CALL_ID
    return bool(shared) or differ(one.call_id, other.call_id) or differ(one.session_id, other.session_id)


def _bars_run(one: Call, other: Call) -> bool:
    """No run is inferred into a stopped call, except a client's report of the error that it was answered with."""
    for stopped, ran in ((one, other), (other, one)):
        refusal = next((mark for mark in stopped.endings if mark.kind is Kind.REFUSAL), None)
        if not (stop := stopped.denial or refusal):
            continue
        if stop.vantage is Vantage.HOOK:
            is_barred = ran.slots & (PROXY | IN_PROCESS) or any(mark.kind is Kind.RUN for mark in ran.endings)
        else:
            is_barred = not all(map(is_client_error, ran.endings))
        if is_barred and (ran.endings or not ran.denial):
            return True
    return False


def _same_match(mark: Mark, call: Call) -> bool:
    return any(other.match == mark.match for other in call.marks)


def _group_with(id: str | None, call: Call | None) -> list[Mark]:
    if not (id and call and id in call.ids):
        return []
    return next((g for g in tied_groups(call.marks) if any(id in (m.call_id, m.execution_id) for m in g)), [])


def _group_with_other_end(mark: Mark, call: Call | None) -> list[Mark]:
    if not (call and _call_of_other_end(mark, [call])):
        return []
    return next(group for group in tied_groups(call.marks) if any(are_twins(mark, other) for other in group))


def _unnamed(marks: list[Mark]) -> Call:
    """A call under a provisional id. `_named` gives it its row's."""
    return Call(marks[0].id, marks)


def _named(part: Call, replaced: Sequence[Call]) -> Call:
    """A row's id stays with the mark that made the row, so links to it go on working."""
    mark_ids = {mark.id for mark in part.marks}
    heir = min((call for call in replaced if call.id in mark_ids), key=lambda call: call.id, default=None)
    return Call(heir.id, part.marks, heir.parent) if heir else Call(min(mark_ids), part.marks)


class Tie(NamedTuple):
    mark: Mark
    by: str
    """first, call_id, execution_id or inferred."""
    key: str | None


def explain(marks: Sequence[Mark]) -> list[Tie]:
    """A call's marks in time order, each with the key that joined it to the others."""
    ordered = sorted(marks, key=lambda mark: (mark.at, mark.id))
    founders = {group[0].id for group in tied_groups(ordered)}
    ties: list[Tie] = []
    for mark in ordered:
        key = next(filter(None, (shared_id(mark, other) for other in ordered if other is not mark)), None)
        if mark.id in founders:
            ties.append(Tie(mark, "inferred" if ties else "first", None))
        else:
            ties.append(Tie(mark, "call_id" if key and key == mark.call_id else "execution_id", key))
    return ties
