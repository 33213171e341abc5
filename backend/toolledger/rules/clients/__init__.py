"""What each AI client sends, turned into the ledger's vocabulary. A new client is one file and one line in CLIENTS."""

from collections.abc import Iterable
from datetime import datetime

from toolledger.common.errors import BadInput, NotFound
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, string_at
from toolledger.common.sightings import Decision, HookEvent, Outcome, Refusal, Tool, Verdict
from toolledger.rules.clients import claude_code, codex, copilot, cursor, gemini_cli, opencode, pi
from toolledger.rules.clients.client import Client, Handed, Headers, Hook, McpKeys, WireSession
from toolledger.rules.clients.fields import Fields
from toolledger.rules.clients.gemini_cli import stamp_in
from toolledger.rules.clients.naming import prefixed_tool
from toolledger.rules.clients.places import place_in
from toolledger.rules.clients.results import texts_of
from toolledger.rules.clients.versions import as_version, version_in

__all__ = [
    "CLIENTS",
    "Client",
    "McpKeys",
    "WireSession",
    "answer_to",
    "can_ask",
    "client_named",
    "client_of",
    "framing_of",
    "hook_sender",
    "mcp_keys",
    "mcp_tool",
    "read_hook",
    "session_of",
    "stamp_in",
    "version_of",
    "wire_call_id",
    "wire_tool",
]

CLIENTS: dict[str, Client] = {
    "claude-code": claude_code.CLIENT,
    "codex": codex.CLIENT,
    "opencode": opencode.CLIENT,
    "gemini-cli": gemini_cli.CLIENT,
    "pi": pi.CLIENT,
    "cursor": cursor.CLIENT,
    "copilot": copilot.CLIENT,
}

_CLIENT_INFO = "io.modelcontextprotocol/clientInfo"
_DEFAULT_NAMESPACE = "functions"
_COMMON_SESSION_HEADERS = ("x-session-id", "session_id", "session-id", "x-session-affinity")


def client_named(name: str) -> Client:
    if name not in CLIENTS:
        raise NotFound(f"unknown client; use one of {', '.join(CLIENTS)}")
    return CLIENTS[name]


def hook_sender(client: str, payload: Json) -> str:
    """Who really sent a payload that came through this client's hook."""
    if client != "claude-code":
        return client
    return next((name for name, other in CLIENTS.items() if other.borrows_hooks(payload)), client)


def can_ask(client: str, payload: Json) -> bool:
    return client_named(client).has_prompt(payload)


def answer_to(client: str, decision: Decision) -> Json:
    """What a hook is told. It is never an allow, which would skip the user's own prompt."""
    if decision.verdict is Verdict.DENY:
        return client_named(client).deny(decision.reason or "denied")
    return client_named(client).ask(decision.reason or "") if decision.verdict is Verdict.ASK else {}


def read_hook(
    client: str,
    payload: Json,
    *,
    event_header: str | None,
    at: datetime,
    delivery: bytes,
    servers: Iterable[str] = (),
) -> HookEvent:
    """Read one hook payload. `servers` are known MCP server names, which help to split tool names."""
    reader = client_named(client).read_hook
    if not isinstance(payload, dict):
        raise BadInput("a hook payload must be a JSON object")
    event = reader(Hook(client, Fields(payload), event_header, at, delivery, servers))
    event.place = place_in(payload)
    if event.sighting:
        event.sighting.place = event.place
    if event.skill and event.sighting and event.sighting.outcome is not Outcome.SUCCEEDED:
        event.skill = None  # it is unknown, or could not be loaded
    return event


def wire_tool(
    client: str | None, name: str, input: Json, *, namespace: str | None = None, servers: Iterable[str] = ()
) -> Tool:
    """The tool that a model means by this name."""
    if namespace and namespace.startswith("mcp__"):
        name = f"{namespace.removesuffix('__')}__{name}"
    elif namespace and namespace != _DEFAULT_NAMESPACE and client not in CLIENTS:  # theirs hold builtin tools
        return Tool(f"{namespace}.{name}", input, alias=Tool(name, input))
    return (CLIENTS[client].tool if client in CLIENTS else prefixed_tool)(name, input, servers)


def framing_of(client: str | None, tool: Tool, result: Json, failed: bool | None) -> Outcome | Refusal | None:
    """How a call ended, by the words that the client put around its result for the model."""
    if client not in CLIENTS:
        return None
    return CLIENTS[client].framing(Handed(tool, texts_of(member(result, "content")) or "", failed))


def wire_call_id(client: str | None, provider: str, call_id: str | None) -> str | None:
    """A call's id on the wire, unless this client's hooks will know the call by another."""
    return None if client in CLIENTS and provider in CLIENTS[client].ignores_ids_from else call_id


def mcp_tool(server: str, name: str, arguments: Json) -> Tool:
    """The tool of a `tools/call` request. A server often cannot tell who calls it, so no client is asked for."""
    return gemini_cli.without_additions(Tool(name, {} if arguments is None else arguments, server))


def client_of(headers: Headers) -> str | None:
    """The client that sent a request. Header names are lower case, here and below."""
    return _client_calling_itself(headers.get("user-agent", "")) or _client_calling_itself(
        headers.get("originator", "")
    )


def version_of(client: str, headers: Headers, payload: Json = None) -> str | None:
    """From a hook's payload, or from the `user-agent` of a request that the client sent itself."""
    reader, agent = CLIENTS[client], headers.get("user-agent", "")
    is_own = reader.product and reader.product.match(agent)
    return as_version(reader.version(payload)) or (version_in(agent) if is_own else None)


def _client_calling_itself(product: str) -> str | None:
    return next((name for name, client in CLIENTS.items() if client.product and client.product.match(product)), None)


def session_of(headers: Headers, metadata: Json = None) -> WireSession:
    """The session of a model request, from its headers and its body's `metadata`."""
    for client in CLIENTS.values():
        if session := client.session(headers, metadata):
            return session
    return WireSession(next(filter(None, map(headers.get, _COMMON_SESSION_HEADERS)), None))


def mcp_keys(meta: Json, headers: Headers, client_name: str | None = None) -> McpKeys:
    """The join keys in a `tools/call` request's `_meta`. `client_name` is `clientInfo.name` from `initialize`."""
    sender = client_of(headers) or _client_calling_itself(string_at(meta, _CLIENT_INFO, "name") or client_name or "")
    for name, client in CLIENTS.items():
        if keys := client.mcp_keys(meta, sender == name):
            return keys._replace(client=name)
    return McpKeys(sender)
