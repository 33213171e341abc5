"""A call: the marks that are held to be one tool call, and what the join rules ask about them."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from toolledger.ledger.marks import Mark
from toolledger.sightings import Basis, Kind, Outcome, Vantage, Verdict

SHORT_WAIT = timedelta(seconds=120)
LONG_WAIT = timedelta(hours=1)

# A call has one place for each kind of sighting from each vantage point. Stored in `tool_calls.slots`.
# A server's or a transcript's start and ending share a place, and their delivery ties them.
INTENT, HOOK_START, HOOK_RUN, PROXY, IN_PROCESS, TRANSCRIPT, CALL_ID, HISTORY = (1 << bit for bit in range(8))
_RUN_SLOTS = {
    Vantage.HOOK: HOOK_RUN,
    Vantage.PROXY: PROXY,
    Vantage.IN_PROCESS: IN_PROCESS,
    Vantage.TRANSCRIPT: TRANSCRIPT,
}
_REPORTED = (Kind.START, Kind.RUN, Kind.REFUSAL)
_SLOTS = {(kind, vantage): slot for vantage, slot in _RUN_SLOTS.items() for kind in _REPORTED} | {
    (Kind.START, Vantage.HOOK): HOOK_START,
    (Kind.INTENT, Vantage.GATEWAY): INTENT,
    (Kind.HISTORY, Vantage.GATEWAY): HISTORY,
}
_NEAREST_TO_THE_TOOL = (IN_PROCESS, PROXY, HOOK_RUN, TRANSCRIPT, HOOK_START, INTENT, HISTORY)
_RANKS = {
    pair: len(Basis) * (2 * _NEAREST_TO_THE_TOOL.index(slot) + (pair[0] is Kind.START)) for pair, slot in _SLOTS.items()
}


def slot_of(mark: Mark) -> int:
    return _SLOTS[mark.kind, mark.vantage]


def rank_of(mark: Mark) -> int:
    """Lower is better. Sorting by it is stable, so of two equal copies the first stays."""
    return _RANKS[mark.kind, mark.vantage] + mark.basis


def is_client_error(mark: Mark) -> bool:
    """Clients report a denial in the same way as a tool's failure."""
    is_failure = bool(slot_of(mark) & (HOOK_RUN | TRANSCRIPT)) and mark.outcome is Outcome.FAILED
    return is_failure or mark.kind is Kind.REFUSAL


class Parent(NamedTuple):
    """The enclosing call, and what an inner call inherits from it."""

    id: UUID
    inferred: bool
    attested: bool
    client: str | None
    session_id: str | None
    conversation_id: UUID | None
    trace_id: str | None


class Call:
    """Never changed once made. Its id is that of one of its marks."""

    __slots__ = (
        "answered_at",
        "began",
        "call_id",
        "denial",
        "endings",
        "id",
        "intent",
        "marks",
        "parent",
        "refusal",
        "session_id",
        "slots",
    )

    def __init__(self, id: UUID, marks: Iterable[Mark], parent: Parent | None = None) -> None:
        self.id, self.parent = id, parent
        self.marks = sorted(marks, key=rank_of)
        self.began = self.marks[0].at
        self.slots = 0
        self.endings: list[Mark] = []
        self.refusal: Mark | None = None
        self.intent: Mark | None = None
        self.denial: Mark | None = None
        self.answered_at: datetime | None = None
        self.call_id: str | None = None
        self.session_id: str | None = None
        for mark in self.marks:
            self.slots |= slot_of(mark) | (CALL_ID if mark.call_id else 0)
            self.began = min(self.began, mark.at)
            self.call_id = self.call_id or mark.call_id
            self.session_id = self.session_id or mark.session_id
            if mark.decision and mark.decision.verdict is Verdict.DENY:
                self.denial = mark
            if mark.refusal:
                self.refusal = self.refusal or mark
            if mark.kind is Kind.RUN or mark.kind is Kind.REFUSAL:
                self.endings.append(mark)
            elif mark.kind is Kind.INTENT:
                self.intent = mark
            elif mark.kind is Kind.HISTORY:
                self.answered_at = mark.at

    @property
    def runs(self) -> list[Mark]:
        """The endings that prove a run. A client's error does not, where the call is known to have been stopped."""
        # A tool's own output can look like a refusal in history, so that alone overrules no report.
        was_stopped = self.denial or (self.refusal and self.refusal.kind is Kind.REFUSAL)
        return [mark for mark in self.endings if not (was_stopped and is_client_error(mark))]

    @property
    def started_at(self) -> datetime | None:
        """By a run that was timed, or else by the start that was seen nearest to the tool."""
        for run in self.runs:
            if run.duration_ms is not None:
                return run.at - timedelta(milliseconds=run.duration_ms)
        # A transcript has the time at which the model asked, which is earlier than the hook's.
        marks = sorted(self.marks, key=lambda mark: mark.vantage is Vantage.TRANSCRIPT)
        return next(filter(None, (mark.at if mark.kind is Kind.START else mark.started_at for mark in marks)), None)

    @property
    def match(self) -> bytes:
        """Where the model knew the tool by its bare name, so will the history that is still to come."""
        best = self.marks[0]
        return self.intent.match if self.intent and self.intent.match == best.bare_match else best.match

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
        return {id for mark in self.marks for id in ids_of(mark)}

    def is_second(self, mark: Mark) -> bool:
        """An earlier mark already fills its slot."""
        return mark is not next(other for other in self.marks if slot_of(other) == slot_of(mark))

    @property
    def parent_key(self) -> str | None:
        return next((mark.parent_id for mark in self.marks if mark.parent_id), None)


def ids_of(mark: Mark) -> list[str]:
    return list(filter(None, (mark.call_id, mark.execution_id, mark.item_id if mark.runs_script else None)))


def matches_of(mark: Mark) -> list[bytes]:
    return [mark.match, mark.bare_match] if mark.bare_match else [mark.match]


def tied_groups(marks: Iterable[Mark]) -> list[list[Mark]]:
    """Split marks into the groups that ids alone tie together, keeping their order."""
    groups: list[list[Mark]] = []
    for mark in marks:
        tied = [group for group in groups if any(shared_id(mark, other) or are_twins(mark, other) for other in group)]
        if not tied:
            groups.append([mark])
            continue
        for group in tied[1:]:
            tied[0] += group
            groups.remove(group)
        tied[0].append(mark)
    return groups


def are_twins(one: Mark, other: Mark) -> bool:
    """A start and its ending, from a server or a transcript."""
    return one.delivery == other.delivery and one.kind is not other.kind and slot_of(one) == slot_of(other)


def shared_id(one: Mark, other: Mark) -> str | None:
    if one.call_id and one.call_id == other.call_id:
        return one.call_id
    return one.execution_id if one.execution_id == other.execution_id else None


def differ(one: object, other: object) -> bool:
    """Both sides know the value, and disagree."""
    return one is not None and other is not None and one != other
