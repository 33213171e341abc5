"""How operations run: parsed and validated once, within their limits, and with errors that leak nothing."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from functools import cache, cached_property, lru_cache, partial
from typing import Any

import strawberry
from graphql import (
    DocumentNode,
    GraphQLError,
    GraphQLScalarType,
    GraphQLSchema,
    build_schema,
    parse,
    specified_rules,
    validate,
)
from strawberry.extensions import SchemaExtension
from strawberry.types import ExecutionContext

from toolledger.api.graph.context import Context
from toolledger.api.graph.depth import DepthLimit
from toolledger.api.graph.executor import Executor
from toolledger.common.errors import ToolledgerError

MAX_QUERY_CHARACTERS = 50_000
MAX_TOKENS = 2_000

_SHORT_QUERY = 1_000
_CODES = {400: "BAD_INPUT", 403: "FORBIDDEN", 404: "NOT_FOUND", 413: "LIMIT", 503: "UNAVAILABLE", 504: "LIMIT"}

log = logging.getLogger(__name__)


@lru_cache(maxsize=256)
def _prepare(schema: "Schema", query: str) -> tuple[DocumentNode, list[GraphQLError]]:
    if len(query) > MAX_QUERY_CHARACTERS:
        raise GraphQLError(f"the query is longer than {MAX_QUERY_CHARACTERS:,} characters: pass values as variables")
    try:
        document = parse(query, max_tokens=MAX_TOKENS)
        # The other rules can take far longer on a document that is too deep.
        too_deep = validate(schema.published, document, [DepthLimit])
        return document, too_deep or validate(schema.published, document, specified_rules)
    except RecursionError:
        raise GraphQLError("the query is nested too deeply") from None


class Limits(SchemaExtension):
    def on_operation(self) -> Iterator[None]:
        operation = self.execution_context
        # One WebSocket's operations come with one context, and each must have a budget of its own.
        operation.context = Context(operation.context.services, operation.context.viewer, operation.context.request)
        yield

    async def on_parse(self) -> AsyncIterator[None]:
        operation = self.execution_context
        query = operation.query or ""
        prepare = partial(_prepare, operation.schema, query)
        # Validating a long query that repeats its fields can take most of a second.
        document, errors = await asyncio.to_thread(prepare) if len(query) > _SHORT_QUERY else prepare()
        operation.graphql_document, operation.pre_execution_errors = document, list(errors)
        yield


class Schema(strawberry.Schema):
    def __init__(self, **options: Any) -> None:
        class SchemaExecutor(Executor):
            definition_of = cache(self.get_field_for_type)

        super().__init__(execution_context_class=SchemaExecutor, **options)

    @cached_property
    def published(self) -> GraphQLSchema:
        """The types as clients see them, without resolvers. Queries are validated against these."""
        schema = build_schema(self.as_str(), assume_valid=True)
        for definition in self.config.scalar_map.values():
            scalar = schema.get_type(definition.name)
            if definition.parse_value and isinstance(scalar, GraphQLScalarType):
                scalar.coerce_input_value = definition.parse_value
        return schema

    def process_errors(self, errors: list[GraphQLError], execution_context: ExecutionContext | None = None) -> None:
        """Queries and variables are never logged: they may hold a key that a reviewer is looking up."""
        for error in errors:
            cause = error.original_error
            if isinstance(cause, ToolledgerError):
                error.extensions = {"code": _CODES.get(cause.status, "INTERNAL")}
            elif cause is not None and not isinstance(cause, GraphQLError):
                log.error("the GraphQL field %s failed", error.path, exc_info=cause)
                error.message, error.extensions = "internal error: see the server's log", {"code": "INTERNAL"}
