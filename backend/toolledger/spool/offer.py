"""What a server tells a client that is connecting."""

from msgspec import Struct

from toolledger.hashing import hash_of

REGISTER_DIRECTORY = "connections"


class Upstream(Struct, frozen=True):
    address: str
    """See `fingerprint`."""
    has_key: bool


class Offer(Struct, frozen=True):
    workspace: str
    user: str
    public_key: str
    providers: dict[str, Upstream]
    mcp_servers: dict[str, str]
    """The fingerprint of each server that the operator has configured, by name."""
    data_dir: str | None
    """For a client on the server's own machine. Writing there is allowed or refused by the file system."""


def fingerprint(url: str) -> str:
    """Lets a client tell whether the server relays to an address that it knows. A URL itself may hold a key."""
    return hash_of("upstream", url.strip().rstrip("/")).hex()
