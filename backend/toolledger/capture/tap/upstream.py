"""Where a request to the tap goes, and with which credential."""

from base64 import b64encode
from functools import lru_cache

from yarl import URL

from toolledger.capture.credentials import Credentials, client_credentials, server_secret
from toolledger.capture.incoming import UpstreamFailed
from toolledger.capture.outgoing import (
    UpstreamRequest,
    forwarded_headers,
)
from toolledger.common.errors import NotFound
from toolledger.config.added_servers import added_server
from toolledger.config.mcp import McpServer
from toolledger.web.exchange import Exchange
from toolledger.web.proxies import proxy_for
from toolledger.web.services import Services

SILENCE_SECONDS = 24 * 3600
"""A tool may take as long as its client will wait."""


class Upstreams:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._address = lru_cache(1024)(_address)

    def outgoing(self, exchange: Exchange, name: str) -> UpstreamRequest:
        server = self._services.config.mcp.servers.get(name)
        added = None if server and server.url else added_server(self._services.data_dir, name)
        if not (url := (server and server.url) or (added and added.url)):
            raise NotFound("no MCP server has that name; add `[mcp.servers.NAME]` with its `url` to the config file")
        root, target, login, proxy = self._address(url)
        if query := exchange.scope["query_string"].decode("latin-1"):
            target += ("&" if "?" in target else "?") + query
        request = UpstreamRequest(
            title=f"the MCP server {name}",
            method=exchange.method,
            root=root,
            target=target,
            headers=forwarded_headers(exchange),
            proxy=proxy,
            timeout_seconds=SILENCE_SECONDS,
        )
        request.authorize(
            of_client=client_credentials(self._services.auth, exchange.headers),
            of_server=login | (_configured_credentials(name, server) if server else {}),
        )
        return request


def _address(url: str) -> tuple[str, str, Credentials, str | None]:
    """The root, the path with its query, the header for a login in the URL, and the proxy."""
    parsed = URL(url)
    root = str(parsed.origin())
    login = f"{parsed.user}:{parsed.password or ''}".encode()
    headers = {"authorization": f"Basic {b64encode(login).decode()}"} if parsed.user else {}
    return root, parsed.raw_path_qs, headers, proxy_for(root)


def _configured_credentials(name: str, server: McpServer) -> Credentials:
    def value_of(variable: str) -> str:
        if value := server_secret(variable):
            return value
        raise UpstreamFailed(f"the toolledger server has no credential for the MCP server {name}: set {variable} there")

    headers = {header.lower(): value_of(variable) for header, variable in server.headers_env.items()}
    if server.bearer_token_env:
        headers["authorization"] = f"Bearer {value_of(server.bearer_token_env)}"
    return headers
