"""`/auth/`: the ways into the console and out of it."""

import re
import time
from collections.abc import Sequence
from datetime import timedelta
from html import escape
from urllib.parse import urlencode

import jwt
from litestar import Response, Router, get, post
from litestar.di import Provide
from litestar.handlers import BaseRouteHandler, HTTPRouteHandler

from toolledger.auth.attempts import Attempts
from toolledger.auth.checks import cookie, require_same_origin
from toolledger.auth.grants import admissions, admit
from toolledger.auth.links import Link
from toolledger.common.errors import ToolledgerError, Unauthenticated
from toolledger.common.principal import DEFAULT_WORKSPACE, Principal, Role, console_path, split_console_path
from toolledger.laptop.connect.sign_in import APPROVAL_ROUTE
from toolledger.server.client_token import TOKEN_PATH, issue_token, offer_token, token_page
from toolledger.server.device_approval import decide_request, give_code, give_token, show_request
from toolledger.server.pages import html_page, redirect, sentence
from toolledger.server.sessions import InjectedAttempts, InjectedSessions, Sessions, peer_of
from toolledger.web.feature import Feature, Job
from toolledger.web.handlers import Connection, Request, headers_of, query_of, services_of
from toolledger.web.services import Services, in_background
from toolledger.web.terminal import Terminal

FLOW_COOKIE = "toolledger_sign_in"
FLOW_SECONDS = 600
_OUR_PAGE = re.compile(r"(/admin/|/auth/token|/auth/device)[!-~]{0,2000}")


def feature(services: Services) -> Feature:
    sessions, attempts = Sessions(services), Attempts()
    handlers = [redeem_link, show_invitation, accept_invitation, sign_out, offer_token, issue_token]
    router = Router(
        "/",
        route_handlers=[*handlers, show_request, decide_request, *_identity_provider_routes(services)],
        dependencies={
            "sessions": Provide(lambda: sessions, sync_to_thread=False),
            "attempts": Provide(lambda: attempts, sync_to_thread=False),
        },
        exception_handlers={ToolledgerError: sign_in_page},
    )
    return Feature(
        handlers=[router, give_code, give_token],
        jobs=[Job("ended_sign_ins", 3600, services.auth.forget_ended_sign_ins)],
        lifespan=lambda: in_background(services.auth.uses.keep_saving()),
    )


def address_of(request: Request) -> str:
    """The path and the query, as the browser sent them."""
    return (request.scope["raw_path"] + b"?" + request.scope["query_string"]).decode("latin-1").rstrip("?")


def sign_in_page(request: Request, error: ToolledgerError) -> Response[bytes]:
    """The exception handler of the pages that need a sign-in. It says what went wrong, and how to sign in."""
    services = services_of(request)
    here = address_of(request)
    is_page = bool(_OUR_PAGE.fullmatch(here))
    workspace, page = split_console_path(here) if here.startswith("/admin/") else (None, None)
    if is_approval := here.startswith(APPROVAL_ROUTE):
        workspace = query_of(request).get("workspace")
    credential_given = any(name in request.headers for name in ("cookie", "authorization"))
    markup = sentence(error) if credential_given or not is_page else ""
    if services.config.auth.oidc:
        target = {"next": "/admin/" if not is_page else here if page is None else f"/admin/{page}"}
        target |= {"workspace": workspace} if workspace else {}
        login = escape(f"{services.public_url}/auth/login?{urlencode(target)}")
        markup += f'<p><a class="button" href="{login}">Sign in with your organisation</a></p>'
        if not is_approval:
            markup += '<p>To record your own calls, <a href="/auth/token">connect a client</a>.</p>'
    else:
        terminal = Terminal.of_reader(services, request)
        named = ["--workspace", workspace] if workspace and workspace != DEFAULT_WORKSPACE else []
        markup += "<p>Ask an admin for an invitation. Or, for a one-time link, run this where the server runs:</p>"
        markup += f"<pre>{escape(terminal.command('open', *named, *terminal.data_dir_option))}</pre>"
        if is_approval:
            markup += f'<p>Once you are signed in, <a href="{escape(here)}">go on here</a>.</p>'
    for other in services.auth.reviewed_workspaces(request.headers):
        markup += f'<p><a href="{escape(console_path(other))}">Go on in the workspace {escape(other)}</a></p>'
    return html_page(error.status, "No access" if error.status == 403 else "Sign in", markup, headers_of(error))


async def _same_origin(connection: Connection, _: BaseRouteHandler) -> None:
    require_same_origin("POST", connection.headers)


@get("/auth/link")
async def redeem_link(request: Request, sessions: InjectedSessions, attempts: InjectedAttempts) -> Response[bytes]:
    return await _enter_by_link(request, sessions, attempts)


@get("/auth/invitation")
async def show_invitation(request: Request, attempts: InjectedAttempts) -> Response[bytes]:
    """Chat and mail programs fetch the links that pass through them, so fetching one must not use it up."""
    link = await _find_link(request, attempts, use_up=False)
    who = link.principal
    markup = f"""<p><b>{escape(link.issued_by)}</b> invites you to the workspace <b>{escape(who.workspace)}</b>, as
<b>{escape(who.user)}</b> with the role {who.role}.</p><form method="post"><button>Sign in</button></form>"""
    return html_page(200, "Invitation", markup)


@post("/auth/invitation", guards=[_same_origin])
async def accept_invitation(
    request: Request, sessions: InjectedSessions, attempts: InjectedAttempts
) -> Response[bytes]:
    return await _enter_by_link(request, sessions, attempts)


@post("/auth/sign-out", guards=[_same_origin])
async def sign_out(request: Request, sessions: InjectedSessions) -> Response[bytes]:
    return redirect("/admin/", await sessions.end_all(request))


def _identity_provider_routes(services: Services) -> list[HTTPRouteHandler]:
    if not (oidc := services.config.auth.oidc):
        return []

    from toolledger.auth.oidc import IdentityProvider  # its libraries are slow to load

    provider, key = IdentityProvider(oidc, f"{services.public_url}/auth/callback"), services.auth.secret("sign-in")

    @get("/auth/login")
    async def login(request: Request, sessions: InjectedSessions) -> Response[bytes]:
        """What the callback needs travels in a signed cookie, because another node may serve it."""
        query = query_of(request)
        url, flow = await provider.begin()
        target = {"next": query.get("next", "")[:2000], "workspace": query.get("workspace")}
        sealed = jwt.encode({**flow, **target, "exp": int(time.time()) + FLOW_SECONDS}, key)
        return redirect(url, sessions.cookie(FLOW_COOKIE, sealed, FLOW_SECONDS))

    @get("/auth/callback")
    async def callback(request: Request, sessions: InjectedSessions, attempts: InjectedAttempts) -> Response[bytes]:
        query = query_of(request)
        with attempts.attempt(peer_of(request)):
            try:
                flow = jwt.decode(cookie(request.headers, FLOW_COOKIE) or "", key, ["HS256"])
            except jwt.InvalidTokenError:
                raise Unauthenticated("this sign-in took too long, or began in another browser") from None
            if "code" not in query:
                raise Unauthenticated("the identity provider did not sign you in")
            if query.get("state") != flow["state"]:
                raise Unauthenticated("this is not the sign-in that this browser began last")
            claims = await provider.finish(query["code"], flow)
            wanted = admit(oidc, claims, flow["workspace"])
        granted = list(dict.fromkeys([wanted, *admissions(oidc, claims)]))
        return await _enter(request, sessions, granted, flow["next"], by=wanted.user, label="Identity provider")

    return [login, callback]


async def _find_link(request: Request, attempts: Attempts, *, use_up: bool) -> Link:
    with attempts.attempt(peer_of(request)):
        return await services_of(request).auth.find_link(query_of(request).get("code", ""), use_up=use_up)


async def _enter_by_link(request: Request, sessions: Sessions, attempts: Attempts) -> Response[bytes]:
    link = await _find_link(request, attempts, use_up=True)
    label, page = "Invitation" if link.sign_in_days else "One-time link", query_of(request).get("next", "")
    return await _enter(
        request, sessions, [link.principal], page, by=link.issued_by, label=label, days=link.sign_in_days
    )


async def _enter(
    request: Request,
    sessions: Sessions,
    principals: Sequence[Principal],
    wanted_page: str,
    *,
    by: str,
    label: str,
    days: int | None = None,
) -> Response[bytes]:
    """Sign in as each of `principals`, and go on to the page as the first."""
    lifetime = timedelta(days) if days else timedelta(hours=services_of(request).config.auth.session_hours)
    session = await sessions.start(request, principals, lifetime, by=by, label=label)
    who, page = principals[0], wanted_page if _OUR_PAGE.fullmatch(wanted_page) else "/admin/"
    return redirect(_page_for(who, page), session, sessions.cookie(FLOW_COOKIE, "", 0))


def _page_for(who: Principal, wanted: str) -> str:
    if wanted.startswith(APPROVAL_ROUTE):
        return wanted
    if who.role is Role.CLIENT or wanted.startswith(TOKEN_PATH):
        return token_page(who.workspace)
    return console_path(who.workspace, split_console_path(wanted)[1])
