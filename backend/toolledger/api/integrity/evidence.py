"""/api/evidence: a conversation, or the calls that a filter matches, as an evidence file."""

import asyncio
from functools import partial
from uuid import UUID

from litestar import MediaType, Response, route
from litestar.handlers import HTTPRouteHandler

from toolledger.api.export.route import audit_export, described, filter_in, options_of, pages_of
from toolledger.api.graph.context import Context
from toolledger.api.graph.execution import Schema
from toolledger.api.graph.scalars import parse_id
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.principal import Principal
from toolledger.web.handlers import InjectedPrincipal, InjectedServices, Request
from toolledger.web.services import Services

_MATCHING = """query($first: Int, $after: String, $filter: ToolCallFilter) {
    page: toolCalls(first: $first, after: $after, filter: $filter) {
        nodes { id } pageInfo { hasNextPage endCursor } } }"""
_HEADERS = {
    "content-disposition": 'attachment; filename="evidence.html"',
    "content-security-policy": "sandbox",
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
}


def evidence_route(schema: Schema) -> HTTPRouteHandler:
    one_at_a_time = asyncio.Lock()  # a file is made in memory

    @route("/api/evidence", http_method=["GET", "POST"], status_code=200)
    async def evidence(request: Request, services: InjectedServices, reviewer: InjectedPrincipal) -> Response[bytes]:
        given = await options_of(request)
        conversation_id, where = given.pop("conversation", None), filter_in(given.pop("filter", "null"))
        if given or (conversation_id is None) == (where is None):
            raise BadInput("evidence takes either `conversation`, or `filter`, which holds the conditions as JSON")
        async with one_at_a_time:
            file = await write_evidence(schema, services, reviewer, conversation_id, where)
        return Response(file, media_type=MediaType.HTML, headers=_HEADERS)

    return evidence


async def write_evidence(
    schema: Schema, services: Services, reviewer: Principal, conversation_id: str | None, where: Json
) -> bytes:
    from toolledger.record.proof.evidence import gathering  # a node that only records never loads the page's library

    if conversation_id is not None:
        id = parse_id(conversation_id, "conversation")
        subject, choice = f"conversation {id}", gathering.conversation(id)
    else:
        ids: list[UUID] = []
        async for nodes in pages_of(schema, partial(Context, services, reviewer), _MATCHING, {"filter": where}):
            ids += [UUID(node["id"]) for node in nodes]
            gathering.require_few(len(ids))
        subject, choice = f"calls where {described(services, where)}", gathering.calls(ids)
    file = await gathering.evidence_file(services.database, reviewer, subject, choice)
    await audit_export(services, reviewer, f"evidence of {subject}")
    return file
