"""The Host check, which stops a web page from reaching the server through a name that its author controls."""

import ipaddress
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import urlsplit

from toolledger.common.errors import BadInput
from toolledger.web.exchange import Exchange


class HostCheck:
    def __init__(self, public_url: str, allowed: Iterable[str]) -> None:
        self._patterns = ["localhost", urlsplit(public_url).hostname or "", *(name.lower() for name in allowed)]
        self._is_ours = lru_cache(maxsize=64)(self._matches)

    def check(self, exchange: Exchange) -> None:
        if self._is_ours(exchange.headers.get("host", "")):
            return
        over_unix_socket = exchange.scope["server"][1] is None
        if not over_unix_socket and exchange.path != "/healthz":
            raise BadInput("this host name is not the server's: set --public-url, or add it to server.allowed_hosts")

    def _matches(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or "-"
            # An address cannot be made to point elsewhere, so any address will do.
            return any(fnmatchcase(name, pattern) for pattern in self._patterns) or bool(ipaddress.ip_address(name))
        except ValueError:
            return False
