"""GraphQL over HTTP, with the statuses and media types that its specification asks for."""

from typing import Any

import msgspec
from graphql import GraphQLError
from litestar import Response, route
from litestar.handlers import HTTPRouteHandler
from litestar.response import Redirect
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError
from strawberry.types import ExecutionResult
from strawberry.types.graphql import OperationType

from toolledger.api.graph.context import Context
from toolledger.api.graph.execution import Schema
from toolledger.common import jsondoc
from toolledger.common.errors import BadInput, ToolledgerError, Unavailable, WrongMethod
from toolledger.web.handlers import InjectedPrincipal, InjectedServices, Request, headers_of, query_of, read_body

PATH = "/graphql"
EXPLORER = "/admin/explorer"
MAX_REQUEST_BYTES = 4 * 1024 * 1024

_GRAPHQL_JSON = "application/graphql-response+json"
_METHODS = b"GET, POST"
_OPERATIONS = {"GET": {OperationType.QUERY}, "POST": {OperationType.QUERY, OperationType.MUTATION}}


class WrongMediaType(ToolledgerError):
    status = 415


class _Operation(msgspec.Struct, rename="camel"):
    query: str
    operation_name: str | None = None
    variables: dict[str, Any] | None = None
    extensions: dict[str, Any] | None = None


def graphql_route(schema: Schema) -> HTTPRouteHandler:
    @route(
        PATH,
        http_method=["GET", "POST"],
        before_request=_send_browsers_to_explorer,
        exception_handlers={ToolledgerError: _error_response},
    )
    async def graphql(request: Request, services: InjectedServices, reviewer: InjectedPrincipal) -> Response[bytes]:
        answer = await _execute(schema, Context(services, reviewer, request), request)
        return _response(request, _status_of(answer, is_strict=_is_strict(request)), answer, {})

    return graphql


async def _send_browsers_to_explorer(request: Request) -> Redirect | None:
    is_visit = request.method == "GET" and "text/html" in request.headers.get("accept", "")
    return Redirect(EXPLORER, status_code=303) if is_visit and not request.scope["query_string"] else None


def _error_response(request: Request, error: ToolledgerError) -> Response[bytes]:
    return _response(request, error.status, {"errors": [{"message": str(error)}]}, headers_of(error))


def _response(request: Request, status: int, answer: dict[str, Any], headers: dict[str, str]) -> Response[bytes]:
    media_type = _GRAPHQL_JSON if _is_strict(request) else "application/json"
    headers = headers | {"content-type": f"{media_type}; charset=utf-8", "cache-control": "no-store"}
    return Response(jsondoc.dumps(answer), status_code=status, headers=headers)


def _is_strict(request: Request) -> bool:
    """With the newer media type, a query that could not run is answered with 400 instead of 200."""
    return _GRAPHQL_JSON in request.headers.get("accept", "")


def _status_of(answer: dict[str, Any], *, is_strict: bool) -> int:
    codes = {error.get("extensions", {}).get("code") for error in answer.get("errors", ())}
    if codes == {"FORBIDDEN"} and not answer.get("data"):
        return 403
    return 400 if is_strict and "data" not in answer else 200


async def _execute(schema: Schema, context: Context, request: Request) -> dict[str, Any]:
    operation = await _read_operation(request)
    try:
        result = await schema.execute(
            operation.query,
            operation.variables,
            context,
            operation_name=operation.operation_name,
            allowed_operation_types=_OPERATIONS[request.method],
        )
    except CannotGetOperationTypeError as error:
        return {"errors": [{"message": error.as_http_error_reason()}]}
    except InvalidOperationTypeError as error:
        if error.operation_type is OperationType.SUBSCRIPTION:
            raise BadInput("a subscription needs a WebSocket, with the protocol graphql-transport-ws") from None
        raise WrongMethod("a mutation needs POST", allowed=_METHODS) from None
    return _formatted(result)


async def _read_operation(request: Request) -> _Operation:
    if request.method == "GET":
        pairs = query_of(request).items()
        fields = {name: jsondoc.loads(text) if name in ("variables", "extensions") else text for name, text in pairs}
    elif request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise WrongMediaType("send the request as application/json")
    else:
        fields = jsondoc.loads(await read_body(request, MAX_REQUEST_BYTES))
    try:
        operation = msgspec.convert(fields, _Operation)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadInput(f"not a GraphQL request: {error}") from None
    if not operation.query:
        raise BadInput("the query is empty")
    return operation


def _formatted(result: ExecutionResult) -> dict[str, Any]:
    errors: list[GraphQLError] = result.errors or []
    if not errors:
        return {"data": result.data}
    for error in errors:
        if isinstance(error.original_error, Unavailable):
            raise error.original_error
    has_run = result.data is not None or any(error.path for error in errors)
    return {"errors": [error.formatted for error in errors]} | ({"data": result.data} if has_run else {})
