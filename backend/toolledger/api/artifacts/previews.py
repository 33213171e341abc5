"""The route behind `Artifact.previewUrl`."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import cast, get_args

from litestar import MediaType, Response, get
from litestar.handlers import HTTPRouteHandler
from litestar.params import FromPath

from toolledger.api.calls.loaders import call_by_id
from toolledger.api.graph.context import Context
from toolledger.api.graph.scalars import id_or_none
from toolledger.common import jsondoc
from toolledger.common.errors import BadInput, NotFound
from toolledger.rules.artifacts.results import TOOL_RESULT
from toolledger.store.bodies import read_bodies
from toolledger.store.tables.calls import CallRow, kept_digest
from toolledger.web.handlers import InjectedPrincipal, InjectedServices, Request

MAX_PREVIEWED_MIB = 16
"""Parsing holds the interpreter's lock, even in a thread."""
PREVIEWS_AT_ONCE = 2

_HEADERS = {
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}
_TOO_LARGE = {"content": f"A body over {MAX_PREVIEWED_MIB} MiB has no preview. Open the full result to read it."}


def preview_route() -> HTTPRouteHandler:
    drawing = asyncio.Semaphore(PREVIEWS_AT_ONCE)

    @get("/api/artifacts/{artifact_id:str}/preview")
    async def preview(
        request: Request, services: InjectedServices, reviewer: InjectedPrincipal, artifact_id: FromPath[str]
    ) -> Response[str]:
        # Its libraries take a while to load, and a node that only records never needs them.
        from toolledger.rules.artifacts.previews import CONTENT_SECURITY_POLICY, Theme, render_preview

        context = Context(services, reviewer)
        theme = request.query_params.get("theme", "auto")
        if theme not in get_args(Theme):
            raise BadInput("`theme` must be light, dark or auto")
        row = await context.load(call_by_id, id_or_none(artifact_id))
        if row is None or kept_digest(row) is None:
            raise NotFound("no such artifact, or its body is not kept")
        async with drawing:
            draw = partial(render_preview, tool=row.tool, server=row.server, client=row.client)
            page = await _page(context, row, partial(draw, theme=cast(Theme, theme)))
        return Response(
            page, media_type=MediaType.HTML, headers=_HEADERS | {"content-security-policy": CONTENT_SECURITY_POLICY}
        )

    return preview


async def _page(context: Context, row: CallRow, draw: Callable[..., str]) -> str:
    if (row.artifact_bytes or 0) > MAX_PREVIEWED_MIB << 20:
        return draw("text", _TOO_LARGE, input=None)
    digests = [digest for digest in (row.artifact_digest, row.input_digest) if digest]
    async with context.services.database.transaction() as connection:
        bodies = await read_bodies(connection, context.workspace, digests)
    if digests[0] not in bodies:
        raise NotFound("the artifact's body has just been removed")

    def render() -> str:
        body, input = (
            jsondoc.loads_kept(bodies[digests[0]]),
            jsondoc.loads(bodies.get(row.input_digest or b"", b"null")),
        )
        return draw(row.artifact_type or TOOL_RESULT, body, input=input)

    return await asyncio.to_thread(render)
