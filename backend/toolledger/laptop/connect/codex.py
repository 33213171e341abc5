"""Codex: hooks in hooks.json, everything else in config.toml."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from toolledger.common.jsondoc import Json
from toolledger.common.principal import TOKEN_HEADER
from toolledger.laptop.connect import gateway, layers, proxies, tap
from toolledger.laptop.connect.codex_sessions import FORMER_PROVIDER, restore_sessions
from toolledger.laptop.connect.draft import Draft
from toolledger.laptop.connect.files import SettingsFile
from toolledger.laptop.connect.hook_entries import command_of, grouped
from toolledger.laptop.connect.setup import Setup, client_directory
from toolledger.laptop.connect.traces import first_trace

EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "SessionEnd",
)
SYSTEM = Path("/etc/codex")
_DIALECT = tap.Dialect(headers_key="http_headers")


def _file(setup: Setup, name: str) -> SettingsFile:
    return setup.files[setup.directory("CODEX_HOME", ".codex") / name]


def _layers(setup: Setup, project: Path | None) -> list[SettingsFile]:
    config = _file(setup, "config.toml")
    folders = layers.up_to_repository(project) if project else []
    # Codex reads a project's settings only once the user has trusted it.
    is_trusted = any(config.get("projects", str(folder), "trust_level") == "trusted" for folder in folders)
    above = [SYSTEM / "requirements.toml", SYSTEM / "managed_config.toml"]
    above += [folder / ".codex" / "config.toml" for folder in folders if is_trusted]
    return [*layers.readable(above), config, *layers.readable([SYSTEM / "config.toml"])]


def trace(environ: Mapping[str, str]) -> str | None:
    return first_trace(environ, ("codex",), client_directory(environ, "CODEX_HOME", ".codex"))


def plan_hooks(setup: Setup) -> None:
    hooks, config = _file(setup, "hooks.json"), _file(setup, "config.toml")
    # Managed hooks need no trust, so nobody is asked to trust a second set.
    if not setup.is_managed or any(edit.file == str(hooks.path) for edit in setup.former_edits):
        setup.add_hooks(hooks, grouped(setup.hook_command, EVENTS))
    if setup.is_managed:
        return
    if not _will_run(setup, hooks, config):
        setup.ask_user(
            "Codex runs only hooks that you have trusted and left on: start `codex`, type /hooks, and trust those "
            "that run `toolledger hook codex`. Until then they do not report, and no deny rule applies."
        )
    layers.find_overrides(setup, lambda project: _hooks_switch(_layers(setup, project)), config.table("projects"))
    profiles = layers.readable(sorted(config.path.parent.glob("*.config.toml")))
    setup.gaps["hooks"] += [
        f"{cause} switches the hooks off in that profile" for file in profiles if (cause := _hooks_switch([file]))
    ]


def _hooks_switch(in_force: layers.Layers) -> str | None:
    requirements = [file for file in in_force if file.path.name == "requirements.toml"]
    feature = "hooks" if layers.deciding(in_force, "features", "hooks") else "codex_hooks"
    only_managed = layers.switched(requirements, "allow_managed_hooks_only", to=True)
    return only_managed or layers.switched(in_force, "features", feature, to=False)


def _will_run(setup: Setup, hooks: SettingsFile, config: SettingsFile) -> bool:
    """Trust is for one command, so it lapses when `toolledger` moves, though Codex keeps its note of it."""
    states = [config.table("hooks", "state").get(key, {}) for key in _state_keys(setup, hooks)]
    hashes, command = [str(state.get("trusted_hash", "")) for state in states], setup.hook_command
    former = {command_of(edit.value[0]) for edit in setup.former_edits if edit.file == str(hooks.path)}
    for replaced in former - {command}:
        setup.trusted_commands = dict.fromkeys(filter(None, hashes), replaced) | setup.trusted_commands
    is_trusted = all(found and setup.trusted_commands.get(found, command) == command for found in hashes)
    return is_trusted and all(state.get("enabled") is not False for state in states)


def _state_keys(setup: Setup, hooks: SettingsFile) -> Iterator[str]:
    """Codex notes its trust under a hook's file, event and position. Ours come last."""
    for edit in setup.edits:
        event = re.sub(r"\B(?=[A-Z])", "_", edit.path[-1]).lower()
        groups = hooks.get(*edit.path)
        yield f"{hooks.path}:{event}:{len(groups) if isinstance(groups, list) else 0}:0"


def plan_tap(setup: Setup) -> None:
    config = _file(setup, "config.toml")
    tap.reroute(setup, config, ("mcp_servers",), _DIALECT)
    tap.add_own_server(setup, config, ("mcp_servers",), _DIALECT)


def plan_managed(draft: Draft) -> None:
    draft.add_hooks(draft.files[SYSTEM / "hooks.json"], grouped(draft.hook_command, EVENTS))
    draft.set(draft.files[SYSTEM / "requirements.toml"], "features", "hooks", to=True)


def proxy_obstacle(setup: Setup) -> str | None:
    return proxies.obstacle(setup.url, setup.environ, proxies.FOR_HTTP)


def plan_gateway(setup: Setup) -> None:
    config = _file(setup, "config.toml")
    in_force = _layers(setup, None)
    chooser = layers.deciding(in_force, "model_provider")
    chosen = str(chooser.get("model_provider")) if chooser else "openai"
    address = ("openai_base_url",) if chosen == "openai" else ("model_providers", chosen, "base_url")
    holder = layers.deciding(in_force, *address)
    current_url = holder.get(*address) if holder else None
    if chosen == "openai":
        _reroute_built_in(setup, config, current_url or setup.environ.get("OPENAI_BASE_URL"))
    elif chosen not in config.table("model_providers"):
        setup.notes.append(f"Codex's provider {chosen} is not defined in {config.path}, so it stays off the gateway.")
    elif route := gateway.route(setup, "openai", "/v1", current_url, has_login=True):
        setup.set(config, *address, to=route.base_url)
        setup.set(config, "model_providers", chosen, "http_headers", TOKEN_HEADER, to=route.token)
    if setup.routed_providers and holder and holder in in_force[: in_force.index(config)]:
        layers.find_overrides(setup, lambda _: layers.named(holder, *address))


def _reroute_built_in(setup: Setup, config: SettingsFile, current_url: Json) -> None:
    """A provider of ours could take a header, but Codex would then hide the sessions of its own."""
    login, sealed_token = _file(setup, "auth.json"), setup.server.offer.sealed_token
    has_login = bool(
        login.exists
        or config.get("cli_auth_credentials_store") not in (None, "file")
        or config.get("forced_login_method") == "chatgpt"
        or setup.environ.get("CODEX_API_KEY")
    )
    if not sealed_token:
        setup.ask_user("Codex stays off the gateway until the toolledger server is as new as this program.")
    elif route := gateway.route(setup, "openai", "/v1", current_url, has_login=has_login):
        route = route.sealed(sealed_token)
        setup.set(config, "openai_base_url", to=route.base_url)
        if route.token_is_key:
            setup.set(login, "OPENAI_API_KEY", to=route.token)


def restore_hidden_sessions() -> int:
    home = client_directory(os.environ, "CODEX_HOME", ".codex")
    is_in_use = SettingsFile(home / "config.toml").get("model_provider") == FORMER_PROVIDER
    return 0 if is_in_use else restore_sessions(home)
