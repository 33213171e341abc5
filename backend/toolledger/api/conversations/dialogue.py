"""Which rows are a conversation's steps. Of a prompt or a reply that several places saw, one copy is shown.

Each rule looks only at a row's neighbours, so a page does not depend on where it starts.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Select, case, exists, func, literal_column, select, true
from sqlalchemy.orm import aliased
from sqlmodel import col

from toolledger.api.calls.events import select_events
from toolledger.api.calls.loaders import same_agent
from toolledger.api.requests.loaders import select_requests
from toolledger.record.followers.rollup.counts import IS_TURN, REQUESTS
from toolledger.store.call_rows import select_calls
from toolledger.store.tables.calls import CallRow
from toolledger.store.tables.events import EventRow
from toolledger.store.tables.requests import RequestRow
from toolledger.store.tables.rollups import IS_SAID

REQUESTS_SEARCHED = 200
"""How far back a thread's previous turn is looked for."""

NEW, AGAIN = "new", "again"

_Call: Any = CallRow
_NEAR_MILLISECONDS = 15_000
_Event: Any = EventRow
_Request: Any = RequestRow
_spawner: Any = aliased(CallRow, name="spawner")
_other_event: Any = aliased(EventRow, name="other_event")
_other_request: Any = aliased(RequestRow, name="other_request")
_FIRST_ID: Any = literal_column("'00000000-0000-0000-0000-000000000000'::uuid")
_PROMPT: Any = literal_column("'prompt'")
_NOTICE: Any = literal_column("'notice'")


@dataclass(frozen=True, slots=True)
class Scope:
    """One sub-agent's part of a conversation, or else all that is not folded under a call."""

    workspace: str
    conversation_id: Any
    agent_id: str | None = None

    def calls(self) -> Select[Any]:
        return select_calls(self.workspace).where(*self._holds(_Call), col(CallRow.parent_id).is_(None))

    def events(self) -> Select[Any]:
        """Hooks report prompts as they were typed, and only the last reply to each."""
        return select_events(self.workspace).where(*self._holds(_Event), IS_SAID, _is_shown())

    def notices(self) -> Select[Any]:
        return select_events(self.workspace).where(*self._holds(_Event), col(EventRow.kind) == _NOTICE)

    def turns(self) -> Select[Any]:
        """`brings_prompt` is `NEW` or `AGAIN` where a turn has a prompt that no hook reported, and else null."""
        turns = select_requests(self.workspace).where(*self._holds(_Request), IS_TURN)
        return turns.add_columns(_brings_prompt().label("brings_prompt"), _shows_notice().label("shows_notice"))

    def failures(self) -> Select[Any]:
        return select_requests(self.workspace).where(*self._holds(_Request), REQUESTS["failed_requests"])

    def _holds(self, table: Any) -> tuple[ColumnElement[bool], ...]:
        if self.agent_id is not None:
            return table.conversation_id == self.conversation_id, table.agent_id == self.agent_id
        return table.conversation_id == self.conversation_id, _is_unfolded(table)


@cache
def _is_unfolded(table: Any) -> Any:
    spawner = select(_spawner.id).where(
        *(_spawner.workspace == table.workspace, same_agent(_spawner.spawned_agent_id, table.agent_id)),
        *(_spawner.agent_id.is_distinct_from(table.agent_id), _spawner.conversation_id == table.conversation_id),
    )
    return table.agent_id.is_(None) | ~_any(spawner, table)


@cache
def _is_shown() -> Any:
    is_only_reply = col(EventRow.text_excerpt).is_not(None) & ~_follows_a_turn()
    return ~_repeats_a_hook() & ((col(EventRow.kind) == _PROMPT) | is_only_reply)


def _any(rows: Select[Any], *outer: Any) -> ColumnElement[bool]:
    """The fence makes it a probe for each outer row."""
    return exists(rows.correlate(*outer).offset(0))


def _beside(other: Any, row: Any, *columns: Any) -> Select[Any]:
    return select(*columns or [other.id]).where(
        other.workspace == row.workspace, other.conversation_id == row.conversation_id
    )


def _said_beside(row: Any) -> Select[Any]:
    return _beside(_other_event, row).where(_other_event.kind.in_([_PROMPT, literal_column("'reply'")]))


def _near(other: Any, row: Any) -> ColumnElement[bool]:
    own = func.milliseconds_of(row.id)
    earliest, latest = func.greatest(own - _NEAR_MILLISECONDS, 0), own + _NEAR_MILLISECONDS
    near: ColumnElement[bool] = other.id.between(func.first_id_at(earliest), func.first_id_at(latest))
    return near


def _repeats_a_hook() -> ColumnElement[bool]:
    """Or, as a transcript's, repeats telemetry. The names of the three are in that order."""
    same = _said_beside(_Event).where(
        _near(_other_event, _Event),
        *(_other_event.vantage < _Event.vantage, _other_event.kind == _Event.kind),
        _other_event.text_excerpt.is_not_distinct_from(_Event.text_excerpt),
    )
    return (col(EventRow.vantage) != "hook") & _any(same, _Event)


def _follows_a_turn() -> ColumnElement[bool]:
    """The gateway then has the reply, and those before it."""
    asked = _said_beside(_Event).where(_other_event.kind == _PROMPT, _other_event.id < _Event.id)
    since = asked.order_by(_other_event.id.desc()).limit(1).correlate(_Event).scalar_subquery()
    answered = _beside(_other_request, _Event).where(
        *(_other_request.id > func.coalesce(since, _FIRST_ID), _other_request.id < _Event.id),
        *(_other_request.purpose == "turn", _other_request.status == "completed"),
        _other_request.response_missing.is_(None),
    )
    return _any(answered, _Event)


@cache
def _brings_prompt() -> Any:
    """Each request repeats the last prompt. It is new if it differs, and may be if the last turn made no call."""
    names = ("id", "thread", "purpose", "prompt", "status", "tool_call_count")
    recent = (
        _beside(_other_request, _Request, *(getattr(_other_request, name) for name in names))
        .where(_other_request.id < _Request.id)
        .order_by(_other_request.id.desc())
        .limit(REQUESTS_SEARCHED)
        .correlate(_Request)
        .lateral("recent")
    )
    same_thread = select(recent).where(recent.c.thread == _Request.thread, recent.c.purpose == "turn")
    previous = same_thread.limit(1).correlate(_Request).lateral("previous")
    said = _said_beside(_Request).where(_other_event.agent_id.is_not_distinct_from(_Request.agent_id))
    between = said.where(_other_event.id > func.coalesce(previous.c.id, _FIRST_ID), _other_event.id < _Request.id)
    last = between.with_only_columns(_other_event.kind).order_by(_other_event.id.desc()).limit(1)
    follows_a_prompt = last.correlate(_Request, previous).scalar_subquery().is_not_distinct_from(_PROMPT)
    # A hook's clock may be another machine's, so the same words at about the same time count too.
    same_words = said.where(_near(_other_event, _Request), _gist(_other_event.text_excerpt) == _gist(_Request.prompt))
    is_reported = follows_a_prompt | _any(same_words.where(_other_event.kind == _PROMPT), _Request)
    is_new = previous.c.prompt.is_distinct_from(_Request.prompt)
    had_ended = (previous.c.status == "completed") & (previous.c.tool_call_count == 0) & ~_has_notice()
    brings = case((_Request.prompt.is_(None) | ~(is_new | had_ended) | is_reported, None), (is_new, NEW), else_=AGAIN)
    one = select(true()).subquery("one")
    return select(brings).select_from(one.outerjoin(previous, true())).correlate(_Request).scalar_subquery()


def _has_notice() -> ColumnElement[bool]:
    return col(RequestRow.brings_notice).is_(True)


@cache
def _shows_notice() -> Any:
    """Unless a hook or a transcript has it. A request that failed is sent again, notice and all."""
    reported = _beside(_other_event, _Request).where(_other_event.kind == _NOTICE, _near(_other_event, _Request))
    return _has_notice() & (_Request.status != "failed") & ~_any(reported, _Request)


def _gist(excerpt: Any) -> Any:
    return func.left(func.regexp_replace(excerpt, r"\s", "", "g"), 60)
