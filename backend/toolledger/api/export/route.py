"""/api/export/{list}. It pages through the public API, so a file holds just what the list shows."""

import asyncio
from collections.abc import AsyncIterator, Callable
from functools import partial
from urllib.parse import parse_qsl

from litestar import route
from litestar.handlers import HTTPRouteHandler
from litestar.params import FromPath
from litestar.response import Stream

from toolledger.api.export.formats import MEDIA_TYPES, csv_header, csv_lines, json_lines
from toolledger.api.export.lists import Path, exported_lists
from toolledger.api.graph.context import Context
from toolledger.api.graph.endpoint import MAX_REQUEST_BYTES
from toolledger.api.graph.execution import Schema
from toolledger.common import jsondoc
from toolledger.common.errors import BadInput, NotFound, TooLarge, ToolledgerError
from toolledger.common.jsondoc import Json
from toolledger.common.principal import Principal
from toolledger.store import audit
from toolledger.web.handlers import InjectedPrincipal, InjectedServices, Request, query_of, read_body, reviewer_of
from toolledger.web.services import Services

ROWS_A_STEP = 100


def export_route(schema: Schema) -> HTTPRouteHandler:
    @route("/api/export/{list_name:str}", http_method=["GET", "POST"])
    async def export(
        request: Request, services: InjectedServices, reviewer: InjectedPrincipal, list_name: FromPath[str]
    ) -> Stream:
        lists = exported_lists(schema)
        if list_name not in lists:
            raise NotFound(f"no such list; there are {', '.join(lists)}")
        form, where, bodies = await _options(request)
        variables = lists[list_name].variables(where)
        columns = lists[list_name].columns(bodies=bodies)

        def new_context() -> Context:
            """The credential is checked for each page, so that a revocation ends a long export."""
            return Context(services, reviewer_of(services, request, reviewer.workspace))

        pages = pages_of(schema, new_context, lists[list_name].query(columns), variables)
        first_page = await anext(pages)  # a bad filter is refused before the answer begins
        conditions = f", where {described(services, where)}" if where else ""
        await audit_export(services, reviewer, f"{list_name} as {form}{' with bodies' * bodies}{conditions}")
        headers = {
            "content-type": MEDIA_TYPES[form],
            "content-disposition": f'attachment; filename="{list_name}.{form}"',
            "cache-control": "no-store",
            "x-content-type-options": "nosniff",
        }
        return Stream(_file(form, columns, first_page, pages), status_code=200, headers=headers)

    return export


async def _file(
    form: str, columns: list[Path], first_page: list[Json], pages: AsyncIterator[list[Json]]
) -> AsyncIterator[bytes]:
    lines = partial(csv_lines, columns) if form == "csv" else json_lines
    if form == "csv":
        yield csv_header(columns)
    yield lines(first_page)
    async for nodes in pages:
        yield lines(nodes)


async def pages_of(
    schema: Schema, new_context: Callable[[], Context], query: str, variables: Json
) -> AsyncIterator[list[Json]]:
    size, after = ROWS_A_STEP, None
    while True:
        # When the client hangs up, Litestar cancels every later await too, even those that give a connection back.
        reading = schema.execute(query, {"first": size, "after": after, **variables}, new_context())
        result = await asyncio.shield(reading)
        if result.errors:
            error, cause = result.errors[0], result.errors[0].original_error
            if isinstance(cause, TooLarge) and size > 1:  # large bodies
                size //= 2
                continue
            if isinstance(cause, ToolledgerError):
                raise cause
            raise (ToolledgerError if error.path else BadInput)(error.message)
        assert result.data
        page = result.data["page"]
        yield page["nodes"]
        if not page["pageInfo"]["hasNextPage"]:
            return
        size, after = min(2 * size, ROWS_A_STEP), page["pageInfo"]["endCursor"]


def described(services: Services, where: Json) -> str:
    """A search may be for a secret that no scanner knows."""
    shown = where | ({"search": "…"} if where.get("search") else {})
    return services.ledger.screen.keep(shown).body.data.decode()


async def audit_export(services: Services, viewer: Principal, what: str) -> None:
    async with services.database.transaction() as connection:
        await audit.record(connection, viewer.workspace, viewer.user, "export", what)


async def options_of(request: Request) -> dict[str, str]:
    """A POST has them as a form, which keeps a search for a key out of the address."""
    given = query_of(request)
    if request.method == "POST":
        given |= dict(parse_qsl((await read_body(request, MAX_REQUEST_BYTES)).decode(errors="replace"), True))
    given.pop("workspace", None)
    return given


def filter_in(text: str) -> Json:
    try:
        return jsondoc.loads(text)
    except BadInput as error:
        raise BadInput(f"`filter` is {error}") from None


async def _options(request: Request) -> tuple[str, Json, bool]:
    given = await options_of(request)
    form, where, bodies = given.pop("format", "csv"), given.pop("filter", "null"), given.pop("bodies", "false")
    if given:  # ignoring a misplaced condition would export more than was asked for
        raise BadInput("an export takes only `format`, `bodies`, and `filter`, which holds the conditions as JSON")
    if form not in MEDIA_TYPES:
        raise BadInput("`format` must be csv or jsonl")
    if bodies not in ("true", "false"):
        raise BadInput("`bodies` must be true or false")
    return form, filter_in(where), bodies == "true"
