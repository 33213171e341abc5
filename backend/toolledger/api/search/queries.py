"""What a search does not cover."""

import strawberry
from sqlalchemy import Select, func
from sqlmodel import select

from toolledger.api.graph.context import Info
from toolledger.api.search.finding import MAX_UNINDEXED, unindexed_calls
from toolledger.record.followers.search.calls import INPUT_CHARACTERS, RESULT_CHARACTERS
from toolledger.record.followers.search.messages import MESSAGE_CHARACTERS
from toolledger.store.tables.search import search_pending

_RULES = (
    f"Search covers the first {INPUT_CHARACTERS:,} characters of each input and {RESULT_CHARACTERS:,} of each result, "
    "prompt and reply, as redacted. It matches from the start of a word, and ignores case and punctuation. Where a "
    "body is not kept, only its excerpt is searched."
)
_BEHIND = f" The index is catching up: of the calls that it has not reached, the latest {MAX_UNINDEXED} are searched."
_MESSAGES_BEHIND = " The index has not reached some prompts and replies yet."


@strawberry.type(description="The reach of `search` in a filter, just now.")
class SearchCoverage:
    input_characters: int = strawberry.field(description="How much of each input's text is searched.")
    result_characters: int = strawberry.field(description="How much of each result's text is searched.")
    message_characters: int = strawberry.field(description="How much of each prompt and reply is searched.")
    is_current: bool = strawberry.field(description="False while some text is not searched, as the index is behind.")
    explanation: str = strawberry.field(description="All of this in plain words, to show beside the results.")


@strawberry.type
class SearchQueries:
    @strawberry.field(description="What a search would not cover.")
    async def search_coverage(self, info: Info) -> SearchCoverage:
        context, too_many = info.context, MAX_UNINDEXED + 1
        pending = select(search_pending.c.id).where(search_pending.c.workspace == context.workspace).limit(too_many)
        [(waiting,)] = await context.rows(Select(func.count()).select_from(pending.subquery()))
        gaps = {
            _BEHIND: len(await unindexed_calls(context, too_many)) == too_many,
            _MESSAGES_BEHIND: waiting == too_many,
        }
        return SearchCoverage(
            input_characters=INPUT_CHARACTERS,
            result_characters=RESULT_CHARACTERS,
            message_characters=MESSAGE_CHARACTERS,
            is_current=not any(gaps.values()),
            explanation=_RULES + "".join(filter(gaps.get, gaps)),
        )
