"""The list of conversations, and one of them."""

from collections.abc import Iterator, Sequence
from enum import Enum
from functools import partial
from typing import Annotated, Any

import strawberry
from sqlalchemy import ColumnElement, Text, cast, exists, func, literal_column
from sqlalchemy.dialects.postgresql import TSQUERY
from strawberry import enum_value

from toolledger.api.analysis.periods import Minutes
from toolledger.api.analysis.skills import used_within
from toolledger.api.analysis.sorting import Ascending, sorted_page, sorted_rows
from toolledger.api.conversations.loaders import current_conversation_by_id, select_conversations, select_from
from toolledger.api.conversations.shares import shares_of_crossing, wholly_within
from toolledger.api.conversations.types import Conversation
from toolledger.api.graph.context import Info
from toolledger.api.graph.fields import optional, switch
from toolledger.api.graph.loading import among
from toolledger.api.graph.paging import After, Connection, First, TimeRange, page_size
from toolledger.api.graph.scalars import id_or_none
from toolledger.api.search.conversations import conversations_with
from toolledger.common.jsondoc import printable
from toolledger.record.followers.search.words import Search
from toolledger.rules.artifacts.summaries import MAX_SUMMARY
from toolledger.store.tables.columns import same_text
from toolledger.store.tables.rollups import conversation_facts, conversation_skill_facts, sort_keys


@strawberry.enum(description="What to sort conversations by.")
class ConversationSort(Enum):
    LAST_ACTIVITY = enum_value("last_at", description="`Conversation.lastActivityAt`.")
    STARTED = enum_value("first_at", description="`Conversation.startedAt`.")
    DURATION = enum_value("duration", description="`Conversation.durationMs`.")
    TURNS = enum_value("turns", description="`Counts.turns`.")
    CALLS = enum_value("calls", description="`Counts.calls`.")
    TOOL_CALLS = enum_value("tool_calls", description="`Counts.toolCalls`.")
    EXECUTED = enum_value("executed", description="`Counts.executed`.")
    ARTIFACTS = enum_value("artifacts", description="`Counts.artifacts`.")
    ERRORS = enum_value("errors", description="`Counts.errors`.")
    TOKENS = enum_value("tokens", description="`Counts.tokens`.")
    COST = enum_value("cost_microdollars", description="`Counts.costMicrodollars`.")
    ACTIVE_TIME = enum_value("active_ms", description="`Counts.activeMs`.")


@strawberry.input(
    description="Narrows the conversations. A time range is widened to whole minutes, and narrows their counts too."
)
class ConversationFilter(TimeRange):
    user: str | None = optional("Whose token recorded it.")
    session_id: str | None = optional("The client's session id.")
    client: str | None = optional("Such as claude-code or codex.")
    model: str | None = optional("The model of its latest turn, in full.")
    skill: str | None = optional("A skill that it invoked.")
    project: str | None = optional("The project in which it began.")
    search: str | None = optional("Words of its prompts and replies, or their beginnings. All of them must occur.")
    hide_empty: bool = switch("Only those with a turn, a prompt, a call or tokens.")
    with_errors: bool = switch("Only those with a failed call or request.")
    with_denials: bool = switch("Only those with a call that a policy denied.")
    with_risks: bool = switch("Only those with a call that has a risk.")

    def conditions(self, workspace: str, facts: Any) -> Iterator[ColumnElement[bool]]:
        """All but the search and the time range, on the columns of `conversation_facts` or of rows like its own."""
        for column, text in (
            (facts.session_id, self.session_id),
            (facts.model, self.model),
            (facts.project, self.project),
        ):
            if text is not None:
                yield same_text(column, text)
        for column, text in ((facts.user_name, self.user), (facts.client, self.client)):
            if text is not None:
                yield column == printable(text)
        if self.skill is not None:
            uses, minutes = conversation_skill_facts.c, Minutes.of(self)
            same = uses.workspace == workspace, uses.key == func.name_key(printable(self.skill))
            during = [used_within(minutes)] if self.since or self.until else []
            yield exists().where(*same, uses.conversation_id == facts.id, *during)
        if self.hide_empty:
            yield func.coalesce(facts.turns, facts.prompts, facts.calls, facts.tokens).is_not(None)
        if self.with_errors:
            yield sort_keys(facts)["errors"] > literal_column("0")
        if self.with_denials:
            yield facts.denied.is_not(None)
        if self.with_risks:
            yield facts.risky.is_not(None)


def _parts(
    workspace: str, where: ConversationFilter, sort: ConversationSort, found: Sequence[ColumnElement[bool]]
) -> list[tuple[Any, Any]]:
    """The selects that make up the list, each with what to sort it by."""
    minutes = Minutes.of(where)
    within = select_conversations(workspace).where(*found, *wholly_within(minutes))
    lists: list[tuple[Any, Any]] = [(within, conversation_facts.c)]
    if where.since or where.until:
        crossing = shares_of_crossing(workspace, minutes, *found)
        lists.append((select_from(crossing, is_share=True), crossing.c))
    return [
        (rows.where(*where.conditions(workspace, facts)), sort_keys(facts)[str(sort.value)]) for rows, facts in lists
    ]


def _beginnings(search: str) -> Any:
    """`'a' 'b'`, which is how PostgreSQL writes words, becomes the query `'a':* & 'b':*`."""
    words = cast(func.words_of(printable(search[:MAX_SUMMARY])), Text)
    return cast(func.regexp_replace(func.replace(words, "' '", "':* & '"), "'$", "':*"), TSQUERY)


@strawberry.type
class ConversationQueries:
    @strawberry.field(description="Conversations, the latest or highest first. The list trails by a few seconds.")
    async def conversations(
        self,
        info: Info,
        filter: Annotated[ConversationFilter | None, strawberry.argument(description="Which rows to list.")] = None,
        sort: Annotated[
            ConversationSort, strawberry.argument(description="What to sort by.")
        ] = ConversationSort.LAST_ACTIVITY,
        ascending: Ascending = False,
        first: First = None,
        after: After = None,
    ) -> Connection[Conversation]:
        context, where = info.context, filter or ConversationFilter()
        parts, found = partial(_parts, context.workspace, where, sort), []

        async def listing(conditions: Sequence[ColumnElement[bool]], count: int) -> list[Any]:
            narrow = [
                (rows.with_only_columns(rows.selected_columns.id, rows.selected_columns.first_at), by)
                for rows, by in parts(conditions)
            ]
            return await sorted_rows(context, narrow, count, after, ascending=ascending)

        if where.search and (search := Search.of(where.search)):
            has_title = conversation_facts.c.title_words.bool_op("@@")(_beginnings(where.search))
            ids = await conversations_with(context, search, has_title, listing, page_size(first) + 1)
            found.append(among(conversation_facts.c.id, ids))
        return await sorted_page(context, parts(found), Conversation, first, after, ascending=ascending)

    @strawberry.field(description="One conversation, up to date; null where there is none with this id.")
    async def conversation(
        self, info: Info, id: Annotated[strawberry.ID, strawberry.argument(description="The conversation's id.")]
    ) -> Conversation | None:
        row = await info.context.load(current_conversation_by_id, id_or_none(id))
        return None if row is None else Conversation(row=row)
