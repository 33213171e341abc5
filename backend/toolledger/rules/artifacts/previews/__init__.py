"""A stored body as one HTML page that runs no script and loads nothing.

Pages are built from htpy elements, which escape what they are given; only `markup.py` hands them ready-made HTML.
Everything that is drawn is paid for from a `Budget`, and what no view drew is listed by `leftovers.py`.
"""

from collections.abc import Callable
from functools import partial
from importlib.resources import files
from typing import Literal

import htpy as h
from markupsafe import Markup

from toolledger.common.jsondoc import Json, printable
from toolledger.common.sightings import Tool
from toolledger.rules.artifacts.previews import cards, charts, dashboards, forms, tables, tool_results
from toolledger.rules.artifacts.previews.budget import Budget
from toolledger.rules.artifacts.previews.code import json_view
from toolledger.rules.artifacts.previews.leftovers import leftovers_view
from toolledger.rules.artifacts.previews.parts import Misfit, misfit_view, notice
from toolledger.rules.artifacts.results import TYPE_KEY

__all__ = ["CONTENT_SECURITY_POLICY", "Theme", "render_preview"]

Theme = Literal["light", "dark", "auto"]

_PAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
CONTENT_SECURITY_POLICY = f"{_PAGE_POLICY}; frame-ancestors 'self'; sandbox"
"""The response header. The page repeats the part that a meta element can carry, so a saved copy is inert too."""

_STYLE = Markup(files(__name__).joinpath("style.css").read_text("utf-8"))

_VIEWS: dict[str, Callable[[Budget, Json], h.Node]] = {
    "text": cards.text,
    "copy_paste_text": cards.copy_paste_text,
    "table": tables.table,
    "chart": charts.titled_chart,
    "list": cards.entries,
    "dashboard": dashboards.dashboard,
    "presentation_card": cards.presentation_card,
    "message": cards.messages,
    "image": partial(cards.media, kind="image"),
    "audio": partial(cards.media, kind="audio"),
    "video": partial(cards.media, kind="video"),
    "form": forms.form,
}


def render_preview(
    type: str, body: Json, *, tool: str, server: str | None, input: Json, theme: Theme, client: str | None = None
) -> str:
    """The page for a redacted body and input. It is CPU work of up to a second or two: call it from a thread."""
    budget = Budget()
    budget.account_for(body, TYPE_KEY)
    view = _VIEWS.get(type) or partial(tool_results.tool_result, tool=Tool(tool, input, server), client=client)
    content: h.Node
    try:
        content = [view(budget, body), leftovers_view(budget, body)]
    except Misfit as misfit:
        budget = Budget()
        content = misfit_view(f"This body does not fit the type {type[:40]}", misfit, json_view(budget, body))
    left_out = budget.left_out()
    page = h.html(lang="en", data_theme=theme)[
        h.head[
            h.meta(charset="utf-8"),
            h.meta(http_equiv="Content-Security-Policy", content=_PAGE_POLICY),
            h.meta(http_equiv="x-dns-prefetch-control", content="off"),
            h.meta(name="viewport", content="width=device-width, initial-scale=1"),
            h.title["Artifact preview"],
            h.style[_STYLE],
        ],
        h.body[
            h.main(".stack")[
                left_out and notice(f"This preview leaves out {left_out}. The stored body has everything."), content
            ]
        ],
    ]
    return printable(str(page))
