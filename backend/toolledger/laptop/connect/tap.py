"""Putting a client's MCP servers behind the tap, or under `mcp wrap`."""

import re
from dataclasses import dataclass, field
from http.client import HTTPException
from itertools import pairwise
from urllib import request

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array
from toolledger.common.principal import TOKEN_HEADER
from toolledger.config.added_servers import SERVER_NAME, added_server
from toolledger.config.mcp import OWN_SERVER
from toolledger.laptop.connect.files import SettingsFile
from toolledger.laptop.connect.setup import Setup
from toolledger.laptop.spool.offer import fingerprint

PROBE_SECONDS = 3
_PLAIN_URL = re.compile(r"https?://[^\s${}]+")
_SIGN_IN_KEYS = ("oauth", "auth", "authProviderType", "scopes", "oauth_resource")
_USES_OAUTH = "it signs in with OAuth, which is tied to its own address"
_CREDENTIAL_KEYS = ("headers", "http_headers", "env_http_headers", "bearer_token_env_var", "headersHelper")


@dataclass(frozen=True, slots=True)
class Dialect:
    """How one client spells an HTTP server."""

    url_key: str = "url"
    headers_key: str = "headers"
    own_server: dict[str, Json] = field(default_factory=dict)
    """What our own server's entry needs besides its URL and headers."""


def add_own_server(setup: Setup, file: SettingsFile, table: tuple[str, ...], dialect: Dialect) -> None:
    """With it an agent can read on in a result that was too large to hand over."""
    if file.get(*table, OWN_SERVER) is None and not setup.proxy_obstacle:
        address = {dialect.url_key: f"{setup.url}/mcp/{OWN_SERVER}"}
        headers = {dialect.headers_key: {"Authorization": f"Bearer {setup.token}"}}
        setup.set(file, *table, OWN_SERVER, to=dialect.own_server | address | headers)


def reroute(setup: Setup, file: SettingsFile, table: tuple[str, ...], dialect: Dialect) -> None:
    for name, entry in file.table(*table).items():
        url_key = next((key for key in (dialect.url_key, "url") if isinstance(entry.get(key), str)), None)
        if name == OWN_SERVER or entry.get("enabled") is False:
            continue
        if entry.get("command"):
            _wrap(setup, file, (*table, name), entry)
        elif url_key is None:
            continue
        elif entry[url_key].startswith(f"{setup.url}/mcp/"):
            setup.tapped_servers.append(name)
        elif obstacle := setup.proxy_obstacle or _admit(setup, name, entry[url_key], entry):
            setup.notes.append(f"The MCP server {name} stays off the tap: {obstacle}. Hooks still report its calls.")
        else:
            setup.set(file, *table, name, url_key, to=f"{setup.url}/mcp/{name}")
            setup.set(file, *table, name, dialect.headers_key, TOKEN_HEADER, to=setup.token)
            setup.tapped_servers.append(name)


def _wrap(setup: Setup, file: SettingsFile, path: tuple[str, ...], entry: Json) -> None:
    name, command = path[-1], entry["command"]
    setup.wrapped_servers.append(name)
    if ("mcp", "wrap") in pairwise([*array(entry, "command"), *array(entry, "args")]):
        return
    wrapper = ["mcp", "wrap", "--name", name, "--"]
    if isinstance(command, list):
        setup.prepend(file, *path, "command", items=[setup.program, *wrapper])
    else:
        setup.set(file, *path, "command", to=setup.program)
        setup.prepend(file, *path, "args", items=[*wrapper, command])


def _admit(setup: Setup, name: str, url: str, entry: Json) -> str | None:
    """See to it that /mcp/{name} leads to `url`, or say why it cannot."""
    configured, data_dir = setup.server.offer.mcp_servers.get(name), setup.server.data_dir
    if entry.get("type") == "sse" or url.partition("?")[0].endswith("/sse"):
        return "it uses the old SSE transport"
    if not _PLAIN_URL.fullmatch(url):
        return "its URL is not a plain HTTP address"
    if not SERVER_NAME.fullmatch(name):
        return "its name does not fit in a URL"
    if any(entry.get(key) for key in _SIGN_IN_KEYS):
        return _USES_OAUTH
    if configured == fingerprint(url):
        return None
    if configured is None and data_dir is None:
        return f"the toolledger server does not know it; its operator can add `[mcp.servers.{name}]` with the same url"
    added = added_server(data_dir, name) if data_dir else None
    if configured or setup.added_servers.get(name, added.url if added else url) != url:
        return "the tap has another server of that name"
    if not any(entry.get(key) for key in _CREDENTIAL_KEYS) and _asks_to_sign_in(url):
        return _USES_OAUTH
    setup.added_servers[name] = url
    return None


def _asks_to_sign_in(url: str) -> bool:
    """Most clients find out about OAuth from a 401, and keep no sign of it in their settings."""
    try:
        request.urlopen(url, timeout=PROBE_SECONDS).close()
    except (OSError, HTTPException, ValueError) as error:
        return getattr(error, "code", None) == 401
    return False
