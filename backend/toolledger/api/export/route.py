"""/api/export/{list}. It pages through the public API, so a file holds just what the list shows."""

from collections.abc import AsyncIterator
from urllib.parse import parse_qsl

from toolledger import jsondoc
from toolledger.api.export.formats import MEDIA_TYPES, csv_header, csv_lines, json_lines
from toolledger.api.export.lists import exported_lists
from toolledger.api.graph.context import Context, reviewer_of
from toolledger.api.graph.endpoint import MAX_REQUEST_BYTES
from toolledger.api.graph.execution import Schema
from toolledger.errors import BadInput, NotFound, TooLarge, ToolledgerError, WrongMethod
from toolledger.jsondoc import Json
from toolledger.principal import Principal
from toolledger.store import audit
from toolledger.web.exchange import Exchange
from toolledger.web.services import Services

PREFIX = "/api/export/"
ROWS_A_STEP = 100


class Exports:
    def __init__(self, services: Services, schema: Schema) -> None:
        self._services, self._schema = services, schema

    async def serve(self, exchange: Exchange) -> None:
        viewer = reviewer_of(self._services, exchange.method, exchange.headers, exchange.query.get("workspace"))
        name, lists = exchange.path.removeprefix(PREFIX), exported_lists(self._schema)
        if exchange.method not in ("GET", "POST"):
            raise WrongMethod("an export is read with GET or POST", allowed=b"GET, POST")
        if name not in lists:
            raise NotFound(f"no such list; there are {', '.join(lists)}")
        form, where, bodies = await _options(exchange)
        if where and not lists[name].filter_type:
            raise BadInput(f"the list {name} takes no filter")
        columns = lists[name].columns(bodies=bodies)
        pages = self._pages(exchange, viewer.workspace, lists[name].query(columns), where)
        nodes: list[Json] | None = await anext(pages)  # a bad filter is refused before the answer begins
        await self._record(viewer, f"{name} as {form}{' with bodies' * bodies}", where)
        headers = {
            "content-type": MEDIA_TYPES[form],
            "content-disposition": f'attachment; filename="{name}.{form}"',
            "cache-control": "no-store",
            "x-content-type-options": "nosniff",
        }
        await exchange.start(200, [(key.encode(), value.encode()) for key, value in headers.items()])
        if form == "csv":
            await exchange.write(csv_header(columns))
        while nodes is not None and not exchange.hang_up.done():
            await exchange.write(csv_lines(columns, nodes) if form == "csv" else json_lines(nodes))
            nodes = await anext(pages, None)
        await exchange.write(b"", last=True)

    async def _pages(self, exchange: Exchange, workspace: str, query: str, where: Json) -> AsyncIterator[list[Json]]:
        size, after = ROWS_A_STEP, None
        while True:
            # Asked again each time, so that a revocation ends a long export.
            context = Context(self._services, reviewer_of(self._services, exchange.method, exchange.headers, workspace))
            result = await self._schema.execute(query, {"first": size, "after": after, "filter": where}, context)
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

    async def _record(self, viewer: Principal, what: str, where: Json) -> None:
        if where:
            # A search may be for a secret that no scanner knows.
            shown = where | ({"search": "…"} if where.get("search") else {})
            what += f", where {self._services.ledger.screen.keep(shown).body.data.decode()}"
        async with self._services.database.transaction() as connection:
            await audit.record(connection, viewer.workspace, viewer.user, "export", what)


async def _options(exchange: Exchange) -> tuple[str, Json, bool]:
    """A POST has them as a form, which keeps a search for a key out of the address."""
    given = exchange.query
    if exchange.method == "POST":
        given |= dict(parse_qsl((await exchange.body(MAX_REQUEST_BYTES)).decode(errors="replace"), True))
    given.pop("workspace", None)
    form, where, bodies = given.pop("format", "csv"), given.pop("filter", "null"), given.pop("bodies", "false")
    if given:  # ignoring a misplaced condition would export more than was asked for
        raise BadInput("an export takes only `format`, `bodies`, and `filter`, which holds the conditions as JSON")
    if form not in MEDIA_TYPES:
        raise BadInput("`format` must be csv or jsonl")
    if bodies not in ("true", "false"):
        raise BadInput("`bodies` must be true or false")
    try:
        return form, jsondoc.loads(where), bodies == "true"
    except BadInput as error:
        raise BadInput(f"`filter` is {error}") from None
