"""Gemini CLI: hooks and MCP servers in settings.json, the gateway in the .env file that it loads."""

import secrets
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array
from toolledger.common.principal import TOKEN_HEADER
from toolledger.laptop.connect import gateway, layers, proxies, tap
from toolledger.laptop.connect.draft import Draft
from toolledger.laptop.connect.files import SettingsFile
from toolledger.laptop.connect.hook_entries import grouped
from toolledger.laptop.connect.setup import Setup, client_directory
from toolledger.laptop.connect.traces import first_trace

EVENTS = ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd")
SYSTEM = layers.system_directory("gemini-cli", "GeminiCli")
_NEVER_BLOCKS = " || exit 1"
"""Any exit status above 1 blocks the tool, even the shell's for a program that has been uninstalled."""
_AUTH_TYPE = ("security", "auth", "selectedType")
_API_KEY = "gemini-api-key"
_DIALECT = tap.Dialect(url_key="httpUrl")


def _settings(setup: Setup) -> SettingsFile:
    return setup.files[setup.directory("GEMINI_CLI_HOME", "") / ".gemini" / "settings.json"]


def _layers(setup: Setup, project: Path | None) -> list[SettingsFile]:
    system = Path(setup.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or SYSTEM / "settings.json")
    defaults = Path(setup.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.parent / "system-defaults.json")
    above = [system, *([project / ".gemini" / "settings.json"] if project else [])]
    return [*layers.readable(above), _settings(setup), *layers.readable([defaults])]


def _kept(setup: Setup, name: str) -> list[SettingsFile]:
    """A file that Gemini CLI keeps for itself, if there is one."""
    return layers.readable([_settings(setup).path.with_name(name)])


def _projects(setup: Setup) -> list[str]:
    tables = (file.get("projects") for file in _kept(setup, "projects.json"))
    return [path for table in tables if isinstance(table, dict) for path in table]


def trace(environ: Mapping[str, str]) -> str | None:
    return first_trace(environ, ("gemini",), client_directory(environ, "GEMINI_CLI_HOME", "") / ".gemini")


def plan_hooks(setup: Setup) -> None:
    setup.add_hooks(_settings(setup), grouped(setup.hook_command + _NEVER_BLOCKS, EVENTS))
    layers.find_overrides(setup, partial(_hooks_switch, setup), _projects(setup))


def _hooks_switch(setup: Setup, project: Path | None) -> str | None:
    in_force = _layers(setup, project)
    for file in () if setup.is_managed else in_force:  # these lists add up
        if setup.hook_command + _NEVER_BLOCKS in array(file.get("hooksConfig"), "disabled"):
            return layers.named(file, "hooksConfig", "disabled")
    folders = [project, *project.parents] if project else []
    for file in _kept(setup, "trustedFolders.json"):
        nearest = next(filter(file.get, map(str, folders)), "")
        if file.get(nearest) == "DO_NOT_TRUST":
            return f"The distrust of {nearest} in {file.path}"
    return layers.switched(in_force, "hooksConfig", "enabled", to=False)


def plan_managed(draft: Draft) -> None:
    """A project can switch off any hook whose name it knows, so ours get a name that is made at random."""
    settings = draft.files[SYSTEM / "settings.json"]
    former = (edit.value[0]["hooks"][0]["name"] for edit in draft.former_edits if edit.path[0] == "hooks")
    name = next(former, f"toolledger-{secrets.token_hex(8)}")
    draft.add_hooks(settings, grouped(draft.hook_command + _NEVER_BLOCKS, EVENTS, name=name))
    draft.set(settings, "hooksConfig", "enabled", to=True)


def proxy_obstacle(setup: Setup) -> str | None:
    env = _env_file(setup, _settings(setup).path.parents[1])
    return proxies.obstacle(setup.url, env.get() | dict(setup.environ), proxies.FOR_EVERYTHING)


def plan_tap(setup: Setup) -> None:
    tap.reroute(setup, _settings(setup), ("mcpServers",), _DIALECT)
    tap.add_own_server(setup, _settings(setup), ("mcpServers",), _DIALECT)


def plan_gateway(setup: Setup) -> None:
    settings = _settings(setup)
    home = settings.path.parents[1]
    env = _env_file(setup, home)

    def variable(name: str) -> Json:
        return setup.environ.get(name) or env.get(name)

    chooser = layers.deciding(_layers(setup, None), *_AUTH_TYPE)
    auth_type = chooser.get(*_AUTH_TYPE) if chooser else None
    on_vertex = auth_type == "vertex-ai" or (auth_type is None and variable("GOOGLE_GENAI_USE_VERTEXAI") == "true")
    signed_in = (home / ".gemini" / "oauth_creds.json").exists() or variable("GOOGLE_GENAI_USE_GCA") == "true"
    if not on_vertex and auth_type != _API_KEY and (auth_type or signed_in):
        setup.notes.append(
            "Gemini CLI is signed in with Google, and so uses an API that the gateway does not relay. "
            "Your login is left as it is."
        )
        return
    provider, url_variable = ("vertex", "GOOGLE_VERTEX_BASE_URL") if on_vertex else ("gemini", "GOOGLE_GEMINI_BASE_URL")
    has_login = bool(
        on_vertex
        or variable("GEMINI_API_KEY")
        or env.path.parent == home
        or (auth_type and _may_have_saved_key(setup, home))
    )
    route = gateway.route(setup, provider, "", variable(url_variable), has_login=has_login)
    if route is None:
        return
    route = route.split()
    setup.set(env, url_variable, to=route.base_url)
    if route.token_is_key:
        setup.set(env, "GEMINI_API_KEY", to=route.token)
    else:
        headers = filter(None, [env.get("GEMINI_CLI_CUSTOM_HEADERS"), f"{TOKEN_HEADER}: {route.token}"])
        setup.set(env, "GEMINI_CLI_CUSTOM_HEADERS", to=", ".join(headers))
    if auth_type is None and not on_vertex:
        setup.set(settings, *_AUTH_TYPE, to=_API_KEY)
    if exported := [name for name in (url_variable, "GEMINI_CLI_CUSTOM_HEADERS") if name in setup.environ]:
        setup.ask_user(f"Unset {' and '.join(exported)} in your shell, which overrides {env.path}.")
    setup.notes.append(
        f"Gemini CLI reads {env.path} only in a trusted folder with no .env of its own; elsewhere it skips the gateway."
    )


def _env_file(setup: Setup, home: Path) -> SettingsFile:
    """Only the nearest file is loaded, so a new ~/.gemini/.env would hide a key in ~/.env."""
    own, general = setup.files[home / ".gemini" / ".env"], setup.files[home / ".env"]
    holds_key = any(general.get(name) for name in ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT"))
    return general if holds_key and not own.exists else own


def _may_have_saved_key(setup: Setup, home: Path) -> bool:
    """A key typed into its dialog goes to the system's keychain, where there is one, and else to a file."""
    has_keychain = sys.platform == "darwin" or "DBUS_SESSION_BUS_ADDRESS" in setup.environ
    return has_keychain or (home / ".gemini" / "gemini-credentials.json").exists()
