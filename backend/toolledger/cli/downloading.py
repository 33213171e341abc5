"""Reading from a server's HTTP API. An HTTP library would add a sixth to what a laptop installs."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection, IncompleteRead
from urllib.parse import urlencode, urlsplit

from toolledger.cli.access import Access
from toolledger.common.errors import ToolledgerError
from toolledger.common.jsonfields import parsed, string

CONNECT_SECONDS = 10
SILENCE_SECONDS = 120
_CHUNK_BYTES = 256 * 1024


@contextmanager
def unreadable_on(access: Access, also: type[Exception] = OSError) -> Iterator[None]:
    try:
        yield
    except IncompleteRead:
        raise ToolledgerError("the answer was cut short; the server's log has the cause") from None
    except (OSError, ValueError, HTTPException, also) as error:
        raise ToolledgerError(f"cannot read from {access.url}: {error}") from None


@contextmanager
def response_to(access: Access, target: str, body: bytes | None = None) -> Iterator[HTTPResponse]:
    """POST JSON, or GET if there is none. No redirect is followed: a proxy's sign-in page is not the answer."""
    with unreadable_on(access):
        url = urlsplit(access.url)
        kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
        with closing(kind(url.netloc, timeout=CONNECT_SECONDS)) as connection:
            headers = access.headers | ({"content-type": "application/json"} if body else {})
            connection.request("POST" if body else "GET", url.path + target, body, headers)
            connection.sock.settimeout(SILENCE_SECONDS)
            with connection.getresponse() as response:
                yield response


def download(access: Access, path: str, query: Mapping[str, str | int]) -> Iterator[bytes]:
    with response_to(access, f"{path}?{urlencode(query)}") as response:
        if response.status != 200:
            raise ToolledgerError(f"{string(parsed(response.read()), 'error') or response.reason} ({response.status})")
        while chunk := response.read1(_CHUNK_BYTES):
            yield chunk
        if response.length:
            raise IncompleteRead(b"")
