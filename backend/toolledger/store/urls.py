"""A PostgreSQL URL as hosts hand it out, for a driver that knows only some of libpq's parameters.

The driver sends a parameter that it does not know to the server as a setting, and passes over some that it does know.
"""

import configparser
import os
import random
import ssl
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, unquote

from toolledger.common.errors import BadInput

# toolledger pings the server and times out by itself. The rest change nothing that can be seen.
_NEEDLESS = (
    *("connect_timeout", "tcp_user_timeout", "keepalives", "keepalives_idle", "keepalives_interval"),
    *("keepalives_count", "fallback_application_name", "sslcompression", "max_protocol_version"),
)
_VERIFY = "use sslmode=verify-full in its place"
_LACKING: dict[str, tuple[tuple[str, ...], str]] = {
    # The values that ask for what the driver does anyway, and what to do about any other.
    "channel_binding": (("prefer", "disable"), _VERIFY),
    "gssencmode": (("prefer", "disable"), _VERIFY),
    "require_auth": ((), _VERIFY),
    "requirepeer": ((), "let the permissions of the socket's folder guard it"),
    "sslcertmode": (("allow", "disable"), "have the server demand the certificate"),
    "sslcrldir": ((), "join the lists into one file, and give that as sslcrl"),
    "sslsni": (("1",), "it always names the host"),
    "hostaddr": ((), "give the address as the host"),
    "load_balance_hosts": (("disable", "random"), "give disable or random"),
    "client_encoding": (("utf8", "utf-8", "unicode", "auto"), "toolledger needs UTF8"),
    "replication": (("0", "false", "off", "no"), "leave it out"),
    "gssdelegation": (("0",), "leave it out"),
    "min_protocol_version": (("3.0",), "it speaks 3.0"),
    "sslkeylogfile": ((), "set SSLKEYLOGFILE in its place"),
    **dict.fromkeys(("scram_client_key", "scram_server_key"), ((), "give a password")),
    **dict.fromkeys(("oauth_issuer", "oauth_client_id", "oauth_client_secret", "oauth_scope"), ((), "give a password")),
}
_OLD_SPELLINGS = {"ssl=true": "sslmode=require", "requiressl=1": "sslmode=require", "requiressl=0": "sslmode=prefer"}
_CHECKED_AGAINST = ("sslrootcert", "sslcrl")

Parameters = dict[str, str]
"""Values as the URL spells them."""


def driver_url(url: str) -> str:
    """For one connection, as the order of the hosts may be drawn at random."""
    if not url.startswith(("postgresql://", "postgres://")):
        raise BadInput("the database URL must start with postgresql://")
    address, given = url.partition("?")[0], parameters_of(url)
    if "service" in given:
        given = _service(unquote(given["service"])) | given
    for name, (possible, remedy) in _LACKING.items():
        if name in given and unquote(given[name]).lower() not in possible:
            asked = f"{name}={given[name]}" if possible else name  # some of the others' values are secrets
            raise BadInput(f"the database driver cannot give {asked}: {remedy}")
    given = _with_tls_checked(given)
    if given.get("load_balance_hosts", "").lower() == "random":
        address, given = _shuffled(address, given)
    query = "&".join(f"{name}={value}" for name, value in given.items() if name not in (*_NEEDLESS, *_LACKING))
    return f"{address}?{query}" if query else address


def parameters_of(url: str) -> Parameters:
    """Of two values the last holds, and an empty one is none."""
    pairs = [_OLD_SPELLINGS.get(one, one).partition("=") for one in url.partition("?")[2].split("&") if one]
    if not all(equals for _, equals, _ in pairs):
        raise BadInput("a parameter of the database URL has no `=`; write a `&` or `?` in a password as %26 or %3F")
    return {unquote(name): value for name, _, value in pairs if value}


def _service(name: str) -> Parameters:
    """The driver reads only some of a service's parameters, and goes on without one that is not there."""
    path = os.environ.get("PGSERVICEFILE") or Path.home() / ".pg_service.conf"
    services = configparser.ConfigParser(interpolation=None, strict=False)
    services.read(path)
    if name not in services:
        raise BadInput(f"the database URL has service={name}, which is not in {path}")
    return {key: quote(value, safe="/,") for key, value in services[name].items() if value}


def _with_tls_checked(given: Parameters) -> Parameters:
    if given.get("sslrootcert") == "system":
        if not (roots := ssl.get_default_verify_paths().cafile):
            raise BadInput("this system has no file of root certificates: give sslrootcert the path of one")
        # Anyone can get a certificate under these roots, so its name must be checked.
        given = _without(given, "sslrootcert", "sslmode") | {"sslrootcert": roots, "sslmode": "verify-full"}
    mode = given.get("sslmode") or os.environ.get("PGSSLMODE") or "prefer"
    if mode == "disable":
        return given
    for name in (*_CHECKED_AGAINST, "sslcert", "sslkey"):
        if name in given and not os.access(unquote(given[name]), os.R_OK):
            raise BadInput(f"the database URL has {name}={given[name]}, which cannot be read")
        if name in given and name in _CHECKED_AGAINST and mode in ("allow", "prefer"):
            raise BadInput(f"the database driver would not check {name} with sslmode={mode}: add sslmode=verify-full")
    if given.get("sslcertmode", "").lower() == "disable" and _has_certificate(given):
        raise BadInput("the database driver cannot give sslcertmode=disable while it finds a client certificate")
    return given


def _has_certificate(given: Parameters) -> bool:
    default = os.path.expanduser("~/.postgresql/postgresql.crt")
    return bool(given.get("sslcert") or os.environ.get("PGSSLCERT")) or os.path.exists(default)


def _without(given: Mapping[str, str], *names: str) -> Parameters:
    return {name: value for name, value in given.items() if name not in names}


def _shuffled(address: str, given: Parameters) -> tuple[str, Parameters]:
    """The hosts may be listed before the path, or in `host` with their ports in `port`."""
    scheme, _, rest = address.partition("://")
    authority, slash, path = rest.partition("/")
    login, at, hosts = authority.rpartition("@")
    lists = {"": hosts.split(",")} | {name: given[name].split(",") for name in ("host", "port") if name in given}
    order = list(range(max(map(len, lists.values()))))
    random.shuffle(order)
    drawn = {name: ",".join(one[i] for i in order) for name, one in lists.items() if len(one) == len(order)}
    return f"{scheme}://{login}{at}{drawn.pop('', hosts)}{slash}{path}", given | drawn
