"""A call: the sightings that are held to be one tool call, and what the join rules ask about them."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from toolledger.common.sightings import Basis, Channel, Kind, Outcome, Vantage, Verdict
from toolledger.record.ledger.stored_sightings import StoredSighting
from toolledger.store.call_effects import Derived

SHORT_WAIT = timedelta(seconds=120)
LONG_WAIT = timedelta(hours=1)

# A call has one place for each kind of sighting from each vantage point. Stored in `tool_calls.slots`.
# A server's or a transcript's start and ending share a place, and their delivery ties them.
INTENT, HOOK_START, HOOK_RUN, PROXY, IN_PROCESS, TRANSCRIPT, CALL_ID, HISTORY = (1 << bit for bit in range(8))
SPAN = 1 << 8
TELEMETRY = sum(SPAN << channel for channel in Channel)
"""All are stored as `SPAN`, as each stored bit doubles the values that a look-up lists."""
_RUN_SLOTS = {
    Vantage.HOOK: HOOK_RUN,
    Vantage.PROXY: PROXY,
    Vantage.IN_PROCESS: IN_PROCESS,
    Vantage.TRANSCRIPT: TRANSCRIPT,
    Vantage.TELEMETRY: SPAN,
}
_REPORTED = (Kind.START, Kind.RUN, Kind.REFUSAL)
_SLOTS = {(kind, vantage): slot for vantage, slot in _RUN_SLOTS.items() for kind in _REPORTED} | {
    (Kind.START, Vantage.HOOK): HOOK_START,
    (Kind.INTENT, Vantage.GATEWAY): INTENT,
    (Kind.HISTORY, Vantage.GATEWAY): HISTORY,
}
_NEAREST_TO_THE_TOOL = (IN_PROCESS, PROXY, HOOK_RUN, TRANSCRIPT, SPAN, HOOK_START, INTENT, HISTORY)
_RANKS = {
    pair: len(Basis) * (2 * _NEAREST_TO_THE_TOOL.index(slot) + (pair[0] is Kind.START)) for pair, slot in _SLOTS.items()
}


def slot_of(sighting: StoredSighting) -> int:
    return _SLOTS[sighting.kind, sighting.vantage] << sighting.channel


def vantages_in(slots: int) -> set[Vantage]:
    return {vantage for (_, vantage), slot in _SLOTS.items() if slots & slot}


def rank_of(sighting: StoredSighting) -> int:
    """Lower is better. Sorting by it is stable, so of two equal copies the first stays."""
    return _RANKS[sighting.kind, sighting.vantage] + sighting.basis + sighting.channel


def is_client_error(sighting: StoredSighting) -> bool:
    """Clients report a denial in the same way as a tool's failure."""
    is_failure = bool(slot_of(sighting) & (HOOK_RUN | TRANSCRIPT | TELEMETRY)) and sighting.outcome is Outcome.FAILED
    return is_failure or sighting.kind is Kind.REFUSAL


def has_partial_input(sighting: StoredSighting) -> bool:
    return sighting.input is not None and sighting.input.is_partial


def overlap(one: StoredSighting, other: StoredSighting) -> bool:
    """By their own times, they were under way at once."""
    starts = (sighting.at - timedelta(milliseconds=sighting.duration_ms or 0) for sighting in (one, other))
    return max(starts) <= min(one.at, other.at)


def span_of_requester(sighting: StoredSighting) -> str | None:
    """The span from within which an MCP request was made."""
    return sighting.parent_span_id if sighting.vantage is not Vantage.TELEMETRY or sighting.channel.is_mcp else None


def earliest_end_of(sighting: StoredSighting) -> datetime:
    """A client may write a result down only when the calls beside it have ended too, as after a long question."""
    return (sighting.started_at if sighting.vantage is Vantage.TRANSCRIPT else None) or sighting.at


class Parent(NamedTuple):
    """The enclosing call, and what an inner call inherits from it."""

    id: UUID
    inferred: bool
    attested: bool
    client: str | None
    session_id: str | None
    conversation_id: UUID | None
    trace_id: str | None


class JoinedCall:
    """Never changed once made. Its id is that of one of its sightings."""

    __slots__ = (
        "answered_at",
        "began",
        "call_id",
        "denial",
        "derived",
        "endings",
        "id",
        "intent",
        "parent",
        "refusal",
        "session_id",
        "sightings",
        "slots",
    )

    def __init__(self, id: UUID, sightings: Iterable[StoredSighting], parent: Parent | None = None) -> None:
        self.id, self.parent = id, parent
        self.derived: Derived | None = None
        """What its row holds, where it was read from one."""
        self.sightings = sorted(sightings, key=rank_of)
        self.began = self.sightings[0].at
        self.slots = 0
        self.endings: list[StoredSighting] = []
        self.refusal: StoredSighting | None = None
        self.intent: StoredSighting | None = None
        self.denial: StoredSighting | None = None
        self.answered_at: datetime | None = None
        self.call_id: str | None = None
        self.session_id: str | None = None
        for sighting in self.sightings:
            self.slots |= slot_of(sighting) | (CALL_ID if sighting.call_id else 0)
            self.began = min(self.began, sighting.at)
            self.call_id = self.call_id or sighting.call_id
            self.session_id = self.session_id or sighting.session_id
            if sighting.decision and sighting.decision.verdict is Verdict.DENY:
                self.denial = sighting
            if sighting.refusal:
                self.refusal = self.refusal or sighting
            if sighting.kind is Kind.RUN or sighting.kind is Kind.REFUSAL:
                self.endings.append(sighting)
            elif sighting.kind is Kind.INTENT:
                self.intent = sighting
            elif sighting.kind is Kind.HISTORY:
                self.answered_at = sighting.at

    @property
    def runs(self) -> list[StoredSighting]:
        """The endings that prove a run. A client's error does not, where the call is known to have been stopped."""
        # A tool's own output can look like a refusal in history, so that alone overrules no report.
        was_stopped = self.denial or (self.refusal and self.refusal.kind is Kind.REFUSAL)
        return [sighting for sighting in self.endings if not (was_stopped and is_client_error(sighting))]

    @property
    def started_at(self) -> datetime | None:
        """By a run that was timed, or else by the start that was seen nearest to the tool."""
        for run in self.runs:
            if run.duration_ms is not None:
                return run.at - timedelta(milliseconds=run.duration_ms)
        # A transcript has the time at which the model asked, which is earlier than the hook's.
        sightings = sorted(self.sightings, key=lambda sighting: sighting.vantage is Vantage.TRANSCRIPT)
        return next(
            filter(
                None, (sighting.at if sighting.kind is Kind.START else sighting.started_at for sighting in sightings)
            ),
            None,
        )

    @property
    def match(self) -> bytes:
        """Where the model knew the tool by its bare name, so will the history that is still to come."""
        best = self.sightings[0]
        if has_partial_input(best):
            best = min(self.sightings, key=has_partial_input)
        return self.intent.match if self.intent and self.intent.match == best.bare_match else best.match

    @property
    def stored_slots(self) -> int:
        return self.slots & ~TELEMETRY | SPAN if self.slots & TELEMETRY else self.slots

    @property
    def open_until(self) -> datetime:
        """The last moment of a sighting that may be paired with it by inference."""
        if self.endings:
            return max(ending.at for ending in self.endings) + SHORT_WAIT
        latest = self.began + LONG_WAIT
        return min(self.answered_at + SHORT_WAIT, latest) if self.answered_at else latest

    @property
    def script_until(self) -> datetime | None:
        """For a script that the model asked for: the last moment of a call that may have run inside it."""
        if not (self.intent and self.intent.runs_script):
            return None
        latest = self.intent.at + LONG_WAIT
        return min(self.answered_at or latest, latest)

    @property
    def ids(self) -> set[str]:
        """Every id by which a sighting may name the call."""
        return {id for sighting in self.sightings for id in ids_of(sighting)}

    def is_second(self, sighting: StoredSighting) -> bool:
        """An earlier sighting already fills its slot."""
        return sighting is not next(other for other in self.sightings if slot_of(other) == slot_of(sighting))

    @property
    def parent_key(self) -> str | None:
        return next((sighting.parent_id for sighting in self.sightings if sighting.parent_id), None)


def ids_of(sighting: StoredSighting) -> list[str]:
    return list(
        filter(None, (sighting.call_id, sighting.execution_id, sighting.item_id if sighting.runs_script else None))
    )


def matches_of(sighting: StoredSighting) -> list[bytes]:
    return [sighting.match, sighting.bare_match] if sighting.bare_match else [sighting.match]


def tied_groups(sightings: Iterable[StoredSighting]) -> list[list[StoredSighting]]:
    """Split sightings into the groups that ids alone tie together, keeping their order."""
    groups: list[list[StoredSighting]] = []
    for sighting in sightings:
        tied = [
            group
            for group in groups
            if any(shared_id(sighting, other) or are_start_and_ending(sighting, other) for other in group)
        ]
        if not tied:
            groups.append([sighting])
            continue
        for group in tied[1:]:
            tied[0] += group
            groups.remove(group)
        tied[0].append(sighting)
    return groups


def are_start_and_ending(one: StoredSighting, other: StoredSighting) -> bool:
    """A start and its ending, from a server or a transcript."""
    return one.delivery == other.delivery and one.kind is not other.kind and slot_of(one) == slot_of(other)


def shared_id(one: StoredSighting, other: StoredSighting) -> str | None:
    if one.call_id and one.call_id == other.call_id:
        return one.call_id
    return one.execution_id if one.execution_id == other.execution_id else None


def differ(one: object, other: object) -> bool:
    """Both sides know the value, and disagree."""
    return one is not None and other is not None and one != other
