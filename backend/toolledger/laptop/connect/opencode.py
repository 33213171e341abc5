"""OpenCode: a plugin for hooks, and providers and MCP servers in opencode.json."""

from collections.abc import Mapping
from pathlib import Path

from toolledger.common.jsonfields import member_at
from toolledger.common.principal import TOKEN_HEADER
from toolledger.laptop.connect import gateway, layers, proxies, tap
from toolledger.laptop.connect.draft import Draft
from toolledger.laptop.connect.files import SettingsFile
from toolledger.laptop.connect.setup import Setup, client_directory
from toolledger.laptop.connect.traces import first_trace
from toolledger.laptop.spool.connection import SYSTEM_HOME

SYSTEM = layers.system_directory("opencode", "opencode")
_BUILT_IN = {
    "anthropic": ("ANTHROPIC_API_KEY",),
    "openai": ("OPENAI_API_KEY",),
    "google": ("GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY", "GEMINI_API_KEY"),
}
_ADDRESS_VARIABLES = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL"}
_DIALECT = tap.Dialect(own_server={"type": "remote", "oauth": False})


def _directory(setup: Setup) -> Path:
    return setup.directory("XDG_CONFIG_HOME", ".config") / "opencode"


def _configs(setup: Setup) -> list[SettingsFile]:
    """OpenCode merges these, and the later wins."""
    files = [setup.files[_directory(setup) / name] for name in ("config.json", "opencode.json", "opencode.jsonc")]
    return [file for file in files if file.exists] or [files[1]]


def trace(environ: Mapping[str, str]) -> str | None:
    return first_trace(environ, ("opencode",), client_directory(environ, "XDG_CONFIG_HOME", ".config") / "opencode")


def plan_hooks(setup: Setup) -> None:
    setup.add_plugin(_directory(setup) / "plugins" / "toolledger.js", "opencode.js")
    if layers.is_on(setup.environ.get("OPENCODE_PURE")):
        layers.find_overrides(setup, lambda _: "OPENCODE_PURE in your shell")


def plan_managed(draft: Draft) -> None:
    plugin = Path(SYSTEM_HOME, "opencode.js")
    draft.add_plugin(plugin, "opencode.js")
    with_comments = draft.files[SYSTEM / "opencode.jsonc"]
    config = with_comments if with_comments.exists else draft.files[SYSTEM / "opencode.json"]
    draft.prepend(config, "plugin", items=[plugin.as_uri()])


def proxy_obstacle(setup: Setup) -> str | None:
    return proxies.obstacle(setup.url, setup.environ, proxies.FOR_HTTP)


def plan_tap(setup: Setup) -> None:
    configs = _configs(setup)
    for config in configs:
        tap.reroute(setup, config, ("mcp",), _DIALECT)
    tap.add_own_server(setup, configs[-1], ("mcp",), _DIALECT)


def plan_gateway(setup: Setup) -> None:
    configs = _configs(setup)
    logins = setup.files[setup.directory("XDG_DATA_HOME", ".local/share") / "opencode" / "auth.json"]
    homes = dict.fromkeys(_BUILT_IN, configs[-1]) | {name: file for file in configs for name in file.table("provider")}
    for name, config in homes.items():
        _use_gateway(setup, name, config, configs, logins)


def _use_gateway(
    setup: Setup, name: str, config: SettingsFile, configs: list[SettingsFile], logins: SettingsFile
) -> None:
    def setting(*path: str) -> object:
        return next(filter(None, (file.get("provider", name, *path) for file in reversed(configs))), None)

    variables = _BUILT_IN.get(name, ())
    base_url = setting("options", "baseURL") or setting("api") or setup.environ.get(_ADDRESS_VARIABLES.get(name, ""))
    provider = gateway.provider_of(setting("npm") or name)
    if provider is None or not (variables or base_url):
        return
    if logins.get(name, "type") == "oauth":
        setup.notes.append(f"OpenCode's {name} subscription picks its own address, so it stays off the gateway.")
        return
    models = (model for file in configs for model in file.table("provider", name, "models").values())
    if any(member_at(model, "provider", "api") for model in models):
        setup.notes.append(f"A model of OpenCode's provider {name} has its own address, so it stays off the gateway.")
        return
    has_login = bool(
        not variables or logins.get(name) or setting("options", "apiKey") or any(map(setup.environ.get, variables))
    )
    if not (has_login or setup.server.offer.providers[provider].has_key):
        return
    if route := gateway.route(setup, provider, gateway.version_of(provider), base_url, has_login=has_login):
        route = route.split()
        credential = ("apiKey",) if route.token_is_key else ("headers", TOKEN_HEADER)
        setup.set(config, "provider", name, "options", "baseURL", to=route.base_url)
        setup.set(config, "provider", name, "options", *credential, to=route.token)
