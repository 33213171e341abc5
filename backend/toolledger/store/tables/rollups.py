"""Counts that are kept ready for pages. All of it is derived from the ledger, by `followers.rollup` alone."""

from typing import Any

from sqlalchemy import BigInteger, Column, DateTime, Index, SmallInteger, Table, Text, Uuid, func, text
from sqlalchemy import literal_column as sql
from sqlalchemy.dialects.postgresql import JSONB, TSVECTOR
from sqlmodel import SQLModel, col

from toolledger.store.tables.columns import indexed_part, list_index
from toolledger.store.tables.events import EventRow

AWAITED_CHANNEL = "toolledger_awaited_conversations"
"""A reader that waits for a conversation to be counted sends "<its id> <workspace>" here, with NOTIFY."""

COUNTS = (
    *("calls", "tool_calls", "executed", "intended", "attested", "unattested", "bypassed", "inferred"),
    *("with_secrets", "denied", "warned", "failed", "artifacts", "files", "cards", "overflowed"),
    *("requests", "turns", "failed_requests", "errors", "cost_microdollars", "active_ms"),
    *("tokens", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"),
    *("hook_events", "prompts", "skill_uses"),
    *("ran", "not_run", "run_unknown", "judged", "unjudged"),
    *("priced_requests", "unpriced_requests", "unmetered_requests"),
    *("risky", "file_changes", "commands", "host_calls", "package_calls"),
)
"""A column of each table of facts. Zero is stored as null, which takes no room."""

SORTED_COUNTS = (
    *("turns", "calls", "tool_calls", "executed", "artifacts"),
    *("errors", "tokens", "cost_microdollars", "active_ms"),
)


def _facts(name: str, *items: Any) -> Table:
    return Table(name, SQLModel.metadata, *items, *(Column(count, BigInteger) for count in COUNTS))


def _key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


slice_facts = _facts(
    "slice_facts",  # a minute of one conversation, skill and project: the most that a change has recounted
    Column("workspace", Text, nullable=False),
    Column("owner", Uuid, nullable=False),  # the conversation, or a hash of the user for calls that have none
    Column("slice", BigInteger, nullable=False),
    Column("user_name", Text, nullable=False),
    Column("skill", Text),
    Column("project", Text),
    Column("tools", JSONB),  # calls by tool
    Column("risks", JSONB),  # calls by risk
    Index("slice_facts_by_owner", "workspace", "owner", "slice"),
    Index(
        "slice_facts_by_skill",
        *("workspace", "owner", text("name_key(skill)"), "slice"),
        postgresql_where=text("skill IS NOT NULL"),
    ),
)

conversation_facts = _facts(
    "conversation_facts",
    _key("workspace"),
    _key("id", Uuid),
    Column("user_name", Text, nullable=False),
    *(Column(name, Text) for name in ("session_id", "parent_session_id", "client", "model", "title", "project")),
    Column("title_words", TSVECTOR),
    # Null while the conversation's last rows are gone and some of their counts are not yet.
    *(Column(name, DateTime(timezone=True)) for name in ("first_at", "last_at")),
    Column("judged_until", Uuid, nullable=False),  # unattested calls with a lower id have bypassed the gateway
    Column("unjudged_call", Uuid),  # the first that may yet prove to have
    *(list_index("conversation_facts", name, unbounded=True) for name in ("session_id", "parent_session_id")),
    Index("conversation_facts_with_denials", "workspace", "last_at", "id", postgresql_where=text("denied IS NOT NULL")),
    Index("conversation_facts_with_risks", "workspace", "last_at", "id", postgresql_where=text("risky IS NOT NULL")),
    Index("conversation_facts_by_title", "title_words", postgresql_using="gin"),
    Index("conversation_facts_unjudged", "unjudged_call", postgresql_where=text("unjudged_call IS NOT NULL")),
)


def sort_keys(facts: Any) -> dict[str, Any]:
    """From the columns of `conversation_facts`, or of rows like its own."""
    times = {"last_at": facts.last_at, "first_at": facts.first_at, "duration": facts.last_at - facts.first_at}
    return times | {name: func.coalesce(facts[name], sql("0")) for name in SORTED_COUNTS}


_of = conversation_facts.c
IS_LISTED = _of.last_at.is_not(None)
EXTENT = func.tstzrange(_of.first_at, _of.last_at, sql("'[]'"))
Index("conversation_facts_by_extent", EXTENT, postgresql_using="gist", postgresql_where=IS_LISTED)
for _name, _sorted in sort_keys(_of).items():
    Index(f"conversation_facts_by_{_name}", _of.workspace, _sorted, _of.id, postgresql_where=IS_LISTED)
_FILTER_KEYS: dict[str, Any] = {"user": _of.user_name, "client": _of.client}
_FILTER_KEYS |= {name: indexed_part(name) for name in ("model", "project")}
for _name, _same in _FILTER_KEYS.items():
    Index(f"conversation_facts_by_{_name}", _of.workspace, _same, _of.last_at, _of.id, postgresql_where=IS_LISTED)

conversation_skill_facts = _facts(
    "conversation_skill_facts",
    _key("workspace"),
    _key("conversation_id", Uuid),
    _key("key", Uuid),  # name_key(skill), as a name can be too long for an index
    Column("skill", Text, nullable=False),
    Column("user_name", Text, nullable=False),
    Column("last_slice", BigInteger),
    Index("conversation_skill_facts_by_skill", "workspace", "key", "last_slice"),
)

period_facts = _facts(
    "period_facts",  # a whole workspace's minute, quarter, hour, six hours, day or eight days
    _key("workspace"),
    _key("subject"),  # all, tool, user, project, risk, skill, or file: the files that were last written under a skill
    _key("user_name"),  # empty for everyone
    _key("minutes", SmallInteger),
    # A project's key, or 0 for all together. Minutes are most of the rows, so they are stored only once: under 0, but
    # split by `project`.
    _key("scope", BigInteger),
    _key("start", BigInteger),  # in minutes since 1970
    _key("key", Uuid),
    Column("project", BigInteger),
    Column("name", Text, nullable=False),
    Column("conversations", BigInteger),  # those that were last under the skill in this period
)

bypassed_calls = Table(
    "bypassed_calls",  # not a column of the calls, so that the rollup never locks a row that the writer needs
    SQLModel.metadata,
    _key("workspace"),
    _key("id", Uuid),
    Column("conversation_id", Uuid),
    list_index("bypassed_calls", "conversation_id"),
)

written_files = Table(
    "written_files",  # each file that a call wrote under a skill
    SQLModel.metadata,
    _key("workspace"),
    _key("id", Uuid),  # the call's
    _key("key", Uuid),  # the same for the same file
    Column("conversation_id", Uuid),
    Column("user_name", Text, nullable=False),
    Column("skill_key", Uuid, nullable=False),
    Column("path", Text),  # null once the call's input is no longer kept
    list_index("written_files", "conversation_id"),
    Index("written_files_by_file", "workspace", "key", "skill_key", "id"),
)

IS_SAID = col(EventRow.kind).in_([sql("'prompt'"), sql("'reply'")])
Index(
    "plugin_usage_events_said",
    *(col(EventRow.workspace), col(EventRow.conversation_id), col(EventRow.id)),
    postgresql_where=IS_SAID,
)
