"""GitHub Copilot. Its CLI and VS Code both read the hooks in ~/.copilot/hooks; each has its own MCP servers."""

import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from toolledger.common.jsonfields import array
from toolledger.laptop.connect import layers, proxies, tap
from toolledger.laptop.connect.draft import Draft
from toolledger.laptop.connect.hook_entries import ALWAYS_SUCCEEDS, Hooks
from toolledger.laptop.connect.setup import Setup, client_directory
from toolledger.laptop.connect.traces import first_trace
from toolledger.laptop.spool.connection import COPILOTS_MANAGED_HOOKS

# Under these names the CLI keeps its tools' own. Under Claude Code's it calls a patch an `Edit`.
EVENTS = (
    "sessionStart",
    "userPromptSubmitted",
    "preToolUse",
    "postToolUse",
    "postToolUseFailure",
    "subagentStart",
    "subagentStop",
    "agentStop",
    "sessionEnd",
)
_PROJECT_SETTINGS = (
    ".github/copilot/settings.local.json",
    ".github/copilot/settings.json",
    ".claude/settings.local.json",
    ".claude/settings.json",
)
_CLI_DIALECT = tap.Dialect(own_server={"type": "http", "tools": ["*"]})
_VS_CODE_DIALECT = tap.Dialect(own_server={"type": "http"})


def _directory(setup: Setup) -> Path:
    return setup.directory("COPILOT_HOME", ".copilot")


def _editor_directory(environ: Mapping[str, str]) -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/Code/User"
    return client_directory(environ, "XDG_CONFIG_HOME", ".config") / "Code/User"


def _hooks_file(setup: Setup) -> Path:
    return _directory(setup) / "hooks" / "toolledger.json"


def _hooks(command: str) -> Hooks:
    return {event: {"type": "command", "bash": f"{command} --event {event}{ALWAYS_SUCCEEDS}"} for event in EVENTS}


def trace(environ: Mapping[str, str]) -> str | None:
    in_editor = _editor_directory(environ) / "globalStorage" / "github.copilot-chat"
    return first_trace(environ, ("copilot",), client_directory(environ, "COPILOT_HOME", ".copilot"), in_editor)


def plan_hooks(setup: Setup) -> None:
    setup.add_hooks(setup.files[_hooks_file(setup)], _hooks(setup.hook_command), version=1)
    if setup.is_managed:
        return
    kept = layers.readable([_directory(setup) / "config.json"])
    trusted = [str(folder) for file in kept for folder in array(file.get(), "trustedFolders", "trusted_folders")]
    layers.find_overrides(setup, partial(_hooks_switch, setup), trusted)


def _hooks_switch(setup: Setup, project: Path | None) -> str | None:
    of_project = [layers.up_to_repository(project)[-1] / name for name in _PROJECT_SETTINGS] if project else []
    in_force = layers.readable([*of_project, _directory(setup) / "settings.json", _directory(setup) / "config.json"])
    own = layers.readable([_hooks_file(setup)])
    return layers.switched(own, "disableAllHooks", to=True) or layers.switched(in_force, "disableAllHooks", to=True)


def plan_managed(draft: Draft) -> None:
    """Only the CLI reads these."""
    draft.add_hooks(draft.files[Path(COPILOTS_MANAGED_HOOKS)], _hooks(draft.hook_command), version=1)


def proxy_obstacle(setup: Setup) -> str | None:
    return proxies.obstacle(setup.url, setup.environ, proxies.FOR_EVERYTHING)


def plan_tap(setup: Setup) -> None:
    servers = setup.files[_directory(setup) / "mcp-config.json"]
    tap.reroute(setup, servers, ("mcpServers",), _CLI_DIALECT)
    tap.add_own_server(setup, servers, ("mcpServers",), _CLI_DIALECT)
    if (of_editor := setup.files[_editor_directory(setup.environ) / "mcp.json"]).exists:
        tap.reroute(setup, of_editor, ("servers",), _VS_CODE_DIALECT)
        tap.add_own_server(setup, of_editor, ("servers",), _VS_CODE_DIALECT)


def plan_gateway(setup: Setup) -> None:
    setup.notes.append(
        "Copilot stays off the gateway, which does not relay GitHub's service. With a provider of your own, "
        "docs/clients.md names the variables that send its CLI through."
    )
