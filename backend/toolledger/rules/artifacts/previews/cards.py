"""The simpler types: text, lists, cards, messages and media."""

import htpy as h

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, string
from toolledger.rules.artifacts.media import Media
from toolledger.rules.artifacts.previews import parts
from toolledger.rules.artifacts.previews.budget import Budget, visible
from toolledger.rules.artifacts.previews.code import code_view, lexer_for
from toolledger.rules.artifacts.previews.parts import (
    badge,
    empty,
    first_field,
    heading,
    link,
    linked_field,
    muted,
    needed_objects,
)
from toolledger.rules.artifacts.summaries import counted, human_size

MAX_ENTRIES = 500

_MAX_CARD_DEPTH = 4
_ICONS = {
    "image": "M4 4h16v16H4zM4 17l5-5 4 4 3-3 4 4M15 8.5h.01",
    "audio": "M4 10v4M8 7v10M12 4v16M16 8v8M20 11v2",
    "video": "M3 6h13v12H3zM16 11l5-3v8l-5-3",
}
_FILE_ICON = "M6 3h8l5 5v13H6zM14 3v5h5"


def text(budget: Budget, body: Json) -> h.Node:
    return [heading(budget, body), parts.passage(budget, body, "content")]


def copy_paste_text(budget: Budget, body: Json) -> h.Node:
    content, language = parts.needed_text(body, "content"), string(body, "language")
    budget.account_for(body, "content")
    return [
        heading(budget, body),
        parts.panel(
            budget.field(body, "language") or "text",
            h.div(".select-all")[code_view(budget, content, lexer_for(language=language))],
            h.small["Click to select all"],
        ),
    ]


def entries(budget: Budget, body: Json) -> h.Node:
    def entry(index: int, item: Json) -> h.Element:
        if type(item) is not dict or "title" not in item:
            budget.account_for(items, index)
            return h.li[budget.text(item, 2000)]
        return h.li[
            h.div(".line")[
                h.strong[link(budget, item.get("link"), budget.field(item, "title"))],
                badge(budget.field(item, "category")),
            ],
            h.p[budget.field(item, "summary", 2000)],
            muted(budget.field(item, "description", 2000)),
        ]

    items = parts.needed_array(body, "items")
    head = heading(budget, body)
    shown = [entry(*numbered) for numbered in enumerate(budget.take(items, "item", nodes=7, limit=MAX_ENTRIES))]
    return [head, [h.ul(".entries")[shown], muted(counted(len(items), "item"))] if items else empty("No items")]


def presentation_card(budget: Budget, body: Json) -> h.Node:
    given = needed_objects(body, "sections", "heading", "content")
    head = heading(budget, body, "subtitle")
    sections = [
        h.section[
            h.h2[budget.field(section, "icon"), " ", budget.field(section, "heading")],
            _card_content(budget, section.get("content"), 0),
        ]
        for section in budget.take(given, "section", nodes=3, limit=MAX_ENTRIES)
    ]
    for section in given[: len(sections)]:
        budget.account_for(section, "content")
    buttons = [
        h.button(
            type="button",
            disabled=True,
            class_=member(button, "variant") == "primary" and "primary",
        )[first_field(budget, button, "label", "id")]
        for button in budget.take(array(body, "ctas"), "button", limit=20)
    ]
    return h.article(".card")[head, sections, buttons and h.footer[buttons]]


def _card_content(budget: Budget, value: Json, depth: int) -> h.Node:
    if type(value) is list and depth < _MAX_CARD_DEPTH:
        items = budget.take(value, "item", nodes=2, limit=MAX_ENTRIES)
        return h.ul[[h.li[_card_content(budget, item, depth + 1)] for item in items]]
    if type(value) is dict and depth < _MAX_CARD_DEPTH:
        keys = budget.take(value, "field", nodes=3, limit=MAX_ENTRIES)
        return h.dl[[(h.dt[budget.text(key)], h.dd[_card_content(budget, value[key], depth + 1)]) for key in keys]]
    return h.p(".passage")[budget.text(value, 8000)]


def messages(budget: Budget, body: Json) -> h.Node:
    def line(message: Json) -> h.Element:
        tone = parts.tone(message.get("level"))
        level = h.b[budget.field(message, "level") or "info"]
        return parts.notice([level, h.span[budget.field(message, "text", 8000)]], "info" if tone == "neutral" else tone)

    given = needed_objects(body, "messages", "text")
    head = heading(budget, body)
    lines = [line(message) for message in budget.take(given, "message", nodes=3, limit=MAX_ENTRIES)]
    return [head, h.div(".messages")[lines] if given else empty("No messages")]


def media(budget: Budget, body: Json, *, kind: str) -> h.Node:
    source = parts.needed_text(body, "src")
    facts: dict[str, h.Node] = {
        name: budget.field(body, key)
        for name, key in (("Description", "alt"), ("Artist", "artist"), ("Type", "mime_type"))
    }
    if body.get("width") and body.get("height"):
        facts["Dimensions"] = f"{budget.field(body, 'width')} × {budget.field(body, 'height')}"
    if reduced := Media.from_note(source):
        budget.account_for(body, "src")
        size = human_size(reduced.byte_len)
        facts |= {"Source": visible(reduced.mime_type), "Size": size, "SHA-256": h.code[reduced.sha256]}
    else:
        facts["Source"] = linked_field(budget, body, "src")
    facts |= {"Poster": linked_field(budget, body, "poster"), "Artwork": linked_field(budget, body, "artwork")}
    title, caption = budget.field(body, "title"), budget.field(body, "caption")
    facts = {"Caption": title and caption} | facts
    why = "The bytes are not stored." if reduced else "Previews load nothing from outside."
    return placeholder(kind, title or caption or kind.capitalize(), facts, why)


def placeholder(kind: str, title: h.Node, facts: dict[str, h.Node], why: str) -> h.Element:
    return h.figure(".media")[
        h.div(".frame")[h.svg(viewBox="0 0 24 24", aria_hidden="true")[h.path(d=_ICONS.get(kind, _FILE_ICON))]],
        h.figcaption[
            h.strong[title],
            h.dl[[(h.dt[name], h.dd[value]) for name, value in facts.items() if value]],
            why and h.small[why],
        ],
    ]
