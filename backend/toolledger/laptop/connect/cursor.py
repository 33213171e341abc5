"""Cursor, the editor and its `cursor-agent`: hooks in hooks.json, MCP servers in mcp.json."""

from collections.abc import Mapping
from pathlib import Path

from toolledger.laptop.connect import layers, proxies, tap
from toolledger.laptop.connect.draft import Draft
from toolledger.laptop.connect.hook_entries import ALWAYS_SUCCEEDS, Hooks
from toolledger.laptop.connect.setup import Setup
from toolledger.laptop.connect.traces import first_trace

EVENTS = (
    "sessionStart",
    "beforeSubmitPrompt",
    "preToolUse",
    "postToolUse",
    "postToolUseFailure",
    "subagentStart",
    "subagentStop",
    "afterAgentResponse",
    "sessionEnd",
)
SYSTEM = layers.system_directory("cursor", "Cursor")
_DIALECT = tap.Dialect()


def _directory() -> Path:
    return Path.home() / ".cursor"


def _hooks(command: str) -> Hooks:
    return {event: {"command": command + ALWAYS_SUCCEEDS} for event in EVENTS}


def trace(environ: Mapping[str, str]) -> str | None:
    return first_trace(environ, ("cursor", "cursor-agent"), _directory())


def plan_hooks(setup: Setup) -> None:
    setup.add_hooks(setup.files[_directory() / "hooks.json"], _hooks(setup.hook_command), version=1)


def plan_managed(draft: Draft) -> None:
    draft.add_hooks(draft.files[SYSTEM / "hooks.json"], _hooks(draft.hook_command), version=1)


def proxy_obstacle(setup: Setup) -> str | None:
    return proxies.obstacle(setup.url, setup.environ, proxies.FOR_EVERYTHING)


def plan_tap(setup: Setup) -> None:
    servers = setup.files[_directory() / "mcp.json"]
    tap.reroute(setup, servers, ("mcpServers",), _DIALECT)
    tap.add_own_server(setup, servers, ("mcpServers",), _DIALECT)


def plan_gateway(setup: Setup) -> None:
    setup.notes.append("Cursor reaches its models through its own servers, so it stays off the gateway.")
