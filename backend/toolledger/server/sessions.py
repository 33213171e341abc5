"""A browser's sign-ins. The cookie holds one for each workspace, the latest first, so that each tab keeps its own."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeAlias

from litestar.datastructures import Cookie
from litestar.di import NamedDependency
from litestar.params import SkipValidation

from toolledger.auth import SESSION_COOKIE, Kind
from toolledger.auth.attempts import Attempts
from toolledger.auth.checks import SIGN_IN_SEPARATOR
from toolledger.auth.tokens import Claims
from toolledger.common.errors import Forbidden, NotFound
from toolledger.common.principal import Principal
from toolledger.web.handlers import Request, query_of
from toolledger.web.services import Services

MAX_SIGN_INS = 10
_COOKIE_CHARACTERS = 4000
"""Browsers drop a cookie of over 4,096 bytes."""


class Sessions:
    def __init__(self, services: Services) -> None:
        self._auth, self._is_secure = services.auth, services.public_url.startswith("https:")

    async def start(
        self, request: Request, principals: Sequence[Principal], lifetime: timedelta, *, by: str, label: str
    ) -> Cookie:
        """Earlier sign-ins stay in the cookie, unless one of these replaces them or they no longer fit."""
        held: dict[str, Claims] = {}
        for principal in principals[:MAX_SIGN_INS]:
            issued = await self._auth.issue(principal, by=by, lifetime=lifetime, kind=Kind.SESSION, label=label)
            held[issued.token] = self._auth.claims(issued.token)
        kept: dict[str, Claims] = {}
        for token, claims in (held | self._auth.sign_ins(request.headers)).items():
            is_replaced = any(other.principal.workspace == claims.principal.workspace for other in kept.values())
            fits = len(kept) < MAX_SIGN_INS and len(SIGN_IN_SEPARATOR.join([*kept, token])) <= _COOKIE_CHARACTERS
            if fits and not is_replaced:
                kept[token] = claims
            else:
                await self._end(claims)
        seconds = max(claims.expires for claims in kept.values()) - int(time.time())
        return self.cookie(SESSION_COOKIE, SIGN_IN_SEPARATOR.join(kept), seconds)

    async def end_all(self, request: Request) -> Cookie:
        for claims in self._auth.sign_ins(request.headers).values():
            await self._end(claims)
        return self.cookie(SESSION_COOKIE, "", 0)

    def signed_in(self, request: Request) -> Claims:
        """Only a sign-in will do: a token that could make tokens would outlive its own revocation."""
        claims = self._auth.sign_in(request.method, request.headers, query_of(request).get("workspace"))
        if claims.kind is not Kind.SESSION:
            raise Forbidden("this needs a sign-in, not a token")
        return claims

    def cookie(self, name: str, value: str, seconds: int) -> Cookie:
        lax: Any = "Lax"  # the standard's spelling; Litestar's type has it in lower case
        return Cookie(name, value=value, max_age=seconds, httponly=True, samesite=lax, secure=self._is_secure)

    async def _end(self, claims: Claims) -> None:
        if claims.kind is Kind.SESSION:
            with suppress(NotFound):  # a restore took its row
                await self._auth.revoke(claims.principal.workspace, by=claims.principal.user, token_id=claims.id)


def peer_of(request: Request) -> str:
    return request.client.host if request.client else "the socket"


InjectedAttempts: TypeAlias = NamedDependency[SkipValidation[Attempts]]
InjectedSessions: TypeAlias = NamedDependency[SkipValidation[Sessions]]
