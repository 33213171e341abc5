"""Reading the ledger: GraphQL by feature, paged reads, previews, search and export."""

from toolledger.api.artifacts.pages import artifact_page
from toolledger.api.artifacts.previews import preview_route
from toolledger.api.export.route import export_route
from toolledger.api.graph.endpoint import graphql_route
from toolledger.api.graph.sockets import socket_route
from toolledger.api.integrity.evidence import evidence_route
from toolledger.api.schema import build_schema
from toolledger.web.feature import Feature
from toolledger.web.services import Services


def feature(services: Services) -> Feature:
    schema = build_schema()
    graphql = [graphql_route(schema), socket_route(services, schema)]
    return Feature(handlers=[*graphql, export_route(schema), evidence_route(schema), artifact_page, preview_route()])
