"""`/auth/token`: the page that tells a developer how to connect, and gives a token."""

from html import escape
from urllib.parse import urlencode
from uuid import UUID, uuid4

from litestar import Response, get, post

from toolledger.auth.service import AlreadyIssued
from toolledger.common.errors import BadInput
from toolledger.common.principal import Principal, Role, console_path
from toolledger.server.pages import html_page
from toolledger.server.sessions import InjectedSessions
from toolledger.web.handlers import InjectedServices, Request, query_of
from toolledger.web.terminal import Terminal

TOKEN_PATH = "/auth/token"


def token_page(workspace: str, **more: object) -> str:
    return f"{TOKEN_PATH}?{urlencode({'workspace': workspace, **more})}"


@get(TOKEN_PATH)
async def offer_token(request: Request, services: InjectedServices, sessions: InjectedSessions) -> Response[bytes]:
    who = sessions.signed_in(request).principal
    terminal = Terminal(Terminal.of_reader(services, request).url)
    connect = terminal.command("connect", "--url", terminal.url, "--workspace", who.workspace)
    markup = f"""<p>To record your agents' tool calls as <b>{escape(who.user)}</b> in the workspace
<b>{escape(who.workspace)}</b>, install toolledger's client:</p><pre>{escape(terminal.install_command)}</pre>
<p>Then run this, and approve it in the browser:</p><pre>{escape(connect)}</pre>
<p>A build job or a program needs a token instead.</p>
<form method="post" action="{escape(token_page(who.workspace, form=uuid4()))}">
<button class="quiet">Create a client token</button></form>"""
    for claims in services.auth.sign_ins(request.headers).values():
        if (other := claims.principal.workspace) != who.workspace:
            markup += f'<p><a href="{escape(token_page(other))}">Use the workspace {escape(other)} instead</a></p>'
    if reviewed := services.auth.reviewed_workspaces(request.headers):
        markup += f'<p><a href="{escape(console_path(reviewed[0]))}">Open the console</a></p>'
    return html_page(200, "Connect a client", markup)


@post(TOKEN_PATH)
async def issue_token(request: Request, services: InjectedServices, sessions: InjectedSessions) -> Response[bytes]:
    who = sessions.signed_in(request).principal
    holder = Principal(who.workspace, who.user, Role.CLIENT)
    try:
        issued = await services.auth.issue(holder, by=who.user, label="Own client", form=_form(request))
    except AlreadyIssued:
        markup = f"""<p>It has been shown, and is not stored. No other was made.</p>
<p>If you did not copy it, <a href="{escape(token_page(who.workspace))}">create another</a>.</p>"""
    else:
        terminal = Terminal.of_reader(services, request)
        command = terminal.command("connect", "--url", terminal.url, "--token", issued.token)
        markup = f"""<p>It is shown once, and expires on {issued.expires_at:%Y-%m-%d}.</p>
<pre id="token">{issued.token}</pre><p>To connect a machine's clients with it:</p>
<pre>{escape(command)}</pre>"""
    return html_page(200, "Your client token", markup)


def _form(request: Request) -> UUID | None:
    try:
        return UUID(key) if (key := query_of(request).get("form")) else None
    except ValueError:
        raise BadInput("this is not the address of the form") from None
