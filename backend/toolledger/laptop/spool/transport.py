"""One HTTP request with a deadline."""

import socket
import threading
from functools import cache

TYPE_CHECKING = False  # without importing typing
if TYPE_CHECKING:
    import ssl

NO_ANSWER = 0
_PLAIN_LOOPBACK = ("http://127.0.0.1:", "http://localhost:")


def send(
    url: str, token: str, route: str, body: bytes | None, headers: dict[str, str], seconds: float
) -> tuple[int, bytes]:
    """POST, or GET if there is no body. The status is NO_ANSWER if the server is away or takes too long."""
    answer = [(NO_ANSWER, b"")]
    ask = _ask_on_loopback if url.startswith(_PLAIN_LOOPBACK) else _ask
    headers = headers | {"authorization": f"Bearer {token}"}

    def attempt() -> None:
        try:
            answer.append(ask(url + route, body, headers, seconds))
        except (OSError, ValueError):
            return

    # A socket's timeout covers neither a name look-up nor an answer that trickles.
    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(seconds)
    return answer[-1]


def _ask_on_loopback(url: str, body: bytes | None, headers: dict[str, str], seconds: float) -> tuple[int, bytes]:
    """Importing an HTTP client takes longer than all the rest of a hook. An HTTP/1.0 answer needs none."""
    authority, _, path = url.removeprefix("http://").partition("/")
    host, _, port = authority.partition(":")
    method, body = ("GET", b"") if body is None else ("POST", body)
    lines = [f"{method} /{path} HTTP/1.0", f"host: {authority}", f"content-length: {len(body)}"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    with socket.create_connection((host, int(port)), seconds) as stream, stream.makefile("rb") as reader:
        stream.sendall("\r\n".join([*lines, "", ""]).encode() + body)
        head, _, answer = reader.read().partition(b"\r\n\r\n")
    _version, status, *_ = head.split(maxsplit=2)
    return int(status), answer


def _ask(url: str, body: bytes | None, headers: dict[str, str], seconds: float) -> tuple[int, bytes]:
    from http.client import HTTPException
    from urllib import request

    # Only these handlers: a redirect is not followed, as it would take the token along and lose the report.
    opener = request.OpenerDirector()
    secure = request.HTTPSHandler(context=_tls_context() if url.startswith("https:") else None)
    for handler in (request.ProxyHandler(), request.HTTPHandler(), secure, request.UnknownHandler()):
        opener.add_handler(handler)
    try:
        with opener.open(request.Request(url, body, headers), timeout=seconds) as response:
            return response.status, response.read()
    except HTTPException:
        return NO_ANSWER, b""


@cache
def _tls_context() -> "ssl.SSLContext":
    """Kept, as reading the system's certificates takes longer than a request."""
    import ssl

    return ssl.create_default_context()
