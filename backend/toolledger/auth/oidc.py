"""OpenID Connect's authorization code flow, with PKCE. Authlib does the protocol."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp
from authlib.integrations.base_client.async_app import AsyncOAuth2Mixin
from authlib.integrations.base_client.async_openid import AsyncOpenIDMixin
from authlib.integrations.httpx_client import AsyncOAuth2Client

from toolledger.common.errors import BadInput, Unauthenticated, Unavailable
from toolledger.config.access import OidcSettings

TIMEOUT_SECONDS = 10
_SECRET_METHODS = ("client_secret_basic", "client_secret_post")


class _Client(AsyncOAuth2Mixin, AsyncOpenIDMixin, BaseApp):
    client_cls = AsyncOAuth2Client


class IdentityProvider:
    def __init__(self, settings: OidcSettings, redirect_uri: str) -> None:
        secret = os.environ.get(settings.client_secret_env) if settings.client_secret_env else None
        if settings.client_secret_env and not secret:
            raise BadInput(f"auth.oidc.client_secret_env names {settings.client_secret_env}, which is not set")
        self._issuer, self._redirect_uri = settings.issuer.rstrip("/"), redirect_uri
        self._auth_method = settings.client_auth_method if secret else "none"
        self._client = _Client(
            None,  # type: ignore[arg-type]  # no framework: the caller keeps the flow's state
            client_id=settings.client_id,
            client_secret=secret,
            server_metadata_url=f"{self._issuer}/.well-known/openid-configuration",
            client_kwargs={
                "scope": " ".join(dict.fromkeys(["openid", *settings.scopes])),
                "code_challenge_method": "S256",
                "timeout": TIMEOUT_SECONDS,
            },
        )

    async def begin(self) -> tuple[str, dict[str, str]]:
        """Where to send the browser, and what `finish` needs back."""
        with _provider_errors():
            await self._discover()
            flow = await self._client.create_authorization_url(self._redirect_uri)
        return flow.pop("url"), flow

    async def finish(self, code: str, flow: dict[str, str]) -> dict[str, Any]:
        """The user's claims. Many providers put groups or the e-mail address only in their UserInfo answer."""
        with _provider_errors():
            await self._discover()
            token = await self._client.fetch_access_token(
                self._redirect_uri, code=code, code_verifier=flow["code_verifier"]
            )
            claims = await self._client.parse_id_token(token, flow["nonce"])
            if claims is None:
                raise Unauthenticated("the identity provider sent no ID token")
            if "userinfo_endpoint" not in self._client.server_metadata:
                return dict(claims)
            token["userinfo"] = claims  # Authlib then checks that both are about the same subject
            return {**await self._client.userinfo(token=token), **claims}

    async def _discover(self) -> None:
        metadata = await self._client.load_server_metadata()
        if str(metadata.get("issuer")).rstrip("/") != self._issuer:
            raise Unavailable(f"the identity provider calls itself {metadata.get('issuer')}, not {self._issuer}")
        self._client.client_kwargs["token_endpoint_auth_method"] = self._auth_method or secret_method(metadata)


def secret_method(metadata: dict[str, Any]) -> str:
    """A provider that lists no methods takes HTTP Basic, as OpenID Connect Discovery says."""
    supported = metadata.get("token_endpoint_auth_methods_supported") or _SECRET_METHODS
    if usable := [method for method in _SECRET_METHODS if method in supported]:
        return usable[0]
    raise Unavailable(f"the identity provider takes neither {' nor '.join(_SECRET_METHODS)}, only {supported}")


@contextmanager
def _provider_errors() -> Iterator[None]:
    try:
        yield
    except AuthlibBaseError as error:
        if error.error == "invalid_client":
            advice = "check auth.oidc's client_id, secret and client_auth_method"
            raise Unauthenticated(f"the identity provider refuses this server as a client; {advice}") from error
        raise Unauthenticated(f"the identity provider's answer was refused ({error.error})") from error
    except (httpx2.HTTPError, ValueError) as error:
        raise Unavailable(f"the identity provider gave no usable answer ({type(error).__name__})") from error
