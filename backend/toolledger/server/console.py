"""`/admin/`: the built single-page app."""

import gzip
import mimetypes
import re
from functools import lru_cache
from pathlib import Path

from litestar import get
from litestar.response import Redirect

from toolledger.api.graph.context import reviewer_of
from toolledger.auth import presented_token
from toolledger.errors import Forbidden, NotFound, Unauthenticated
from toolledger.principal import DEFAULT_WORKSPACE, console_path, split_console_path
from toolledger.server.pages import PAGE_HEADERS, redirect, show_page
from toolledger.server.sign_in import address_of, ask_to_sign_in
from toolledger.web.exchange import Exchange
from toolledger.web.feature import Feature
from toolledger.web.services import Services

BUILD = Path(__file__).parents[1] / "console"
_FILE_NAME = re.compile(r"(assets/)?[\w-][\w.-]{0,200}", re.ASCII)
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self' data:; "
    b"connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def feature(services: Services) -> Feature:
    @lru_cache(maxsize=256)
    def content(file: Path, _modified: int, compressed: bool, workspace: str | None) -> bytes:
        data = file.read_bytes()
        if workspace:
            data = data.replace(b"<html", b'<html data-workspace="%s"' % workspace.encode(), 1)
        return gzip.compress(data, 6) if compressed else data

    async def console(exchange: Exchange) -> None:
        if not exchange.path.startswith("/admin/"):
            return await redirect(exchange, "/admin/")
        headers, (named, page) = exchange.headers, split_console_path(address_of(exchange))
        has_token = presented_token(headers)
        in_default = not has_token and DEFAULT_WORKSPACE in services.auth.reviewed_workspaces(headers)
        try:
            viewer = reviewer_of(
                services, exchange.method, headers, named or (DEFAULT_WORKSPACE if in_default else None)
            )
        except (Unauthenticated, Forbidden) as error:
            return await ask_to_sign_in(services, exchange, error)
        file = _file(exchange.path.removeprefix("/admin/"))
        if not file.exists():
            return await show_page(exchange, 503, "The console is not built", "<pre>make install</pre>")
        is_page, own_address = file.name == "index.html", console_path(viewer.workspace, page)
        if is_page and not has_token and own_address != address_of(exchange):
            return await redirect(exchange, own_address)
        compressed = "gzip" in headers.get("accept-encoding", "")
        named_by_content = file.parent.name == "assets"
        answer_headers = [
            *PAGE_HEADERS,
            (b"content-security-policy", _POLICY),
            (b"content-type", (mimetypes.guess_type(file)[0] or "application/octet-stream").encode()),
            (b"cache-control", b"private, max-age=31536000, immutable" if named_by_content else b"no-store"),
            (b"vary", b"accept-encoding"),
            *([(b"content-encoding", b"gzip")] if compressed else []),
        ]
        body = content(file, file.stat().st_mtime_ns, compressed, viewer.workspace if is_page else None)
        return await exchange.answer(200, body, answer_headers)

    @get("/")
    async def home() -> Redirect:
        return Redirect("/admin/")

    return Feature(handlers=[home], raw_handlers={"/admin": console})


def _file(name: str) -> Path:
    """Any path that names no built file is a page of the app."""
    if _FILE_NAME.fullmatch(name) and (BUILD / name).is_file():
        return BUILD / name
    if name.startswith("assets/"):
        raise NotFound("the console has no such file")
    return BUILD / "index.html"
