"""A browser's sign-ins. The cookie holds one for each workspace, the latest first, so that each tab keeps its own."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from toolledger.auth import SESSION_COOKIE, Kind
from toolledger.auth.checks import SIGN_IN_SEPARATOR, require_same_origin
from toolledger.auth.tokens import Claims
from toolledger.errors import Forbidden, NotFound
from toolledger.principal import Principal
from toolledger.web.exchange import Exchange
from toolledger.web.services import Services

MAX_SIGN_INS = 10
_COOKIE_CHARACTERS = 4000
"""Browsers drop a cookie of over 4,096 bytes."""

Header = tuple[bytes, bytes]


class Sessions:
    def __init__(self, services: Services) -> None:
        self._auth, self._is_secure = services.auth, services.public_url.startswith("https:")

    async def start(
        self, exchange: Exchange, principals: Sequence[Principal], lifetime: timedelta, *, by: str, label: str
    ) -> Header:
        """Earlier sign-ins stay in the cookie, unless one of these replaces them or they no longer fit."""
        held: dict[str, Claims] = {}
        for principal in principals[:MAX_SIGN_INS]:
            issued = await self._auth.issue(principal, by=by, lifetime=lifetime, kind=Kind.SESSION, label=label)
            held[issued.token] = self._auth.claims(issued.token)
        kept: dict[str, Claims] = {}
        for token, claims in (held | self._auth.sign_ins(exchange.headers)).items():
            is_replaced = any(other.principal.workspace == claims.principal.workspace for other in kept.values())
            fits = len(kept) < MAX_SIGN_INS and len(SIGN_IN_SEPARATOR.join([*kept, token])) <= _COOKIE_CHARACTERS
            if fits and not is_replaced:
                kept[token] = claims
            else:
                await self._end(claims)
        seconds = max(claims.expires for claims in kept.values()) - int(time.time())
        return self.cookie(SESSION_COOKIE, SIGN_IN_SEPARATOR.join(kept), seconds)

    async def end_all(self, exchange: Exchange) -> Header:
        require_same_origin(exchange.method, exchange.headers)
        for claims in self._auth.sign_ins(exchange.headers).values():
            await self._end(claims)
        return self.cookie(SESSION_COOKIE, "", 0)

    def signed_in(self, exchange: Exchange) -> Principal:
        """Only a sign-in will do: a token that could make tokens would outlive its own revocation."""
        claims = self._auth.sign_in(exchange.method, exchange.headers, exchange.query.get("workspace"))
        if claims.kind is not Kind.SESSION:
            raise Forbidden("this needs a sign-in, not a token")
        return claims.principal

    def cookie(self, name: str, value: str, seconds: int) -> Header:
        secure = "; Secure" if self._is_secure else ""
        return b"set-cookie", f"{name}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}".encode()

    async def _end(self, claims: Claims) -> None:
        if claims.kind is Kind.SESSION:
            with suppress(NotFound):  # a restore took its row
                await self._auth.revoke(claims.principal.workspace, by=claims.principal.user, token_id=claims.id)
