"""Pure checks on a request's headers, whose names are in lower case."""

from collections.abc import Mapping

from toolledger.common.errors import Forbidden
from toolledger.common.principal import TOKEN_HEADER, Principal, Role

SESSION_COOKIE = "toolledger_session"
SIGN_IN_SEPARATOR = "~"


def require(principal: Principal, *roles: Role) -> None:
    """An admin passes every check."""
    if principal.role not in roles and principal.role is not Role.ADMIN:
        raise Forbidden(f"this needs the role {' or '.join(roles)}, and the token's role is {principal.role}")


def presented_token(headers: Mapping[str, str]) -> str | None:
    if token := headers.get(TOKEN_HEADER):
        return token
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and token:
        return token.strip()
    return headers.get("x-api-key") or headers.get("x-goog-api-key")


def cookie(headers: Mapping[str, str], name: str) -> str | None:
    """Other programs on the same host set cookies too, and `http.cookies` drops them all if one is malformed."""
    pairs = (pair.strip().partition("=") for pair in headers.get("cookie", "").split(";"))
    return next((value for key, _, value in pairs if key == name), None)


def require_same_origin(method: str, headers: Mapping[str, str]) -> None:
    """Another site, or another port of this host, may link to a page and do nothing else with the cookie."""
    if site := headers.get("sec-fetch-site"):
        follows_link = method in ("GET", "HEAD") and headers.get("sec-fetch-dest") == "document"
        allowed = site in ("same-origin", "none") or follows_link
    else:  # browsers send no Sec-Fetch headers over plain HTTP to other machines, nor for a WebSocket
        allowed = "origin" not in headers or headers["origin"].partition("://")[2] == headers.get("host")
    if not allowed:
        raise Forbidden("a request from another site cannot use the console's cookie")
