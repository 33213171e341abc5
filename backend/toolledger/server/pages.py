"""The few pages that the server draws itself, for people who are not in the console."""

import base64
import hashlib
import re
from html import escape

from litestar import MediaType, Response
from litestar.datastructures import Cookie

from toolledger.common.errors import ToolledgerError

PAGE_HEADERS = {
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
}
_STYLE = """
:root { color-scheme: light dark; font: 15px/1.55 system-ui, sans-serif }
body { margin: 0; min-height: 100vh; display: grid; place-items: center; background: light-dark(#f6f7f9, #0f1115) }
main { box-sizing: border-box; width: min(34rem, 100vw - 2rem); padding: 2rem; border: 1px solid #8884;
  border-radius: 12px; background: light-dark(#fff, #171a21) }
header { font-weight: 600; opacity: .7 }
h1 { margin: .25rem 0 1rem; font-size: 1.4rem }
pre { padding: .75rem 1rem; border-radius: 8px; background: #8882; white-space: pre-wrap; overflow-wrap: anywhere;
  user-select: all }
a { color: light-dark(#3b4cca, #a5b0ff) }
button, .button { display: inline-block; padding: .55rem 1.1rem; border: 0; border-radius: 8px; font: inherit;
  color: #fff; background: #3b4cca; text-decoration: none; cursor: pointer }
.quiet { color: inherit; background: #8883 }
input { padding: .5rem; font: inherit }
"""
_STYLE_DIGEST = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_HEADERS = PAGE_HEADERS | {
    "cache-control": "no-store",
    "content-security-policy": f"default-src 'none'; frame-ancestors 'none'; style-src 'sha256-{_STYLE_DIGEST}'",
}


def html_page(status: int, title: str, markup: str, headers: dict[str, str] | None = None) -> Response[bytes]:
    page = f"""<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>{escape(title)} · toolledger</title>
<style>{_STYLE}</style><main><header>toolledger</header><h1>{escape(title)}</h1>{markup}</main></html>"""
    body = page.encode(errors="replace")
    return Response(body, status_code=status, media_type=MediaType.HTML, headers=_HEADERS | (headers or {}))


def sentence(error: ToolledgerError) -> str:
    text = escape(str(error))
    marked = re.sub("`([^`]+)`", r"<code>\1</code>", text[:1].upper() + text[1:])
    return f"<p>{marked}.</p>"


def redirect(location: str, *cookies: Cookie) -> Response[bytes]:
    headers = {"location": location, "cache-control": "no-store"}
    return Response(b"", status_code=303, media_type=MediaType.TEXT, headers=headers, cookies=cookies)
