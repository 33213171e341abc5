"""`/admin/`: the built single-page app."""

import gzip
import mimetypes
import re
from functools import lru_cache
from pathlib import Path

from litestar import Response, get, route
from litestar.response import Redirect

from toolledger.auth import presented_token
from toolledger.common.errors import Forbidden, NotFound, Unauthenticated
from toolledger.common.principal import DEFAULT_WORKSPACE, console_path, split_console_path
from toolledger.server.pages import PAGE_HEADERS, html_page, redirect
from toolledger.server.sign_in import address_of, sign_in_page
from toolledger.web.feature import Feature
from toolledger.web.handlers import InjectedServices, Request, reviewer_of
from toolledger.web.services import Services

BUILD = Path(__file__).parents[1] / "console"
_FILE_NAME = re.compile(r"(assets/)?[\w-][\w.-]{0,200}", re.ASCII)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self' data:; "
    "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def feature(_: Services) -> Feature:
    return Feature(handlers=[home, console])


@get("/")
async def home() -> Redirect:
    return Redirect("/admin/")


@route(
    ["/admin", "/admin/{page:path}"],
    http_method=["GET", "HEAD"],
    exception_handlers={Unauthenticated: sign_in_page, Forbidden: sign_in_page},
)
async def console(request: Request, services: InjectedServices) -> Response[bytes]:
    address, headers = address_of(request), request.headers
    if not address.startswith("/admin/"):
        return redirect("/admin/")
    named, page = split_console_path(address)
    has_token = presented_token(headers)
    in_default = not has_token and DEFAULT_WORKSPACE in services.auth.reviewed_workspaces(headers)
    viewer = reviewer_of(services, request, named or (DEFAULT_WORKSPACE if in_default else None))
    file = _file(request.scope["path"].removeprefix("/admin/"))
    if not file.exists():
        return html_page(503, "The console is not built", "<pre>make install</pre>")
    is_page, own_address = file.name == "index.html", console_path(viewer.workspace, page)
    if is_page and not has_token and own_address != address:
        return redirect(own_address)
    compressed = "gzip" in headers.get("accept-encoding", "")
    named_by_content = file.parent.name == "assets"
    answer_headers = {
        **PAGE_HEADERS,
        "content-security-policy": _POLICY,
        "content-type": mimetypes.guess_type(file)[0] or "application/octet-stream",
        "cache-control": "private, max-age=31536000, immutable" if named_by_content else "no-store",
        "vary": "accept-encoding",
        **({"content-encoding": "gzip"} if compressed else {}),
    }
    body = _content(file, file.stat().st_mtime_ns, compressed, viewer.workspace if is_page else None)
    return Response(body, headers=answer_headers)


@lru_cache(maxsize=256)
def _content(file: Path, _modified: int, compressed: bool, workspace: str | None) -> bytes:
    data = file.read_bytes()
    if workspace:
        data = data.replace(b"<html", b'<html data-workspace="%s"' % workspace.encode(), 1)
    return gzip.compress(data, 6) if compressed else data


def _file(name: str) -> Path:
    """Any path that names no built file is a page of the app."""
    if _FILE_NAME.fullmatch(name) and (BUILD / name).is_file():
        return BUILD / name
    if name.startswith("assets/"):
        raise NotFound("the console has no such file")
    return BUILD / "index.html"
