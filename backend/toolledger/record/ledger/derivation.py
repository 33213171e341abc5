"""Works out a call's place, effects and risks from its sightings, its input and its session's first place."""

from collections.abc import Mapping
from contextlib import suppress
from functools import reduce
from typing import Any
from uuid import UUID

from toolledger.common import jsondoc
from toolledger.common.offload import offload
from toolledger.common.places import NOWHERE, Place
from toolledger.common.sightings import HINT_NAMES, Hints, Outcome, Tool, Verdict
from toolledger.record.ledger.changes import Changes
from toolledger.record.ledger.joined_call import TELEMETRY, JoinedCall, has_partial_input
from toolledger.record.ledger.session_places import load_places
from toolledger.record.ledger.working_set import WorkingSet
from toolledger.rules import effects
from toolledger.rules.effects import EffectKind
from toolledger.store.bodies import Body, CorruptBody, read_bodies
from toolledger.store.call_effects import (
    NOT_KEPT,
    PARTIAL,
    Derived,
    TargetChange,
    effects_of,
    keys_of,
    packed,
    targets_of,
)
from toolledger.store.database import Connection
from toolledger.store.tables.effects import EffectKeyRow, Flag

Row = dict[str, Any]
"""The columns that `projection.project` gives."""

_BYTES_AT_ONCE = 16 * 1024 * 1024
_FLAGS = {
    EffectKind.WRITE: Flag.FILE_CHANGE.value,
    EffectKind.DELETE: (Flag.FILE_CHANGE | Flag.DELETION).value,
    EffectKind.HOST: Flag.HOST.value,
    EffectKind.PACKAGE: Flag.PACKAGE.value,
}
_NO_CHANGE = ~Flag.FILE_CHANGE.value
_Read = tuple[str | None, str | None, int, list[str] | None]
"""What an input says, whether or not the call ran: the last four columns of `Derived`."""


async def derive(
    connection: Connection, working_set: WorkingSet, rows: Mapping[UUID, Row], bodies: Mapping[bytes, Body]
) -> dict[UUID, Derived]:
    """An input is parsed only where it is new, or its call has moved or is in doubt."""
    conversations = [row["conversation_id"] for row in rows.values()]
    await load_places(connection, [(working_set.workspace, working_set.places, conversations)])
    places: dict[UUID, Place] = {}
    read: dict[UUID, _Read] = {}
    for id, row in rows.items():
        call, first = working_set.calls[id], working_set.places.get(row["conversation_id"])
        places[id] = own_place(call).in_session(first.place if first else None)
        was = working_set.stored.get(id)
        if not row.get("input_digest"):
            read[id] = _without_input(was.derived if was else None)
        elif was and was.derived and id not in working_set.doubted and _reads_alike(was, call, places[id]):
            read[id] = was.derived.effects, was.derived.effects_unknown, _flags_read(was.derived), was.derived.risks

    def parse(ids: list[UUID], inputs: Mapping[bytes, bytes]) -> dict[UUID, _Read]:
        calls = working_set.calls
        return {id: _read(rows[id], inputs.get(rows[id]["input_digest"]), places[id], _hints(calls[id])) for id in ids}

    for ids, size in _by_size([working_set.calls[id] for id in rows if id not in read]):
        inputs = await _inputs(connection, working_set.workspace, {rows[id]["input_digest"] for id in ids}, bodies)
        read |= await offload(size, lambda: parse(ids, inputs))  # noqa: B023
    for id, row in rows.items():
        if _shows_part_of_input(working_set.calls[id], row):
            read[id] = read[id][0], PARTIAL, *read[id][2:]
    return {id: _derived(row, places[id], *read[id]) for id, row in rows.items()}


def _shows_part_of_input(call: JoinedCall, row: Row) -> bool:
    if not (call.slots & TELEMETRY and row.get("input_digest")):
        return False
    return any(sighting.id == row["input_sighting_id"] and has_partial_input(sighting) for sighting in call.sightings)


def own_place(call: JoinedCall) -> Place:
    """Where it began, as a command may change the folder or the branch. A transcript's entry has its start's place."""
    known = [(sighting.started_at or sighting.at, sighting.place) for sighting in call.sightings if sighting.place]
    if len(known) < 2:
        return known[0][1] if known else NOWHERE
    return reduce(Place.completed_by, (place for _, place in sorted(known, key=lambda one: (not one[1].cwd, one[0]))))


def _hints(call: JoinedCall) -> Hints | None:
    return next((sighting.hints for sighting in call.sightings if sighting.hints), None)


def _reads_alike(was: JoinedCall, call: JoinedCall, place: Place) -> bool:
    assert was.derived
    inputs = {sighting.input for sighting in (*was.sightings, *call.sightings) if sighting.input}
    tools = {(sighting.tool, sighting.server) for sighting in (*was.sightings, *call.sightings)}
    is_there = (was.derived.cwd, was.derived.root or was.derived.cwd) == (place.cwd, place.root or place.cwd)
    is_same_call = len(inputs) == len(tools) == 1 and _hints(was) == _hints(call)
    return is_there and is_same_call and was.derived.effects_unknown != NOT_KEPT


def _flags_read(derived: Derived) -> int:
    """Before the call's outcome was taken into account."""
    flags = derived.effect_flags & ~Flag.ATTEMPT.value
    return reduce(int.__or__, (_FLAGS.get(kind, 0) for kind, _ in effects_of(derived)), flags)


def _without_input(was: Derived | None) -> _Read:
    """Targets are the input's text, and go with it. What kind of thing the call did stays."""
    return (None, NOT_KEPT, was.effect_flags & ~Flag.ATTEMPT.value, was.risks) if was else (None, NOT_KEPT, 0, None)


def _by_size(calls: list[JoinedCall]) -> list[tuple[list[UUID], int]]:
    """Groups whose inputs fit in memory together, each with about its size."""
    groups: list[tuple[list[UUID], int]] = []
    for call in calls:
        ids, size = groups.pop() if groups and groups[-1][1] < _BYTES_AT_ONCE else ([], 0)
        ids.append(call.id)
        groups.append((ids, size + max(sighting.input.size for sighting in call.sightings if sighting.input)))
    return groups


async def _inputs(
    connection: Connection, workspace: str, digests: set[bytes], in_hand: Mapping[bytes, Body]
) -> dict[bytes, bytes]:
    inputs = {digest: in_hand[digest].data for digest in digests if digest in in_hand}
    if not (stored := digests - inputs.keys()):
        return inputs
    with suppress(CorruptBody):
        return inputs | await read_bodies(connection, workspace, stored)
    for digest in stored:  # a damaged body must not keep other calls from being recorded
        with suppress(CorruptBody):
            inputs |= await read_bodies(connection, workspace, [digest])
    return inputs


def _read(row: Row, input: bytes | None, place: Place, hints: Hints | None) -> _Read:
    if input is None:
        return _without_input(None)
    tool = Tool(row["tool"], jsondoc.loads_kept(input), row["server"])
    doings = effects.of_call(tool, place.cwd, place.root, hints and dict(zip(HINT_NAMES, hints, strict=True)))
    flags = Flag.SENDS_DATA.value if doings.sends_data else 0
    if effects.action_of(tool) is effects.Action.SHELL:
        flags |= Flag.COMMAND.value
    for kind, _ in doings.effects:
        flags |= _FLAGS.get(kind, 0)
    return packed(doings.effects), doings.unknown, flags, doings.risk_names or None


def _derived(
    row: Row, place: Place, packed_effects: str | None, unknown: str | None, flags: int, risks: list[str] | None
) -> Derived:
    if _is_attempt(row):
        flags = flags & _NO_CHANGE | Flag.ATTEMPT.value
    root = None if place.root == place.cwd else place.root
    return Derived(place.project, place.cwd, root, place.branch, place.machine, packed_effects, unknown, flags, risks)


def _is_attempt(row: Row) -> bool:
    """A start alone proves nothing: no hook reports it when the user turns the call down."""
    if row["failed"] or row.get("outcome") is Outcome.CANCELLED:
        return True
    was_stopped = row.get("refusal") or row.get("verdict") is Verdict.DENY
    is_answered = row.get("artifact_source") == "gateway"
    return row["state"] == "intended" and bool(was_stopped or not is_answered)


def follow(changes: Changes, workspace: str, id: UUID, old: Derived | None, new: Derived | None) -> None:
    """Bring the call's keys and the rollup of targets in line with its row."""
    if old == new:
        return
    old_keys, new_keys = (keys_of(workspace, derived) if derived else set() for derived in (old, new))
    for keys, action in ((old_keys - new_keys, changes.delete), (new_keys - old_keys, changes.insert)):
        for key in keys:
            action(EffectKeyRow, {"key": key, "id": id})
    old_targets, new_targets = (targets_of(derived) if derived else set() for derived in (old, new))
    for targets, sign in ((old_targets - new_targets, -1), (new_targets - old_targets, 1)):
        for target in targets:
            changes.count_target(workspace, TargetChange(*target, id, sign))
