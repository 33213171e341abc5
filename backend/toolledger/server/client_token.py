"""`/auth/token`: the page on which a developer gets a token."""

from html import escape
from urllib.parse import urlencode
from uuid import UUID, uuid4

from toolledger.auth.service import AlreadyIssued
from toolledger.errors import BadInput
from toolledger.principal import Principal, Role, console_path
from toolledger.server.pages import show_page
from toolledger.server.sessions import Sessions
from toolledger.web.exchange import Exchange
from toolledger.web.services import Services
from toolledger.web.terminal import Terminal

PATH = "/auth/token"


def token_page(workspace: str, **more: object) -> str:
    return f"{PATH}?{urlencode({'workspace': workspace, **more})}"


class ClientToken:
    def __init__(self, services: Services, sessions: Sessions) -> None:
        self._services, self._sessions = services, sessions

    async def offer(self, exchange: Exchange) -> None:
        who = self._sessions.signed_in(exchange)
        markup = f"""<p>A client token records tool calls as <b>{escape(who.user)}</b> in the workspace
<b>{escape(who.workspace)}</b>.</p><form method="post" action="{escape(token_page(who.workspace, form=uuid4()))}">
<button>Create a client token</button></form>"""
        for claims in self._services.auth.sign_ins(exchange.headers).values():
            if (other := claims.principal.workspace) != who.workspace:
                markup += f'<p><a href="{escape(token_page(other))}">Use the workspace {escape(other)} instead</a></p>'
        if reviewed := self._services.auth.reviewed_workspaces(exchange.headers):
            markup += f'<p><a href="{escape(console_path(reviewed[0]))}">Open the console</a></p>'
        await show_page(exchange, 200, "Connect a client", markup)

    async def give(self, exchange: Exchange) -> None:
        who = self._sessions.signed_in(exchange)
        holder = Principal(who.workspace, who.user, Role.CLIENT)
        try:
            issued = await self._services.auth.issue(holder, by=who.user, label="Own client", form=_form(exchange))
        except AlreadyIssued:
            markup = f"""<p>It has been shown, and is not stored. No other was made.</p>
<p>If you did not copy it, <a href="{escape(token_page(who.workspace))}">create another</a>.</p>"""
        else:
            terminal = Terminal.of_reader(self._services, exchange)
            command = terminal.command("connect", "claude-code", "--url", terminal.url, "--token", issued.token)
            markup = f"""<p>It is shown once, and expires on {issued.expires_at:%Y-%m-%d}.</p>
<pre id="token">{issued.token}</pre><p>Connect Claude Code with it, or name another client:</p>
<pre>{escape(command)}</pre>"""
        await show_page(exchange, 200, "Your client token", markup)


def _form(exchange: Exchange) -> UUID | None:
    try:
        return UUID(key) if (key := exchange.query.get("form")) else None
    except ValueError:
        raise BadInput("this is not the address of the form") from None
