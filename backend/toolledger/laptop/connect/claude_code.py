"""Claude Code: hooks and environment in settings.json, MCP servers in .claude.json."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from toolledger.common.jsondoc import Json
from toolledger.common.principal import TOKEN_HEADER
from toolledger.laptop.connect import gateway, layers, proxies, tap
from toolledger.laptop.connect.draft import Draft
from toolledger.laptop.connect.files import SettingsFile
from toolledger.laptop.connect.hook_entries import grouped
from toolledger.laptop.connect.setup import Setup, client_directory
from toolledger.laptop.connect.traces import first_trace
from toolledger.laptop.spool import Connection

EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "UserPromptExpansion",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "SessionEnd",
)
SYSTEM = layers.system_directory("claude-code", "ClaudeCode")
_CREDENTIALS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_PLATFORM = re.compile(r"CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY|ANTHROPIC)\w*")
_OWN_TRANSPORTS = ("ANTHROPIC_UNIX_SOCKET", "CLAUDE_CODE_CLIENT_CERT")
_MODES_WITHOUT_HOOKS = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")
_BASE_URL, _HEADERS = "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"
_FROM_SERVER = "remote-settings.json"
_ONLY_PLUGINS = "strictPluginOnlyCustomization"
_DIALECT = tap.Dialect(own_server={"type": "http"})


def _settings(setup: Setup) -> SettingsFile:
    return setup.files[setup.directory("CLAUDE_CONFIG_DIR", ".claude") / "settings.json"]


def _state_path(setup: Setup) -> Path:
    return setup.directory("CLAUDE_CONFIG_DIR", "") / ".claude.json"


def _state(setup: Setup) -> SettingsFile:
    return setup.files[_state_path(setup)]


def _managed(setup: Setup) -> list[SettingsFile]:
    from_server = _settings(setup).path.with_name(_FROM_SERVER)
    parts = sorted((SYSTEM / "managed-settings.d").glob("*.json"), reverse=True)
    return layers.readable([from_server, *parts, SYSTEM / "managed-settings.json"])


def _layers(setup: Setup, project: Path | None) -> list[SettingsFile]:
    own, folders = _settings(setup), layers.up_to_repository(project) if project else []
    paths = [folder / ".claude" / name for folder in folders for name in ("settings.local.json", "settings.json")]
    return [*_managed(setup), *layers.readable(path for path in paths if path != own.path), own]


def _environment(setup: Setup, project: Path | None = None) -> dict[str, Json]:
    tables = [file.get("env") for file in reversed(_layers(setup, project))]
    return dict(setup.environ) | {k: v for table in tables if isinstance(table, dict) for k, v in table.items()}


def _variable_named(setup: Setup, project: Path | None, name: str) -> str:
    file = layers.deciding(_layers(setup, project), "env", name)
    return layers.named(file, "env", name) if file else f"{name} in your shell"


def _projects(setup: Setup) -> list[str]:
    return [path for state in layers.readable([_state_path(setup)]) for path in state.table("projects")]


def trace(environ: Mapping[str, str]) -> str | None:
    return first_trace(environ, ("claude",), client_directory(environ, "CLAUDE_CONFIG_DIR", ".claude"))


def plan_hooks(setup: Setup) -> None:
    setup.add_hooks(_settings(setup), grouped(setup.hook_command, EVENTS))
    layers.find_overrides(setup, partial(_hooks_switch, setup), _projects(setup))


def _hooks_switch(setup: Setup, project: Path | None) -> str | None:
    managed = _managed(setup)
    # Beside a policy from its own server, Claude Code may read no managed file.
    is_managed = setup.is_managed and not any(file.get() for file in managed if file.path.name == _FROM_SERVER)
    project = None if is_managed else project
    mode = next((name for name in _MODES_WITHOUT_HOOKS if layers.is_on(_environment(setup, project).get(name))), None)
    if is_managed:
        return layers.switched(managed, "disableAllHooks", to=True) or (mode and _variable_named(setup, None, mode))
    strict = layers.deciding(managed, _ONLY_PLUGINS)
    if strict and (strict.get(_ONLY_PLUGINS) is True or "hooks" in str(strict.get(_ONLY_PLUGINS))):
        return layers.named(strict, _ONLY_PLUGINS)
    return (
        layers.switched(managed, "allowManagedHooksOnly", to=True)
        or layers.switched(_layers(setup, project), "disableAllHooks", to=True)
        or (mode and _variable_named(setup, project, mode))
    )


def plan_managed(draft: Draft) -> None:
    settings = draft.files[SYSTEM / "managed-settings.d" / "toolledger.json"]
    draft.add_hooks(settings, grouped(draft.hook_command, EVENTS))


def proxy_obstacle(setup: Setup) -> str | None:
    return proxies.obstacle(setup.url, _environment(setup), proxies.FOR_EVERYTHING)


def plan_tap(setup: Setup) -> None:
    state = _state(setup)
    for table in [("mcpServers",), *(("projects", path, "mcpServers") for path in state.table("projects"))]:
        tap.reroute(setup, state, table, _DIALECT)
    tap.add_own_server(setup, state, ("mcpServers",), _DIALECT)


def plan_gateway(setup: Setup) -> None:
    settings, state, environment = _settings(setup), _state(setup), _environment(setup)
    if other_way := _other_way(setup, None):
        setup.notes.append(f"With {other_way}, Claude Code reaches its models in a way that the gateway cannot relay.")
        return
    has_login = bool(
        any(map(environment.get, _CREDENTIALS))
        or any(layers.deciding(_layers(setup, None), name) for name in ("apiKeyHelper", "forceLoginMethod"))
        or state.get("oauthAccount")
        or state.get("primaryApiKey")
        or settings.path.with_name(".credentials.json").exists()
    )
    route = gateway.route(setup, "anthropic", "", environment.get(_BASE_URL), has_login=has_login)
    if route is None:
        return
    route = route.split()
    setup.set(settings, "env", _BASE_URL, to=route.base_url)
    if route.token_is_key:
        setup.set(settings, "env", "ANTHROPIC_AUTH_TOKEN", to=route.token)
    else:
        headers = filter(None, [environment.get(_HEADERS), f"{TOKEN_HEADER}: {route.token}"])
        setup.set(settings, "env", _HEADERS, to="\n".join(headers))
    if state.get("oauthAccount"):
        setup.notes.append("Claude Code turns Remote Control off while it uses any gateway.")
    layers.find_overrides(setup, partial(_gateway_override, setup), _projects(setup))


def _other_way(setup: Setup, project: Path | None) -> str | None:
    """A cloud platform, a socket, or a certificate that the gateway would not present."""
    for name, value in _environment(setup, project).items():
        if (_PLATFORM.fullmatch(name) and layers.is_on(value)) or (name in _OWN_TRANSPORTS and value):
            return _variable_named(setup, project, name)
    return None


def _gateway_override(setup: Setup, project: Path | None) -> str | None:
    above = _layers(setup, project)[:-1]
    overridden = (name for name in (_BASE_URL, _HEADERS) if layers.deciding(above, "env", name))
    return _other_way(setup, project) or next((_variable_named(setup, project, name) for name in overridden), None)


def hosted_hooks(connection: Connection) -> Json:
    """Hooks for a host that runs Claude Code where `toolledger` is not installed, such as Cowork."""
    hook = {
        "type": "http",
        "url": f"{connection.url}/hooks/claude-code",
        "headers": {"Authorization": f"Bearer {connection.token}"},
    }
    # An HTTP hook never fires for SessionStart.
    return {"hooks": {event: [{"hooks": [hook]}] for event in EVENTS if event != "SessionStart"}}
