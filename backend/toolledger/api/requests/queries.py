"""The list of requests, one request, and Gemini's rules on their own."""

import asyncio
from collections.abc import Iterator
from typing import Annotated

import strawberry
from sqlalchemy import ColumnElement
from sqlmodel import col

from toolledger.api.effects.projects import conversations_of
from toolledger.api.graph.budget import STATEMENT_COST
from toolledger.api.graph.context import Info
from toolledger.api.graph.fields import optional, switch
from toolledger.api.graph.paging import After, Connection, First, TimeRange, page
from toolledger.api.graph.scalars import JSON, id_or_none, parse_id
from toolledger.api.requests.enums import GeminiProvider, RequestStatus
from toolledger.api.requests.loaders import request_by_id, select_requests
from toolledger.api.requests.tool_schemas import GeminiRuleHit
from toolledger.api.requests.types import AiRequest, request_or_none
from toolledger.common.jsondoc import printable
from toolledger.record.followers.rollup.counts import REQUESTS
from toolledger.store.tables.columns import same_text
from toolledger.store.tables.requests import RequestRow
from toolledger.wires.gemini_rules import Verdicts, check_tools

Tools = Annotated[JSON, strawberry.argument(description="A list of {name, description, input_schema}.")]
Whose = Annotated[GeminiProvider, strawberry.argument(description="Whose rules to apply.")]


@strawberry.input(description="Narrows the requests. A row must meet every condition that is given.")
class RequestFilter(TimeRange):
    user: str | None = optional("Whose token sent the request.")
    session_id: str | None = optional("The client's session id.")
    conversation_id: strawberry.ID | None = optional("One user's session, or one thread.")
    trace_id: str | None = optional("From the W3C traceparent header.")
    client: str | None = optional("Such as claude-code or codex.")
    project: str | None = optional("The project of its conversation.")
    model: str | None = optional("The model that the client asked for, in full.")
    provider: str | None = optional("anthropic, openai, gemini or vertex.")
    status: RequestStatus | None = optional("How the request ended.")
    failed_only: bool = switch("Only requests that did not complete.")

    def conditions(self, workspace: str) -> Iterator[ColumnElement[bool]]:
        yield from self.during(col(RequestRow.id))
        for column, text in ((RequestRow.session_id, self.session_id), (RequestRow.model, self.model)):
            if text is not None:
                yield same_text(column, text)
        for column, text in (
            (RequestRow.user_name, self.user),
            (RequestRow.trace_id, self.trace_id),
            (RequestRow.client, self.client),
            (RequestRow.provider, self.provider),
            (RequestRow.status, self.status and str(self.status.value)),
        ):
            if text is not None:
                yield col(column) == printable(text)
        if self.conversation_id is not None:
            yield col(RequestRow.conversation_id) == parse_id(self.conversation_id, "conversationId")
        if self.project is not None:
            yield col(RequestRow.conversation_id).in_(conversations_of(workspace, self.project))
        if self.failed_only:
            yield REQUESTS["failed_requests"]


async def _verdicts(info: Info, tools: JSON, provider: GeminiProvider) -> Verdicts:
    info.context.budget.spend(STATEMENT_COST)
    return await asyncio.to_thread(check_tools, tools, "vertex" if provider is GeminiProvider.VERTEX else "gemini")


@strawberry.type
class RequestQueries:
    @strawberry.field(description="Gateway requests, newest first.")
    async def requests(
        self,
        info: Info,
        filter: Annotated[RequestFilter | None, strawberry.argument(description="Which rows to list.")] = None,
        first: First = None,
        after: After = None,
    ) -> Connection[AiRequest]:
        workspace = info.context.workspace
        statement = select_requests(workspace).where(*(filter or RequestFilter()).conditions(workspace))
        return await page(info.context, statement, AiRequest, first, after)

    @strawberry.field(description="One request; null where there is none with this id.")
    async def request(
        self, info: Info, id: Annotated[strawberry.ID, strawberry.argument(description="The request's id.")]
    ) -> AiRequest | None:
        return request_or_none(await info.context.load(request_by_id, id_or_none(id)))

    @strawberry.field(description="The Gemini rules over a list of {name, description, input_schema}; stores nothing.")
    async def check_gemini_tools(self, info: Info, tools: Tools, provider: Whose) -> list[GeminiRuleHit]:
        return [GeminiRuleHit(row=hit) for hit in (await _verdicts(info, tools, provider)).hits]

    @strawberry.field(description="Like `checkGeminiTools`, for the rules whose evidence is disputed.")
    async def gemini_tool_warnings(self, info: Info, tools: Tools, provider: Whose) -> list[GeminiRuleHit]:
        return [GeminiRuleHit(row=hit) for hit in (await _verdicts(info, tools, provider)).warnings]
