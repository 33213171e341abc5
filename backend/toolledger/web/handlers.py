"""What Litestar handlers are written with: their dependencies, and helpers for requests and responses."""

from typing import Any, TypeAlias
from urllib.parse import parse_qsl

import litestar
from litestar import MediaType, Response
from litestar.di import NamedDependency, Provide
from litestar.params import SkipValidation

from toolledger.auth import require
from toolledger.common import jsondoc
from toolledger.common.errors import Forbidden, ToolledgerError
from toolledger.common.principal import Principal, Role
from toolledger.web.exchange import EXCHANGE, MAX_BODY_BYTES, Exchange
from toolledger.web.services import Services

Request: TypeAlias = litestar.Request[Any, Any, Any]
Connection: TypeAlias = litestar.connection.ASGIConnection[Any, Any, Any, Any]

InjectedServices: TypeAlias = NamedDependency[SkipValidation[Services]]
InjectedPrincipal: TypeAlias = NamedDependency[SkipValidation[Principal]]
"""For a parameter named `client` or `reviewer`. The request is refused unless its credential has that role."""


def services_of(connection: Connection) -> Services:
    """For guards and exception handlers, to which Litestar gives no dependencies."""
    services: Services = connection.app.state.services
    return services


def reviewer_of(services: Services, connection: Connection, workspace: str | None = None) -> Principal:
    """Who is asking to read the whole workspace. Raises for a client, or without a credential."""
    method = str(connection.scope.get("method", "GET"))  # a WebSocket's scope has none
    viewer = services.auth.identify_viewer(method, connection.headers, workspace)
    if workspace not in (None, viewer.workspace):
        raise Forbidden(f"the token is for the workspace {viewer.workspace}")
    require(viewer, Role.REVIEWER)
    return viewer


async def _services(request: Request) -> Services:
    return services_of(request)


async def _client(request: Request, services: InjectedServices) -> Principal:
    principal = services.auth.identify(request.headers)
    require(principal, Role.CLIENT)
    return principal


async def _reviewer(request: Request, services: InjectedServices) -> Principal:
    return reviewer_of(services, request, query_of(request).get("workspace"))


DEPENDENCIES = {"services": Provide(_services), "client": Provide(_client), "reviewer": Provide(_reviewer)}


def query_of(request: Request) -> dict[str, str]:
    """Unlike Litestar's own parser, this leaves out empty values and caches nothing: a query may hold a secret."""
    return dict(parse_qsl(request.scope["query_string"].decode(errors="replace")))


async def read_body(
    request: Request, limit: int = MAX_BODY_BYTES, *, parsed: bool = True, verdict_for: Principal | None = None
) -> bytes:
    """Use this in place of `request.body()`. It keeps to the memory budget, and gives up on a body that stalls."""
    exchange: Exchange = request.state[EXCHANGE]
    if verdict_for:
        exchange.awaits_verdict_for(verdict_for)
    return await exchange.body(limit, parsed=parsed)


def json_response(value: jsondoc.Json) -> Response[bytes]:
    return Response(jsondoc.dumps(value), status_code=200, media_type=MediaType.JSON)


def headers_of(error: ToolledgerError) -> dict[str, str]:
    return {name.decode(): value.decode() for name, value in error.headers}
