"""Reading the ledger: GraphQL by feature, paged reads, previews, search and export."""

from functools import partial

from toolledger.api.artifacts.pages import page_route
from toolledger.api.artifacts.previews import preview_route
from toolledger.api.export.route import PREFIX, Exports
from toolledger.api.graph.endpoint import PATH, serve_graphql
from toolledger.api.graph.sockets import socket_route
from toolledger.api.schema import build_schema
from toolledger.web.feature import Feature
from toolledger.web.services import Services


def feature(services: Services) -> Feature:
    schema = build_schema()
    return Feature(
        handlers=[page_route(services), preview_route(services), socket_route(services, schema)],
        raw_handlers={PATH: partial(serve_graphql, services, schema), PREFIX: Exports(services, schema).serve},
    )
