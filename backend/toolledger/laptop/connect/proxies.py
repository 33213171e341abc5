"""A client that uses a proxy sends it requests for loopback too, and so would never reach a server on this machine."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from toolledger.laptop.connect.server import is_loopback

FOR_HTTP = ("HTTP_PROXY", "ALL_PROXY")
FOR_EVERYTHING = ("HTTPS_PROXY", "HTTP_PROXY")
"""Some clients use the proxy for HTTPS whatever the scheme."""


def obstacle(url: str, environ: Mapping[str, object], variables: tuple[str, ...]) -> str | None:
    def value(name: str) -> str:
        return str(environ.get(name.lower()) or environ.get(name) or "")

    address, in_force = urlsplit(url), next(filter(value, variables), None)
    exempt = re.split(r"[\s,]+", value("NO_PROXY"))
    if not in_force or not is_loopback(url) or {"*", address.hostname, address.netloc}.intersection(exempt):
        return None
    return f"{in_force} would send its requests to your proxy; add {address.hostname} to NO_PROXY, and connect again"
