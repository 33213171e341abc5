"""Which credential goes to a provider or an MCP server: the client's own, or one that this server holds.

The client's toolledger token never does.
"""

import os
from collections.abc import Mapping

from toolledger.auth import Auth, presented_token
from toolledger.common.errors import Unauthenticated
from toolledger.common.principal import TOKEN_HEADER

CREDENTIAL_HEADERS = ("authorization", "x-api-key", "x-goog-api-key")

Credentials = dict[str, str]
"""Header values by lower-case name."""


def client_credentials(auth: Auth, headers: Mapping[str, str]) -> Credentials:
    """The credential headers that neither are nor hold a toolledger token."""
    token = presented_token(headers)
    return {
        name: value
        for name in CREDENTIAL_HEADERS
        if (value := headers.get(name))
        and not (token and token in value)
        and not is_our_token(auth, without_scheme(value))
    }


def server_secret(variable: str) -> str | None:
    """It is read from the environment for each request. A blank one counts as not set."""
    return os.environ.get(variable, "").strip() or None


def without_scheme(credential: str) -> str:
    """A header's value without a leading word such as Bearer."""
    return credential.rpartition(" ")[2]


def is_our_token(auth: Auth, credential: str) -> bool:
    if not credential.startswith("eyJ"):
        return False
    try:
        auth.identify({TOKEN_HEADER: credential})
    except Unauthenticated:
        return False
    return True
