"""Matches globs against a tool, however a client spells its name."""

import fnmatch
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from toolledger.common.sightings import Tool
from toolledger.rules.effects import Action, action_of

_QUALIFIED = ("{}.{}", "{}/{}", "{}:{}", "{}_{}", "{}__{}", "mcp_{}_{}", "mcp__{}__{}")
_MAX_SERVER_NAME = 64
_UNMARKED_SERVERS = {"opencode": "_", "copilot": "-"}
"""These clients say `server_tool` or `server-tool`, and either part may hold that character."""
_SERVER_PREFIXES = ("plugin_", "claude_ai_")
"""Claude Code puts `plugin_NAME_` before a plugin's server, and `claude_ai_` before a connector."""

_PUNCTUATION = re.compile(r"\W")
# A dot before a wildcard ends a server's name: `orders.*` does not mean another server's `orders_list`.
_SET_OR_PUNCTUATION = re.compile(r"\[!?\]?[^\]]*\]|(-|[^\w*?\[\]](?![*?]))")
_SERVER_PART = re.compile(r"(?:mcp__.+?__|.+[./:])(?=.*\w)")


class ToolNames:
    """Every name that a glob may give one tool."""

    def __init__(self, tool: Tool, client: str | None) -> None:
        self.tool, self._client = tool, client

    @cached_property
    def spellings(self) -> set[str]:
        return set(_spellings(self.tool, self._client))


class ToolGlobs:
    def __init__(self, globs: Sequence[str]) -> None:
        self._globs = [_compiled(glob) for glob in globs]
        self._on_any_server = [_compiled(_SERVER_PART.sub("", glob, count=1)) for glob in globs]

    def first_match(self, named: ToolNames) -> int | None:
        """The index of the first glob that names the tool."""
        if not self._globs:
            return None
        tool, names = named.tool, named.spellings
        for index, (glob, on_any_server) in enumerate(zip(self._globs, self._on_any_server, strict=True)):
            if any(map(glob.match, names)) or (tool.server_is_unknown and any(map(on_any_server.match, names))):
                return index
        return None


def _compiled(glob: str) -> re.Pattern[str]:
    """Each client turns a different set of characters in a name into underscores."""
    either = _SET_OR_PUNCTUATION.sub(lambda found: f"[_{found[1]}]" if found[1] else found[0], glob)
    return re.compile(fnmatch.translate(either), re.IGNORECASE)


def _spellings(tool: Tool, client: str | None) -> Iterator[str]:
    yield from _both_ways(tool.name)
    if action_of(tool) is Action.SHELL:
        yield "Bash"
    for server, name in _servers_and_names(tool, client):
        for own in _both_ways(name):
            yield own
            yield from (form.format(spelled, own) for form in _QUALIFIED for spelled in _both_ways(server))
    if tool.alias:
        yield from _spellings(tool.alias, client)


def _both_ways(name: str) -> set[str]:
    return {name, _PUNCTUATION.sub("_", name)}


def _servers_and_names(tool: Tool, client: str | None) -> list[tuple[str, str]]:
    if tool.server:
        return _readings(tool.server, tool.name)
    separator = _UNMARKED_SERVERS.get(client or "")
    name = tool.name
    if client == "copilot" and name.startswith("mcp_"):  # as VS Code has it
        name, separator = name.removeprefix("mcp_"), "_"
    cuts = (index for index, letter in enumerate(name[:_MAX_SERVER_NAME]) if letter == separator)
    return [(name[:cut], name[cut + 1 :]) for cut in cuts]


def _readings(server: str, name: str) -> list[tuple[str, str]]:
    """A client may have put a prefix before the server's name, or the name may itself hold `__`."""
    readings = [(server, name)]
    if server.startswith(_SERVER_PREFIXES):
        readings += [(server[cut.end() :], name) for cut in re.finditer("_", server[:_MAX_SERVER_NAME])]
    cuts = re.finditer("__", name[:_MAX_SERVER_NAME])
    return readings + [(f"{server}__{name[: cut.start()]}", name[cut.end() :]) for cut in cuts]
