"""`/auth/`: the ways into the console and out of it."""

import re
import time
from collections.abc import Sequence
from datetime import timedelta
from html import escape
from urllib.parse import urlencode

import jwt

from toolledger.auth.attempts import Attempts
from toolledger.auth.checks import cookie, require_same_origin
from toolledger.auth.grants import admissions, admit
from toolledger.auth.links import Link
from toolledger.errors import NotFound, ToolledgerError, Unauthenticated
from toolledger.principal import DEFAULT_WORKSPACE, Principal, Role, console_path, split_console_path
from toolledger.server import client_token
from toolledger.server.pages import redirect, sentence, show_page
from toolledger.server.sessions import Sessions
from toolledger.web.exchange import Exchange
from toolledger.web.feature import Feature, Job
from toolledger.web.services import Services, in_background
from toolledger.web.terminal import Terminal

FLOW_COOKIE = "toolledger_sign_in"
FLOW_SECONDS = 600
_OUR_PAGE = re.compile(r"(/admin/|/auth/token)[!-~]{0,2000}")


def feature(services: Services) -> Feature:
    return Feature(
        raw_handlers={"/auth/": _SignIn(services).handle},
        jobs=[Job("ended_sign_ins", 3600, services.auth.forget_ended_sign_ins)],
        lifespan=lambda: in_background(services.auth.uses.keep_saving()),
    )


def address_of(exchange: Exchange) -> str:
    return str((exchange.scope["raw_path"] + b"?" + exchange.scope["query_string"]).decode("latin-1").rstrip("?"))


async def ask_to_sign_in(services: Services, exchange: Exchange, error: ToolledgerError) -> None:
    here = address_of(exchange)
    is_page = bool(_OUR_PAGE.fullmatch(here))
    workspace, page = split_console_path(here) if here.startswith("/admin/") else (None, None)
    credential_given = any(name in exchange.headers for name in ("cookie", "authorization"))
    markup = sentence(error) if credential_given or not is_page else ""
    if services.config.auth.oidc:
        wishes = {"next": "/admin/" if not is_page else here if page is None else f"/admin/{page}"}
        wishes |= {"workspace": workspace} if workspace else {}
        login = escape(f"{services.public_url}/auth/login?{urlencode(wishes)}")
        markup += f'<p><a class="button" href="{login}">Sign in with your organisation</a></p>'
        markup += '<p>To record your own calls, <a href="/auth/token">get a client token</a>.</p>'
    else:
        terminal = Terminal.of_reader(services, exchange)
        named = ["--workspace", workspace] if workspace and workspace != DEFAULT_WORKSPACE else []
        markup += "<p>Ask an admin for an invitation. Or, for a one-time link, run this where the server runs:</p>"
        markup += f"<pre>{escape(terminal.command('open', *named, *terminal.data_dir_option))}</pre>"
    for other in services.auth.reviewed_workspaces(exchange.headers):
        markup += f'<p><a href="{escape(console_path(other))}">Go on in the workspace {escape(other)}</a></p>'
    await show_page(exchange, error.status, "No access" if error.status == 403 else "Sign in", markup, error.headers)


class _SignIn:
    def __init__(self, services: Services) -> None:
        self._services, self._auth, self._settings = services, services.auth, services.config.auth
        self._attempts, self._sessions = Attempts(), Sessions(services)
        tokens = client_token.ClientToken(services, self._sessions)
        self._routes = {
            ("GET", "/auth/link"): self._redeem_link,
            ("GET", "/auth/invitation"): self._show_invitation,
            ("POST", "/auth/invitation"): self._accept_invitation,
            ("POST", "/auth/sign-out"): self._sign_out,
            ("GET", client_token.PATH): tokens.offer,
            ("POST", client_token.PATH): tokens.give,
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

    async def _link(self, exchange: Exchange, *, use_up: bool) -> Link:
        with self._attempts.attempt(_peer(exchange)):
            return await self._auth.find_link(exchange.query.get("code", ""), use_up=use_up)

    async def _redeem_link(self, exchange: Exchange) -> None:
        link = await self._link(exchange, use_up=True)
        label, page = "Invitation" if link.sign_in_days else "One-time link", exchange.query.get("next", "")
        await self._enter(exchange, [link.principal], page, by=link.issued_by, label=label, days=link.sign_in_days)

    async def _show_invitation(self, exchange: Exchange) -> None:
        """Chat and mail programs fetch the links that pass through them, so fetching one must not use it up."""
        link = await self._link(exchange, use_up=False)
        who = link.principal
        markup = f"""<p><b>{escape(link.issued_by)}</b> invites you to the workspace <b>{escape(who.workspace)}</b>, as
<b>{escape(who.user)}</b> with the role {who.role}.</p><form method="post"><button>Sign in</button></form>"""
        await show_page(exchange, 200, "Invitation", markup)

    async def _accept_invitation(self, exchange: Exchange) -> None:
        require_same_origin(exchange.method, exchange.headers)
        await self._redeem_link(exchange)

    async def _leave(self, exchange: Exchange) -> None:
        """What the way back needs travels in a signed cookie, as it may lead to another node."""
        query = exchange.query
        url, flow = await self._provider.begin()
        wishes = {"next": query.get("next", "")[:2000], "workspace": query.get("workspace")}
        sealed = jwt.encode({**flow, **wishes, "exp": int(time.time()) + FLOW_SECONDS}, self._auth.secret("sign-in"))
        await redirect(exchange, url, [self._sessions.cookie(FLOW_COOKIE, sealed, FLOW_SECONDS)])

    async def _come_back(self, exchange: Exchange) -> None:
        query = exchange.query
        with self._attempts.attempt(_peer(exchange)):
            try:
                flow = jwt.decode(cookie(exchange.headers, FLOW_COOKIE) or "", self._auth.secret("sign-in"), ["HS256"])
            except jwt.InvalidTokenError:
                raise Unauthenticated("this sign-in took too long, or began in another browser") from None
            if "code" not in query:
                raise Unauthenticated("the identity provider did not sign you in")
            if query.get("state") != flow["state"]:
                raise Unauthenticated("this is not the sign-in that this browser began last")
            claims = await self._provider.finish(query["code"], flow)
            wanted = admit(self._oidc, claims, flow["workspace"])
        granted = list(dict.fromkeys([wanted, *admissions(self._oidc, claims)]))
        await self._enter(exchange, granted, flow["next"], by=wanted.user, label="Identity provider")

    async def _enter(
        self,
        exchange: Exchange,
        principals: Sequence[Principal],
        wanted_page: str,
        *,
        by: str,
        label: str,
        days: int | None = None,
    ) -> None:
        """Sign in as each of `principals`, and go on as the first."""
        lifetime = timedelta(days) if days else timedelta(hours=self._settings.session_hours)
        session = await self._sessions.start(exchange, principals, lifetime, by=by, label=label)
        who, page = principals[0], wanted_page if _OUR_PAGE.fullmatch(wanted_page) else "/admin/"
        if who.role is Role.CLIENT or page.startswith(client_token.PATH):
            page = client_token.token_page(who.workspace)
        else:
            page = console_path(who.workspace, split_console_path(page)[1])
        await redirect(exchange, page, [session, self._sessions.cookie(FLOW_COOKIE, "", 0)])

    async def _sign_out(self, exchange: Exchange) -> None:
        await redirect(exchange, "/admin/", [await self._sessions.end_all(exchange)])


def _peer(exchange: Exchange) -> str:
    return str((exchange.scope.get("client") or ("the socket",))[0])
