"""`/auth/`: the ways into the console and out of it, and the page on which a developer gets a token."""

import re
import time
from datetime import timedelta
from html import escape
from urllib.parse import urlencode

import jwt

from toolledger.auth import SESSION_COOKIE, Kind
from toolledger.auth.attempts import Attempts
from toolledger.auth.checks import cookie, require_same_origin
from toolledger.auth.grants import admit
from toolledger.auth.tokens import Claims
from toolledger.errors import Forbidden, NotFound, ToolledgerError, Unauthenticated
from toolledger.principal import Principal, Role
from toolledger.server.pages import redirect, sentence, show_page
from toolledger.web.exchange import Exchange
from toolledger.web.feature import Feature, Job
from toolledger.web.services import Services

FLOW_COOKIE = "toolledger_sign_in"
FLOW_SECONDS = 600
_OUR_PAGE = re.compile(r"(/admin/|/auth/token)[!-~]{0,2000}")


def feature(services: Services) -> Feature:
    return Feature(
        raw_handlers={"/auth/": _SignIn(services).handle},
        jobs=[Job("ended_sign_ins", 3600, services.auth.forget_ended_sign_ins)],
    )


async def ask_to_sign_in(services: Services, exchange: Exchange, error: ToolledgerError) -> None:
    here = (exchange.scope["raw_path"] + b"?" + exchange.scope["query_string"]).decode("latin-1").rstrip("?")
    credential_given = any(name in exchange.headers for name in ("cookie", "authorization"))
    markup = sentence(error) if credential_given or not _OUR_PAGE.fullmatch(here) else ""
    if services.config.auth.oidc:
        login = escape(f"{services.public_url}/auth/login?{urlencode({'next': here})}")
        markup += f'<p><a class="button" href="{login}">Sign in with your organisation</a></p>'
        markup += '<p>To record your own calls, <a href="/auth/token">get a client token</a>.</p>'
    else:
        markup += "<p>For a one-time sign-in link, run this where the server runs:</p><pre>toolledger open</pre>"
    await show_page(exchange, error.status, "No access" if error.status == 403 else "Sign in", markup, error.headers)


class _SignIn:
    def __init__(self, services: Services) -> None:
        self._services, self._auth, self._settings = services, services.auth, services.config.auth
        self._attempts = Attempts()
        self._routes = {
            ("GET", "/auth/link"): self._redeem_link,
            ("POST", "/auth/sign-out"): self._sign_out,
            ("GET", "/auth/token"): self._offer_token,
            ("POST", "/auth/token"): self._give_token,
        }
        if self._settings.oidc:
            from toolledger.auth.oidc import IdentityProvider

            self._oidc = self._settings.oidc
            self._provider = IdentityProvider(self._oidc, f"{services.public_url}/auth/callback")
            self._routes |= {("GET", "/auth/login"): self._leave, ("GET", "/auth/callback"): self._come_back}

    async def handle(self, exchange: Exchange) -> None:
        route = self._routes.get((exchange.method, exchange.path))
        if route is None:
            raise NotFound("there is no such way to sign in")
        try:
            await route(exchange)
        except ToolledgerError as error:
            await ask_to_sign_in(self._services, exchange, error)

    async def _redeem_link(self, exchange: Exchange) -> None:
        query = exchange.query
        with self._attempts.attempt(_address(exchange)):
            principal = await self._auth.redeem_link_code(query.get("code", ""))
        await self._start_session(exchange, principal, query.get("next", ""))

    async def _leave(self, exchange: Exchange) -> None:
        """What the way back needs travels in a signed cookie, as it may lead to another node."""
        query = exchange.query
        url, flow = await self._provider.begin()
        wishes = {"next": query.get("next", "")[:2000], "workspace": query.get("workspace")}
        sealed = jwt.encode({**flow, **wishes, "exp": int(time.time()) + FLOW_SECONDS}, self._auth.secret("sign-in"))
        await redirect(exchange, url, [self._cookie(FLOW_COOKIE, sealed, FLOW_SECONDS)])

    async def _come_back(self, exchange: Exchange) -> None:
        query = exchange.query
        with self._attempts.attempt(_address(exchange)):
            try:
                flow = jwt.decode(cookie(exchange.headers, FLOW_COOKIE) or "", self._auth.secret("sign-in"), ["HS256"])
            except jwt.InvalidTokenError:
                raise Unauthenticated("this sign-in took too long, or began in another browser") from None
            if "code" not in query:
                raise Unauthenticated("the identity provider did not sign you in")
            if query.get("state") != flow["state"]:
                raise Unauthenticated("this is not the sign-in that this browser began last")
            principal = admit(self._oidc, await self._provider.finish(query["code"], flow), flow["workspace"])
        await self._start_session(exchange, principal, flow["next"])

    async def _start_session(self, exchange: Exchange, principal: Principal, wanted_page: str) -> None:
        lifetime = timedelta(hours=self._settings.session_hours)
        session = await self._auth.issue(principal, by=principal.user, lifetime=lifetime, kind=Kind.SESSION)
        page = wanted_page if _OUR_PAGE.fullmatch(wanted_page) else "/admin/"
        cookies = [
            self._cookie(SESSION_COOKIE, session.token, int(lifetime.total_seconds())),
            self._cookie(FLOW_COOKIE, "", 0),
        ]
        await redirect(exchange, "/auth/token" if principal.role is Role.CLIENT else page, cookies)

    async def _sign_out(self, exchange: Exchange) -> None:
        session = self._session(exchange)
        await self._auth.revoke(session.principal.workspace, by=session.principal.user, token_id=session.id)
        await redirect(exchange, "/admin/", [self._cookie(SESSION_COOKIE, "", 0)])

    async def _offer_token(self, exchange: Exchange) -> None:
        who = self._session(exchange).principal
        markup = f"""<p>A client token records tool calls as <b>{escape(who.user)}</b> in the workspace
<b>{escape(who.workspace)}</b>.</p><form method="post"><button>Create a client token</button></form>"""
        await show_page(exchange, 200, "Connect a client", markup)

    async def _give_token(self, exchange: Exchange) -> None:
        who = self._session(exchange).principal
        issued = await self._auth.issue(Principal(who.workspace, who.user, Role.CLIENT), by=who.user)
        markup = f"""<p>It is shown once, and expires on {issued.expires_at:%Y-%m-%d}.</p>
<pre id="token">{issued.token}</pre><p>Connect Claude Code with it, or name another client:</p>
<pre>toolledger connect claude-code --url {escape(self._services.public_url)} --token TOKEN</pre>"""
        await show_page(exchange, 200, "Your client token", markup)

    def _session(self, exchange: Exchange) -> Claims:
        """Only a sign-in will do: a token that could make tokens would outlive its own revocation."""
        require_same_origin(exchange.method, exchange.headers)
        claims = self._auth.claims(cookie(exchange.headers, SESSION_COOKIE))
        if claims.kind is not Kind.SESSION:
            raise Forbidden("this needs a sign-in, not a token")
        return claims

    def _cookie(self, name: str, value: str, seconds: int) -> tuple[bytes, bytes]:
        secure = "; Secure" if self._services.public_url.startswith("https:") else ""
        return b"set-cookie", f"{name}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}".encode()


def _address(exchange: Exchange) -> str:
    return str((exchange.scope.get("client") or ("the socket",))[0])
