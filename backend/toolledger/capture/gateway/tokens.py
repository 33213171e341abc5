"""Finding our token in a request: besides the headers, model clients put it in the query, or in the path."""

from hmac import compare_digest
from urllib.parse import unquote_plus

from toolledger.auth import Auth, require
from toolledger.capture.credentials import CREDENTIAL_HEADERS, client_credentials, without_scheme
from toolledger.capture.gateway.sealed_tokens import unseal
from toolledger.common.errors import NotFound, Unauthenticated
from toolledger.common.principal import TOKEN_HEADER, Principal, Role
from toolledger.laptop.spool.offer import start_of
from toolledger.web.exchange import Exchange
from toolledger.wires.table import PATH_PREFIXES, SEALED_TOKEN_PREFIX, SPLIT_TOKEN_PREFIX, endpoint_of


def identify(auth: Auth, exchange: Exchange) -> Principal:
    _, url_key = split_key(exchange)
    principal = auth.identify({"x-goog-api-key": url_key} | exchange.headers if url_key else exchange.headers)
    require(principal, Role.CLIENT)
    return principal


def join_token(auth: Auth, exchange: Exchange) -> None:
    """Move what the path holds of a token to its header, so that later code sees an ordinary request."""
    headers = exchange.headers
    if exchange.path.startswith(SPLIT_TOKEN_PREFIX):
        end = _take_from_path(exchange, SPLIT_TOKEN_PREFIX)
        for name in [TOKEN_HEADER] if TOKEN_HEADER in headers else CREDENTIAL_HEADERS:
            if name in headers:
                headers[name] += end
    elif exchange.path.startswith(SEALED_TOKEN_PREFIX):
        token = headers[TOKEN_HEADER] = unseal(auth, _take_from_path(exchange, SEALED_TOKEN_PREFIX))
        # An address is no secret, so by itself it must not spend a key of the server's, directly or by a route.
        if endpoint_of(exchange.method, exchange.path, headers).provider != "openai":
            raise NotFound("a base URL with a sealed token serves OpenAI's paths only")
        if compare_digest(without_scheme(headers.get("authorization", "")).encode(), start_of(token).encode()):
            del headers["authorization"]
        elif not client_credentials(auth, headers):
            raise Unauthenticated("no credential: sign in to the client, or run `toolledger connect` again")


def _take_from_path(exchange: Exchange, prefix: str) -> str:
    segment, _, path = exchange.path.removeprefix(prefix).partition("/")
    raw_path = exchange.scope["raw_path"].removeprefix(f"{prefix}{segment}".encode())
    if not f"/{path}".startswith(PATH_PREFIXES) or raw_path == exchange.scope["raw_path"]:
        raise NotFound("the gateway has no such path")
    exchange.path, exchange.scope = f"/{path}", {**exchange.scope, "raw_path": raw_path}
    return segment


def split_key(exchange: Exchange) -> tuple[str, str | None]:
    """The query without `key`, in which Google's clients may send a credential, and that key."""
    query: str = exchange.scope["query_string"].decode("latin-1")
    if "key=" not in query:
        return query, None
    pairs = query.split("&")
    key = next((unquote_plus(pair[4:]) for pair in pairs if pair.startswith("key=")), None)
    return "&".join(pair for pair in pairs if not pair.startswith("key=")), key if key and key.isprintable() else None
