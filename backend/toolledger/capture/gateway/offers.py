"""The tools that a request offers to the model, as far as a change in them is news."""

from collections.abc import Iterable, Iterator
from functools import partial

from toolledger.capture.gateway.model_request import ModelRequest
from toolledger.common import jsondoc
from toolledger.common.ids import conversation_id
from toolledger.common.sightings import Tool
from toolledger.record.ledger.tool_definitions import Offer
from toolledger.rules import clients
from toolledger.store.bodies import Body
from toolledger.wires.wire import Wire


def offer_in(request: ModelRequest, tools: Body, session: str, servers: Iterable[str]) -> Offer:
    wire = request.endpoint.wire
    read = partial(_watched_tools, wire, request.client, tools, servers)
    conversation = conversation_id(request.principal.user, session)
    return Offer(request.principal, wire.name, request.client, tools.digest, read, conversation)


def _watched_tools(wire: Wire, client: str | None, tools: Body, servers: Iterable[str]) -> Iterator[Tool]:
    """A client rewrites its builtin tools with each release, and some with each session, so those are left out."""
    servers = list(servers)
    for declared in wire.read_tools(jsondoc.loads_kept(tools.data)):
        namespace, _, name = declared.name.partition(".")
        is_namespaced = bool(name) and namespace.startswith("mcp__")
        name, within = (name, namespace) if is_namespaced else (declared.name, None)
        tool = clients.wire_tool(client, name, {}, namespace=within, servers=servers)
        if tool.server or client not in clients.CLIENTS:
            yield Tool(tool.name, declared.value, tool.server)
