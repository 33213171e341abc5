"""Pi: an extension for hooks, providers in models.json, MCP servers in mcp.json."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from toolledger.common.jsonfields import array, member
from toolledger.common.principal import TOKEN_HEADER
from toolledger.laptop.connect import gateway, layers, proxies, tap
from toolledger.laptop.connect.files import SettingsFile
from toolledger.laptop.connect.setup import Setup, client_directory
from toolledger.laptop.connect.traces import first_trace

_BUILT_IN = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN"),
    "openai": ("OPENAI_API_KEY",),
    "google": ("GEMINI_API_KEY",),
}
_EXTENSION = "extensions/toolledger.js"
# Without this, one more server would turn code mode on.
_DIALECT = tap.Dialect(own_server={"exposure": "direct"})


def _directory(setup: Setup) -> Path:
    return setup.directory("PI_CODING_AGENT_DIR", ".pi/agent")


def _settings(setup: Setup) -> SettingsFile | None:
    return next(iter(layers.readable([_directory(setup) / "settings.json"])), None)


def trace(environ: Mapping[str, str]) -> str | None:
    return first_trace(environ, ("pi",), client_directory(environ, "PI_CODING_AGENT_DIR", ".pi/agent"))


def plan_hooks(setup: Setup) -> None:
    extension, settings = _directory(setup) / _EXTENSION, _settings(setup)
    setup.add_plugin(extension, "pi.js")
    if settings and _excludes([*map(str, array(settings.get(), "extensions"))], extension):
        layers.find_overrides(setup, lambda _: layers.named(settings, "extensions"))


def _excludes(entries: list[str], extension: Path) -> bool:
    """`-path` overrides `+path`, which overrides `!pattern`."""
    paths = (_EXTENSION, f"./{_EXTENSION}", str(extension))
    removed, added = (any(sign + path in entries for path in paths) for sign in "-+")
    patterns = [entry[1:] for entry in entries if entry.startswith("!")]
    matched = any(fnmatchcase(name, pattern) for name in (*paths, extension.name) for pattern in patterns)
    return removed or (matched and not added)


def proxy_obstacle(setup: Setup) -> str | None:
    settings = _settings(setup)
    own = {"HTTP_PROXY": settings and settings.get("httpProxy")}
    return proxies.obstacle(setup.url, own | dict(setup.environ), proxies.FOR_HTTP)


def plan_tap(setup: Setup) -> None:
    servers = setup.files[_directory(setup) / "mcp.json"]
    tap.reroute(setup, servers, ("mcpServers",), _DIALECT)
    tap.add_own_server(setup, servers, ("mcpServers",), _DIALECT)


def plan_gateway(setup: Setup) -> None:
    models, logins = (setup.files[_directory(setup) / name] for name in ("models.json", "auth.json"))
    for name in _BUILT_IN | models.table("providers"):
        _use_gateway(setup, name, models, logins)


def _use_gateway(setup: Setup, name: str, models: SettingsFile, logins: SettingsFile) -> None:
    entry = models.table("providers").get(name, {})
    variables = _BUILT_IN.get(name, ())
    provider = gateway.provider_of(entry.get("api") or name)
    if provider is None or not (variables or entry.get("baseUrl")):
        return
    own_models = [*array(entry, "models"), *models.table("providers", name, "modelOverrides").values()]
    if any(member(model, "baseUrl") for model in own_models):
        # A provider's headers go with all its models, so our token would go to that address.
        setup.notes.append(f"A model of Pi's provider {name} has its own address, so {name} stays off the gateway.")
        return
    has_login = bool(not variables or logins.get(name) or entry.get("apiKey") or any(map(setup.environ.get, variables)))
    if not (has_login or setup.server.offer.providers[provider].has_key):
        return
    version = "" if provider == "anthropic" else gateway.version_of(provider)
    if route := gateway.route(setup, provider, version, entry.get("baseUrl"), has_login=has_login):
        credential = ("apiKey",) if route.token_is_key else ("headers", TOKEN_HEADER)
        setup.set(models, "providers", name, "baseUrl", to=route.base_url)
        setup.set(models, "providers", name, *credential, to=route.token)
        if provider != "gemini":  # otherwise requests do not name their session
            setup.set(models, "providers", name, "compat", "sendSessionAffinityHeaders", to=True)
