"""Values to offer for a filter. Each distinct value costs one step in its index, however many rows have it."""

import asyncio
from enum import Enum
from typing import Annotated, NamedTuple

import strawberry
from sqlalchemy import TextClause, text
from strawberry import enum_value

from toolledger.api.findings.queries import MAX_PASTED_CHARACTERS
from toolledger.api.graph.context import Info
from toolledger.api.graph.paging import First, page_size
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import printable
from toolledger.store.tables.columns import INDEXED_CHARACTERS

VALUES_READ = 200


@strawberry.enum(description="A filter on text.")
class SuggestedField(Enum):
    USER = enum_value("user_name", description="`user`.")
    SESSION = enum_value("session_id", description="`sessionId`.")
    TOOL = enum_value("tool", description="`tool`.")
    SERVER = enum_value("server", description="`server`.")
    CLIENT = enum_value("client", description="`client`.")
    SKILL = enum_value("skill", description="`skill`.")
    MODEL = enum_value("model", description="`model`.")
    RULE = enum_value("rule", description="A finding's `rule`.")
    SCANNER = enum_value("scanner", description="A finding's `scanner`.")


class _Source(NamedTuple):
    table: str
    indexed_where: str = "true"


_CALLS, _REQUESTS, _FINDINGS = _Source("tool_calls"), _Source("ai_requests"), _Source("findings")
_CONVERSATIONS = _Source("conversation_facts", "last_at IS NOT NULL")

# A user or a session may have prompts or requests, and no call.
_SOURCES = {
    "user_name": (_CALLS, _CONVERSATIONS, _REQUESTS, _FINDINGS),
    "session_id": (_CALLS, _Source(_CONVERSATIONS.table), _REQUESTS),
    "client": (_CALLS, _CONVERSATIONS, _REQUESTS),
    "model": (_CONVERSATIONS, _REQUESTS),
    "rule": (_FINDINGS,),
    "scanner": (_FINDINGS,),
}
_INDEXED_WHOLE = ("user_name", "client", "rule", "scanner")


def _values_from(field: SuggestedField) -> TextClause:
    column = str(field.value)

    def key(value: str) -> str:
        return value if column in _INDEXED_WHOLE else f'"left"({value}, {INDEXED_CHARACTERS})'

    def first(after: str) -> str:
        firsts = (
            f"""(SELECT {column} FROM {table} WHERE workspace = :workspace AND {column} IS NOT NULL AND {indexed}
                 AND {key(column)} {after} ORDER BY {key(column)} LIMIT 1)"""
            for table, indexed in _SOURCES.get(column, (_CALLS,))
        )
        return f"least({', '.join(firsts)})"

    return text(f"""WITH RECURSIVE found (value) AS (
                        SELECT {first(">= :start")}
                        UNION ALL SELECT {first(f"> {key('found.value')}")} FROM found WHERE value IS NOT NULL)
                    SELECT value FROM found WHERE value IS NOT NULL LIMIT :count""")


@strawberry.type
class SuggestionQueries:
    @strawberry.field(
        description=f"Values that occur in the ledger: those that start with `text`, then those of the first "
        f"{VALUES_READ} that contain it in any case."
    )
    async def suggestions(
        self,
        info: Info,
        field: Annotated[SuggestedField, strawberry.argument(description="The filter to fill in.")],
        text: Annotated[str, strawberry.argument(description="What has been typed so far.")] = "",
        first: First = None,
    ) -> list[str]:
        context, size, typed, statement = info.context, page_size(first), printable(text), _values_from(field)
        following = await context.rows(statement, workspace=context.workspace, start=typed, count=size)
        values = [value for (value,) in following if value.startswith(typed)]
        if typed and len(values) < size:
            earliest = await context.rows(statement, workspace=context.workspace, start="", count=VALUES_READ)
            values += [value for (value,) in earliest if typed.casefold() in value.casefold()]
        return list(dict.fromkeys(values))[:size]

    @strawberry.field(description="Whether the scanner finds a secret in a text, which is not stored or logged.")
    async def holds_secret(
        self, info: Info, text: Annotated[str, strawberry.argument(description="Send it in a POST, as a variable.")]
    ) -> bool:
        if len(text) > MAX_PASTED_CHARACTERS:
            raise BadInput(f"the text is limited to {MAX_PASTED_CHARACTERS:,} characters")
        return await asyncio.to_thread(info.context.services.scanner.redact, text) != text
