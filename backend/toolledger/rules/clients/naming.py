"""Splitting the names that clients give MCP tools into server and tool."""

import re
from collections.abc import Iterable

from toolledger.common.jsondoc import Json
from toolledger.common.sightings import Tool

_PUNCTUATION = re.compile("[^A-Za-z0-9]")


def _folded(name: str) -> str:
    # Each client replaces a different set of characters in a server's name.
    return _PUNCTUATION.sub("_", name).lower()


def known_server_tool(name: str, input: Json, separator: str, servers: Iterable[str]) -> Tool | None:
    """Split `server + separator + tool` at the longest known server that fits."""
    for server in sorted(servers, key=len, reverse=True):
        end = len(server) + len(separator)
        if len(name) > end and _folded(name[:end]) == _folded(server) + separator:
            return Tool(name[end:], input, server)
    return None


def server_tool(name: str, input: Json, separator: str, servers: Iterable[str]) -> Tool | None:
    """Split a name that is known to be an MCP tool's: at a known server, or else at the first separator."""
    server, _, tool = name.partition(separator)
    return known_server_tool(name, input, separator, servers) or (
        Tool(tool, input, server) if server and tool else None
    )


def prefixed_tool(name: str, input: Json, servers: Iterable[str]) -> Tool:
    """Read the commonest spelling, `mcp__server__tool`. Any other name is a builtin's."""
    is_mcp = name.startswith("mcp__")
    return (server_tool(name.removeprefix("mcp__"), input, "__", servers) if is_mcp else None) or Tool(name, input)
