"""How the server is reached, and who may sign in."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta

from toolledger.common.principal import DEFAULT_WORKSPACE, Role
from toolledger.common.settings import Section


class ServerSettings(Section):
    allowed_hosts: tuple[str, ...] = ()
    trusted_proxies: tuple[str, ...] = ("127.0.0.1", "::1")
    operator_workspace: str = DEFAULT_WORKSPACE
    stop_grace_seconds: Annotated[int, Meta(ge=0)] = 30


class Grant(Section):
    """Admits whoever has a listed e-mail address, or a listed value in the claim."""

    role: Role
    workspace: str = DEFAULT_WORKSPACE
    emails: tuple[str, ...] = ()
    claim: str = "groups"
    values: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.emails and not self.values:
            raise ValueError("a grant needs `emails` or `values`, or it admits nobody")


class OidcSettings(Section):
    issuer: str
    client_id: str
    client_secret_env: str | None = None
    client_auth_method: Literal["client_secret_basic", "client_secret_post"] | None = None
    scopes: tuple[str, ...] = ("openid", "email", "profile")
    user_claim: str = "email"
    trust_unverified_email: bool = False
    grants: tuple[Grant, ...] = ()

    def __post_init__(self) -> None:
        url = urlsplit(self.issuer)
        if url.scheme != "https" and (url.scheme != "http" or url.hostname not in ("localhost", "127.0.0.1", "::1")):
            raise ValueError("`issuer` must be an https:// URL, or an http:// one on loopback")


class AuthSettings(Section):
    session_hours: Annotated[int, Meta(gt=0, le=24 * 365)] = 12
    oidc: OidcSettings | None = None
