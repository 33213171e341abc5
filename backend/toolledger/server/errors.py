"""How an exception becomes an answer: its status, and `{"error": message}`."""

import logging

from litestar import Response
from litestar.exceptions import HTTPException, LitestarException

from toolledger.common.errors import ToolledgerError
from toolledger.web.exchange import ClientGone
from toolledger.web.handlers import Request, headers_of

log = logging.getLogger(__name__)


def for_the_user(error: BaseException) -> ToolledgerError:
    """An unforeseen error is logged, and its message is not shown."""
    if isinstance(error, ToolledgerError):
        return error
    # Litestar wraps an error that a streamed response raises in these two.
    if isinstance(error, LitestarException) and error.__cause__:
        return for_the_user(error.__cause__)
    if isinstance(error, ExceptionGroup) and len(error.exceptions) == 1:
        return for_the_user(error.exceptions[0])
    log.error("A request failed", exc_info=error)
    return ToolledgerError("an internal error; the server's log has the details")


def error_response(_: Request, error: Exception) -> Response[dict[str, str]]:
    """Litestar's exception handler."""
    if isinstance(error, ClientGone):
        raise error  # nobody is left to answer
    if isinstance(error, HTTPException) and error.status_code < 500:
        headers = dict(error.headers or {})
        if "allow" in headers:  # Litestar lists a path's WebSocket handler among its methods
            headers["allow"] = ", ".join(method for method in headers["allow"].split(", ") if method != "websocket")
        return Response({"error": error.detail}, status_code=error.status_code, headers=headers)
    refusal = for_the_user(error)
    return Response({"error": str(refusal)}, status_code=refusal.status, headers=headers_of(refusal))
