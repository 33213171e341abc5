"""A request that the gateway or the tap passes on, and which of the client's headers may go with it."""

from msgspec import Struct
from yarl import URL

from toolledger.auth import presented_token
from toolledger.capture.credentials import CREDENTIAL_HEADERS, Credentials, without_scheme
from toolledger.web.exchange import Exchange

HOP_HEADERS = frozenset(
    {b"connection", b"keep-alive", b"proxy-authenticate", b"proxy-authorization", b"proxy-connection"}
    | {b"te", b"trailer", b"transfer-encoding", b"upgrade", b"content-length"}
)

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
    secrets: list[str] = []
    """The credentials that go with it, which an error may quote."""
    proxy: str | None
    timeout_seconds: float
    body: bytes = b""

    @property
    def address(self) -> str:
        return f"{self.title} at {URL(self.root).origin()}"

    def authorize(self, *, of_client: Credentials, of_server: Credentials) -> None:
        """Add the credentials. One of the server's replaces any header of its name that the client sent."""
        credentials = of_client | of_server
        self.headers = [*(header for header in self.headers if header[0] not in credentials), *credentials.items()]
        self.secrets = [without_scheme(value) for value in credentials.values()]


def forwarded_headers(exchange: Exchange) -> Headers:
    """The client's headers, without its credentials and without any header that repeats our token."""
    token = (presented_token(exchange.headers) or "").encode()
    dropped = _NEVER_SENT | {
        name.strip().encode("latin-1") for name in exchange.headers.get("connection", "").lower().split(",")
    }
    return [
        (name.decode("latin-1"), value.decode(errors="replace"))
        for name, value in exchange.scope["headers"]
        if name not in dropped and not name.startswith(b"x-toolledger-") and not (token and token in value)
    ]
