"""What a transcript or telemetry tells again after another vantage point has, apart from calls that can be joined."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from uuid import UUID

from asyncpg import Record

from toolledger.common.ids import conversation_id, first_id_at, time_of
from toolledger.common.offload import offload
from toolledger.common.principal import Principal
from toolledger.common.sightings import EventKind, HookEvent, Vantage
from toolledger.record.ledger.screening import Screen, said_in
from toolledger.rules.clients import CLIENTS
from toolledger.rules.scanning import ScanFailed
from toolledger.store.database import Database

WINDOW = timedelta(minutes=10)
"""A hook has the server's time and a transcript the client's, and a prompt may wait in a queue between the two."""

_COMPARED_CHARACTERS = 100
_TURN_ENDS = (EventKind.PROMPT, EventKind.REPLY)
_EXPANDING = timedelta(seconds=10)
"""From a typed command to the prompt that it stands for."""

_REPORTED = """
SELECT event.* FROM unnest($2::uuid[], $3::uuid[], $4::uuid[]) AS span(conversation, low, high),
LATERAL (SELECT conversation_id, id, vantage, kind, agent_id, skill, text_excerpt FROM plugin_usage_events
         WHERE (workspace, conversation_id) = ($1, span.conversation) AND id BETWEEN low AND high AND vantage <> $5
         OFFSET 0) AS event
"""


async def without_repeats(
    database: Database, screen: Screen, principal: Principal, imported: Sequence[HookEvent]
) -> list[HookEvent]:
    """The events to record, less each prompt, reply and use of a skill that another vantage point has reported."""
    by_conversation: defaultdict[UUID, list[HookEvent]] = defaultdict(list)
    for one in imported:
        if one.session_id and (one.text or one.skill or _cannot_be_joined(one)):
            by_conversation[conversation_id(principal.user, one.session_id)].append(one)
    if not by_conversation:
        return list(imported)
    times = [[one.at for one in own] for own in by_conversation.values()]
    lows, highs = [first_id_at(min(own) - WINDOW) for own in times], [first_id_at(max(own) + WINDOW) for own in times]
    async with database.transaction() as connection:
        rows = await connection.fetch(
            _REPORTED, principal.workspace, list(by_conversation), lows, highs, imported[0].vantage
        )
    reported: defaultdict[UUID, list[Record]] = defaultdict(list)
    for row in rows:
        reported[row["conversation_id"]].append(row)

    def repeats() -> set[int]:
        return {id(event) for key in reported for event in _repeats(screen, by_conversation[key], reported[key])}

    size = sum(len(one.text or "") for key in reported for one in by_conversation[key]) + 256 * len(rows)
    dropped = await offload(size, repeats)
    return [one for one in imported if id(one) not in dropped]


def _repeats(screen: Screen, imported: Sequence[HookEvent], reported: Sequence[Record]) -> list[HookEvent]:
    """The events of one conversation that say nothing new. A skill that is no news is taken off its event."""
    times: defaultdict[object, list[datetime]] = defaultdict(list)
    for row in reported:
        for fact in (row["skill"], _saying(row["kind"], row["agent_id"], row["text_excerpt"])):
            times[fact].append(time_of(row["id"]))
    repeats, others = list[HookEvent](), list[HookEvent]()
    has_tool_hooks = any(row["kind"] == EventKind.TOOL for row in reported)
    for event in imported:
        if event.skill and _take_nearest(times[event.skill], event.at):
            event.skill = None
        if event.text:
            is_repeat = _take_nearest(times[_saying(event.kind, event.agent_id, _excerpt(screen, event))], event.at)
        else:
            is_repeat = not (event.skill or event.sighting) or (has_tool_hooks and _cannot_be_joined(event))
        (repeats if is_repeat else others).append(event)
    commands = [at for fact, own in times.items() if _is_command(fact) for at in own]
    hooked = (row for row in reported if row["vantage"] == Vantage.HOOK and row["kind"] in _TURN_ENDS)
    turns = sorted((time_of(row["id"]), row["kind"]) for row in hooked)
    return repeats + [event for event in others if _is_told_otherwise(event, commands, turns)]


def _is_command(fact: object) -> bool:
    return isinstance(fact, tuple) and fact[0] and fact[2].startswith("/")


def _is_told_otherwise(event: HookEvent, commands: list[datetime], turns: list[tuple[datetime, str]]) -> bool:
    """A hook has a template's name where the transcript has its text, or a turn's replies as one."""
    if event.kind is EventKind.PROMPT:
        return _take_nearest(commands, event.at, _EXPANDING)
    is_joined = event.client in CLIENTS and CLIENTS[event.client].joins_replies
    if event.kind is not EventKind.REPLY or event.agent_id or not is_joined:
        return False
    return next((kind for at, kind in turns if at >= event.at), None) == EventKind.REPLY


def _cannot_be_joined(event: HookEvent) -> bool:
    """A call without an id or an input, which hooks in its session will have reported whole."""
    return event.sighting is not None and not event.call_id and "input" in event.sighting.partial_parts


def _saying(kind: str, agent_id: str | None, excerpt: str | None) -> tuple[bool, str | None, str] | None:
    """Who said it and how it begins, once redacted. Hooks trim their text, so white space does not count."""
    is_users = kind in (EventKind.PROMPT, EventKind.NOTICE)
    return (is_users, agent_id, "".join(excerpt.split())[:_COMPARED_CHARACTERS]) if excerpt else None


def _excerpt(screen: Screen, event: HookEvent) -> str:
    try:
        return said_in(event.kind, screen.keep(event.text).value)[1] or " "
    except ScanFailed:
        return " "


def _take_nearest(times: list[datetime], at: datetime, within: timedelta = WINDOW) -> bool:
    """A report is used up, so that it stands for one entry only."""
    nearest = min(times, key=lambda time: abs(time - at), default=None)
    if nearest is None or abs(nearest - at) > within:
        return False
    times.remove(nearest)
    return True
