"""`/auth/device`: where `toolledger connect` asks for a token, and the page on which a person approves that."""

from html import escape
from urllib.parse import urlencode

from litestar import Response, get, post

from toolledger.auth import device_codes
from toolledger.common import jsondoc
from toolledger.common.errors import BadInput, NotFound
from toolledger.common.jsonfields import string
from toolledger.laptop.connect.sign_in import APPROVAL_ROUTE, CODE_ROUTE, MAX_MACHINE_CHARACTERS, TOKEN_ROUTE
from toolledger.server.pages import html_page, sentence
from toolledger.server.sessions import InjectedAttempts, InjectedSessions, peer_of
from toolledger.web.handlers import InjectedServices, Request, json_response, query_of, read_body

_MAX_BODY_BYTES = 4096
_TITLE = "Connect a machine"
_CODE_FORM = '<form><label>The code in your terminal <input name="code" required></label> <button>Go on</button></form>'


@post(CODE_ROUTE)
async def give_code(request: Request, services: InjectedServices) -> Response[bytes]:
    machine = await _field(request, "machine")
    if len(machine) > MAX_MACHINE_CHARACTERS or not machine.isprintable():
        raise BadInput(f"a machine's name is at most {MAX_MACHINE_CHARACTERS} printable characters")
    async with services.database.transaction() as connection:
        device_code, user_code = await device_codes.begin(connection, machine, peer_of(request))
    seconds = int(device_codes.CODE_LIFETIME.total_seconds())
    return json_response({"device_code": device_code, "user_code": user_code, "expires_in": seconds})


@post(TOKEN_ROUTE)
async def give_token(request: Request, services: InjectedServices) -> Response[bytes]:
    issued = await services.auth.redeem_device_code(await _field(request, "device_code"))
    return json_response({"token": issued.token if issued else None})


@get(APPROVAL_ROUTE)
async def show_request(
    request: Request, services: InjectedServices, sessions: InjectedSessions, attempts: InjectedAttempts
) -> Response[bytes]:
    who = sessions.signed_in(request).principal
    if not (code := query_of(request).get("code")):
        return html_page(200, _TITLE, _CODE_FORM)
    try:
        with attempts.attempt(peer_of(request)):
            async with services.database.transaction() as connection:
                waiting = await device_codes.find(connection, code)
    except NotFound as error:
        return html_page(error.status, _TITLE, sentence(error) + _CODE_FORM)

    def address(workspace: str, **more: str) -> str:
        return escape(f"{APPROVAL_ROUTE}?{urlencode({'code': waiting.user_code, 'workspace': workspace, **more})}")

    markup = f"""<p>A machine that calls itself <b>{escape(waiting.machine)}</b>, at {escape(waiting.address)}, asks to
record tool calls as <b>{escape(who.user)}</b> in the workspace <b>{escape(who.workspace)}</b>, and to read the results
that are kept for you.</p>
<p>Approve only if you ran <code>toolledger connect</code> yourself, and it shows this code:</p>
<pre id="code">{waiting.user_code}</pre><form method="post" action="{address(who.workspace, approve="yes")}">
<button>Approve</button> <button class="quiet" formaction="{address(who.workspace)}">Deny</button></form>"""
    for claims in services.auth.sign_ins(request.headers).values():
        if (other := claims.principal.workspace) != who.workspace:
            markup += f'<p><a href="{address(other)}">Use the workspace {escape(other)} instead</a></p>'
    return html_page(200, _TITLE, markup)


@post(APPROVAL_ROUTE)
async def decide_request(
    request: Request, services: InjectedServices, sessions: InjectedSessions, attempts: InjectedAttempts
) -> Response[bytes]:
    sign_in, query = sessions.signed_in(request), query_of(request)
    approved = query.get("approve") == "yes"
    try:
        with attempts.attempt(peer_of(request)):
            async with services.database.transaction() as connection:
                await device_codes.decide(connection, query.get("code", ""), sign_in.id, approved=approved)
    except NotFound as error:
        return html_page(error.status, _TITLE, sentence(error))
    if approved:
        return html_page(200, "Approved", "<p>Go back to your terminal. You can close this page.</p>")
    return html_page(200, "Denied", "<p>That machine gets no token.</p>")


async def _field(request: Request, name: str) -> str:
    if not (value := string(jsondoc.loads(await read_body(request, _MAX_BODY_BYTES)), name)):
        raise BadInput(f"the body must be a JSON object with the text `{name}`")
    return jsondoc.printable(value)
