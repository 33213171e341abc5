"""Asking a server what it offers, and saving the connection to it."""

import ipaddress
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from toolledger.common.errors import BadInput, Unauthenticated, Unavailable
from toolledger.common.hashing import hash_of
from toolledger.laptop.spool.connection import Connection, connection_file, home
from toolledger.laptop.spool.delivery import SPOOL_ROUTE
from toolledger.laptop.spool.offer import REGISTER_DIRECTORY, Offer
from toolledger.laptop.spool.transport import NO_ANSWER, send

ANSWER_SECONDS = 10.0
_TOKEN = re.compile(r"[\w.~+/=-]+", re.ASCII)


@dataclass(frozen=True, slots=True)
class Server:
    connection: Connection
    offer: Offer

    @classmethod
    def saved(cls) -> "Server | None":
        """As the last `connect` found it."""
        if (connection := Connection.load()) is None:
            return None
        try:
            offer = msgspec.json.decode(Path(connection_file()).read_bytes())["offer"]
            return cls(connection, msgspec.convert(offer, Offer))
        except (msgspec.MsgspecError, KeyError):
            return None

    def encoded(self) -> bytes:
        fields = {name: getattr(self.connection, name) for name in Connection.__slots__}
        return msgspec.json.format(msgspec.json.encode(fields | {"offer": self.offer})) + b"\n"

    @property
    def data_dir(self) -> Path | None:
        """Its data directory, if that is on this machine and this user may write to it."""
        path = self.offer.data_dir
        return Path(path) if path and is_loopback(self.connection.url) and os.access(path, os.W_OK | os.X_OK) else None

    def register(self, file: str | None = None) -> None:
        """Let a local server find the spool, so that it need not wait for the next hook to bring the reports."""
        if self.data_dir:
            file = file or connection_file()
            link = self.data_dir / REGISTER_DIRECTORY / hash_of(file).hex()
            link.parent.mkdir(mode=0o700, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(file)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def checked_url(url: str) -> str:
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~%-]*)?", url, re.ASCII):
        raise BadInput("the server's URL must look like https://host or http://host:port")
    return url.rstrip("/")


def checked_token(token: str) -> str:
    if not _TOKEN.fullmatch(token.strip()):
        raise BadInput("that is not a toolledger token")
    return token.strip()


def describe(url: str, token: str) -> Server:
    url, token = checked_url(url), checked_token(token)
    status, body = send(url, token, SPOOL_ROUTE, None, {}, ANSWER_SECONDS)
    if status == NO_ANSWER:
        raise Unavailable(f"nothing answers at {url}")
    try:
        if status in (401, 403):
            raise Unauthenticated(f"{url} refuses the token: {msgspec.json.decode(body, type=dict[str, str])['error']}")
        offer = msgspec.json.decode(body, type=Offer)
    except (msgspec.DecodeError, KeyError):
        raise Unavailable(f"{url} does not answer like a toolledger server (status {status})") from None
    spool = os.path.join(home(), "spool", hash_of(offer.public_key, offer.workspace, offer.user).hex())
    return Server(Connection(url, token, offer.public_key, spool), offer)
