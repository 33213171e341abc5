"""GraphQL over HTTP, with the statuses and media types that its specification asks for."""

from typing import Any

import msgspec
from graphql import GraphQLError
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError
from strawberry.types import ExecutionResult
from strawberry.types.graphql import OperationType

from toolledger import jsondoc
from toolledger.api.graph.context import Context, reviewer_of
from toolledger.api.graph.execution import Schema
from toolledger.errors import BadInput, NotFound, ToolledgerError, Unavailable, WrongMethod
from toolledger.web.exchange import Exchange
from toolledger.web.services import Services

PATH = "/graphql"
EXPLORER = "/admin/explorer"
MAX_REQUEST_BYTES = 4 * 1024 * 1024

_GRAPHQL_JSON = "application/graphql-response+json"
_METHODS = b"GET, POST"
_OPERATIONS = {"GET": {OperationType.QUERY}, "POST": {OperationType.QUERY, OperationType.MUTATION}}


class WrongMediaType(ToolledgerError):
    status = 415


class _Request(msgspec.Struct, rename="camel"):
    query: str
    operation_name: str | None = None
    variables: dict[str, Any] | None = None
    extensions: dict[str, Any] | None = None


async def serve_graphql(services: Services, schema: Schema, exchange: Exchange) -> None:
    if (
        exchange.method == "GET"
        and not exchange.scope["query_string"]
        and "text/html" in exchange.headers.get("accept", "")
    ):
        await exchange.answer(303, b"", [(b"location", EXPLORER.encode())])
        return
    is_strict = _GRAPHQL_JSON in exchange.headers.get("accept", "")
    media_type = _GRAPHQL_JSON if is_strict else "application/json"
    headers = [(b"content-type", f"{media_type}; charset=utf-8".encode()), (b"cache-control", b"no-store")]
    try:
        answer = await _answer(services, schema, exchange)
        status = _status_of(answer, is_strict=is_strict)
    except ToolledgerError as error:
        answer, status = {"errors": [{"message": str(error)}]}, error.status
        headers += error.headers
    await exchange.answer(status, jsondoc.dumps(answer), headers)


def _status_of(answer: dict[str, Any], *, is_strict: bool) -> int:
    codes = {error.get("extensions", {}).get("code") for error in answer.get("errors", ())}
    if codes == {"FORBIDDEN"} and not answer.get("data"):
        return 403
    return 400 if is_strict and "data" not in answer else 200


async def _answer(services: Services, schema: Schema, exchange: Exchange) -> dict[str, Any]:
    viewer = reviewer_of(services, exchange.method, exchange.headers, exchange.query.get("workspace"))
    request = await _read_request(exchange)
    try:
        result = await schema.execute(
            request.query,
            request.variables,
            Context(services, viewer, exchange),
            operation_name=request.operation_name,
            allowed_operation_types=_OPERATIONS[exchange.method],
        )
    except CannotGetOperationTypeError as error:
        return {"errors": [{"message": error.as_http_error_reason()}]}
    except InvalidOperationTypeError as error:
        if error.operation_type is OperationType.SUBSCRIPTION:
            raise BadInput("a subscription needs a WebSocket, with the protocol graphql-transport-ws") from None
        raise WrongMethod("a mutation needs POST", allowed=_METHODS) from None
    return _formatted(result)


async def _read_request(exchange: Exchange) -> _Request:
    if exchange.path.rstrip("/") != PATH:
        raise NotFound("no such route")
    if exchange.method == "GET":
        pairs = exchange.query.items()
        fields = {name: jsondoc.loads(text) if name in ("variables", "extensions") else text for name, text in pairs}
    elif exchange.method != "POST":
        raise WrongMethod("GraphQL takes GET and POST", allowed=_METHODS)
    elif exchange.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise WrongMediaType("send the request as application/json")
    else:
        fields = jsondoc.loads(await exchange.body(MAX_REQUEST_BYTES))
    try:
        request = msgspec.convert(fields, _Request)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadInput(f"not a GraphQL request: {error}") from None
    if not request.query:
        raise BadInput("the query is empty")
    return request


def _formatted(result: ExecutionResult) -> dict[str, Any]:
    errors: list[GraphQLError] = result.errors or []
    if not errors:
        return {"data": result.data}
    for error in errors:
        if isinstance(error.original_error, Unavailable):
            raise error.original_error
    has_run = result.data is not None or any(error.path for error in errors)
    return {"errors": [error.formatted for error in errors]} | ({"data": result.data} if has_run else {})
