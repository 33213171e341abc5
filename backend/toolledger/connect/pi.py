"""Pi: an extension for hooks, providers in models.json, MCP servers in mcp.json."""

from pathlib import Path

from toolledger.connect import gateway, tap
from toolledger.connect.files import SettingsFile
from toolledger.connect.setup import Setup
from toolledger.jsonfields import array, member
from toolledger.principal import TOKEN_HEADER

_BUILT_IN = {
    "anthropic": ("", ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN")),
    "openai": ("/v1", ("OPENAI_API_KEY",)),
    "google": ("/v1beta", ("GEMINI_API_KEY",)),
}
# Without this, one more server would turn code mode on.
_DIALECT = tap.Dialect(own_server={"exposure": "direct"})


def _directory(setup: Setup) -> Path:
    return setup.directory("PI_CODING_AGENT_DIR", ".pi/agent")


def plan_hooks(setup: Setup) -> None:
    setup.add_plugin(_directory(setup) / "extensions" / "toolledger.js", "pi.js")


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
    version, variables = _BUILT_IN.get(name, ("", ()))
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
    if route := gateway.route(setup, provider, version, entry.get("baseUrl"), has_login=has_login):
        credential = ("apiKey",) if route.token_is_key else ("headers", TOKEN_HEADER)
        setup.set(models, "providers", name, "baseUrl", to=route.base_url)
        setup.set(models, "providers", name, *credential, to=route.token)
        if provider != "gemini":  # otherwise requests do not name their session
            setup.set(models, "providers", name, "compat", "sendSessionAffinityHeaders", to=True)
