"""Dashboards: seven kinds of section in three layouts."""

from collections.abc import Callable

import htpy as h

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, string
from toolledger.rules.artifacts.previews import parts
from toolledger.rules.artifacts.previews.budget import Budget
from toolledger.rules.artifacts.previews.charts import chart
from toolledger.rules.artifacts.previews.code import json_view
from toolledger.rules.artifacts.previews.parts import Misfit, badge, empty, muted, needed_objects, tone
from toolledger.rules.artifacts.previews.scales import number
from toolledger.rules.artifacts.previews.tables import grid

MAX_SECTIONS = 50

_WIDTHS = ("full", "half", "third", "twothirds")


def dashboard(budget: Budget, body: Json) -> h.Node:
    sections = needed_objects(body, "sections", "section_type", "data")
    head = parts.heading(budget, body)
    is_tabbed = member(body.get("hints"), "layout") == "tabs"
    is_grid = member(body.get("hints"), "layout") != "vertical"
    drawn: list[h.Node] = []
    for index, section in enumerate(sorted(budget.take(sections, "section", nodes=30, limit=MAX_SECTIONS), key=_order)):
        title = budget.field(section, "title") or f"Section {index + 1}"
        content = _content(budget, section)
        if is_tabbed:
            choice = h.input(type="radio", name="tab", id=f"tab-{index}", checked=index == 0)
            drawn += choice, h.label(for_=f"tab-{index}")[title], h.section(".stack", aria_label=title)[content]
        else:
            width = member(section.get("layout"), "width")
            drawn.append(h.section(class_=["tile", is_grid and width in _WIDTHS and width])[h.h2[title], content])
    return [head, h.div(class_="tabs" if is_tabbed else "tiles")[drawn] if drawn else empty("No sections")]


def _order(section: Json) -> float:
    return number(member(section.get("layout"), "order")) or 0


def _content(budget: Budget, section: Json) -> h.Node:
    try:
        view = _SECTIONS.get(string(section, "section_type") or "")
        if view is None:
            raise Misfit("“section_type” is unknown")
        return view(budget, section.get("data")) or empty("Nothing to show")
    except Misfit as misfit:
        budget.account_for(section, "data")
        return parts.misfit_view("This section does not fit its type", misfit, json_view(budget, section.get("data")))


def _metrics(budget: Budget, data: Json) -> h.Node:
    cards = [
        h.div(class_=["metric", tone(card.get("status"))])[
            h.p(".muted")[budget.field(card, "icon"), " ", budget.field(card, "title")],
            h.strong[budget.field(card, "value")],
            muted(budget.field(card, "subtitle")),
        ]
        for card in budget.take(needed_objects(data, "cards", "value"), "card", nodes=4)
    ]
    return cards and h.div(".metrics")[cards]


def _timeline(budget: Budget, data: Json) -> h.Node:
    events = [
        h.li[
            h.time[budget.field(event, "timestamp")],
            h.strong[budget.field(event, "label")],
            muted(budget.field(event, "description")),
        ]
        for event in budget.take(needed_objects(data, "events", "label"), "event", nodes=4)
    ]
    return events and h.ol(".timeline")[events]


def _status(budget: Budget, data: Json) -> h.Node:
    def row(name: str, detail: str, node: Json) -> h.Element:
        status = badge(budget.field(node, "status"), tone(node.get("status")))
        return h.li[h.span(".grow")[name], h.small[detail], status]

    rows = [
        row(budget.field(service, "name"), budget.field(service, "uptime"), service)
        for service in budget.take(needed_objects(data, "services", "name"), "service", nodes=4)
    ]
    if type(database := data.get("database")) is dict:
        size = budget.field(database, "size_mb")
        rows.append(row("Database", size and f"{size} MB", database))
    if type(errors := data.get("recent_errors")) is dict:
        counts = [
            badge(f"{budget.field(errors, level)} {level}", tone(errors[level] and level))
            for level in ("critical", "error", "warn")
            if level in errors
        ]
        rows.append(h.li[h.span(".grow")["Recent errors"], counts])
    return rows and h.ul(".rows")[rows]


def _rankings(budget: Budget, data: Json) -> h.Node:
    def row(item: Json) -> h.Element:
        return h.li[
            h.small(".rank")[budget.field(item, "rank")],
            h.span(".grow")[budget.field(item, "label"), " ", badge(budget.field(item, "badge"), "info")],
            h.b[budget.field(item, "value")],
        ]

    return [
        h.div[
            muted(budget.field(ranking, "title")),
            h.ul(".rows")[
                [row(item) for item in budget.take(needed_objects(ranking, "items", "label"), "item", nodes=5)]
            ],
        ]
        for ranking in budget.take(needed_objects(data, "lists", "items"), "list", nodes=3)
    ]


def _text(budget: Budget, data: Json) -> h.Node:
    return parts.passage(budget, data, "text")


_SECTIONS: dict[str, Callable[[Budget, Json], h.Node]] = {
    "metrics_cards": _metrics,
    "chart": chart,
    "table": grid,
    "timeline": _timeline,
    "status": _status,
    "list": _rankings,
    "text": _text,
}
