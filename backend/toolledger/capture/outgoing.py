"""A request that the gateway or the tap passes on, and which of the client's headers may go with it."""

from collections.abc import Mapping
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from msgspec import Struct
from yarl import URL

from toolledger.auth import Auth, presented_token
from toolledger.errors import Unauthenticated
from toolledger.principal import TOKEN_HEADER
from toolledger.web.exchange import Exchange

LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")
HOP_HEADERS = frozenset(
    {b"connection", b"keep-alive", b"proxy-authenticate", b"proxy-authorization", b"proxy-connection"}
    | {b"te", b"trailer", b"transfer-encoding", b"upgrade", b"content-length"}
)

CREDENTIAL_HEADERS = ("authorization", "x-api-key", "x-goog-api-key")
# The cookie may hold a session of the console.
_NEVER_SENT = HOP_HEADERS | {b"host", b"expect", b"accept-encoding", b"cookie", *map(str.encode, CREDENTIAL_HEADERS)}

Headers = list[tuple[str, str]]


class UpstreamRequest(Struct, kw_only=True):
    title: str
    """Names the other side in errors, as in "the provider openai"."""
    method: str
    root: str
    target: str
    """The path and the query, encoded."""
    headers: Headers
    secrets: list[str]
    """The credentials that go with it, which an error may quote."""
    proxy: str | None
    timeout_seconds: float
    body: bytes = b""

    @property
    def address(self) -> str:
        return f"{self.title} at {URL(self.root).origin()}"


def forwarded_headers(exchange: Exchange) -> Headers:
    """All but credentials, which the caller chooses, and any other header that repeats our token."""
    token = (presented_token(exchange.headers) or "").encode()
    dropped = _NEVER_SENT | {
        name.strip().encode("latin-1") for name in exchange.headers.get("connection", "").lower().split(",")
    }
    return [
        (name.decode("latin-1"), value.decode(errors="replace"))
        for name, value in exchange.scope["headers"]
        if name not in dropped and not name.startswith(b"x-toolledger-") and not (token and token in value)
    ]


def own_credentials(auth: Auth, headers: Mapping[str, str]) -> Headers:
    """The client's credentials for the other side: all that neither are nor hold a toolledger token."""
    token = presented_token(headers)
    return [
        (name, value)
        for name in CREDENTIAL_HEADERS
        if (value := headers.get(name))
        and not (token and token in value)
        and not is_our_token(auth, without_scheme(value))
    ]


def without_scheme(credential: str) -> str:
    """A header's value less a word such as Bearer."""
    return credential.rpartition(" ")[2]


def is_our_token(auth: Auth, credential: str) -> bool:
    if not credential.startswith("eyJ"):
        return False
    try:
        auth.identify({TOKEN_HEADER: credential})
    except Unauthenticated:
        return False
    return True


def proxy_for(root: str) -> str | None:
    url = urlsplit(root)
    return None if url.hostname in LOCAL_HOSTS or proxy_bypass(url.netloc) else getproxies().get(url.scheme)
