"""What a server tells a client that is connecting."""

from msgspec import Struct

from toolledger.common.hashing import hash_of

REGISTER_DIRECTORY = "connections"
_CHARACTERS_IN_ADDRESS = 22
"""Half of a token's signature, so that neither part is a credential."""


class Upstream(Struct, frozen=True):
    address: str
    """See `fingerprint`."""
    has_key: bool
    is_usual: bool = True
    """The address is the provider's own."""


class Offer(Struct, frozen=True):
    workspace: str
    user: str
    public_key: str
    providers: dict[str, Upstream]
    mcp_servers: dict[str, str]
    """The fingerprint of each server that the operator has configured, by name."""
    data_dir: str | None
    """For a client on the server's own machine. Writing there is allowed or refused by the file system."""
    sealed_token: str = ""
    """The asker's token, in the form that a base URL may hold."""


def start_of(token: str) -> str:
    """What a client's settings hold of a token in one piece, whether it is split or not."""
    return token[:-_CHARACTERS_IN_ADDRESS]


def fingerprint(url: str) -> str:
    """Lets a client tell whether the server relays to an address that it knows. A URL itself may hold a key."""
    return hash_of("upstream", url.strip().rstrip("/")).hex()
