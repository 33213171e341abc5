"""Small pieces that several previews share."""

import re

import htpy as h

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member
from toolledger.rules.artifacts.previews.budget import MAX_PASSAGE, Budget, visible

_WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f]{1,2000}", re.IGNORECASE)
_LAID_OUT = re.compile(r"\t|  \S|^@@ ", re.MULTILINE)
_TONES = {
    **dict.fromkeys(("success", "ok", "healthy", "active", "running"), "good"),
    **dict.fromkeys(("warn", "warning", "degraded"), "caution"),
    **dict.fromkeys(("error", "err", "fail", "failure", "failed", "critical"), "bad"),
    "info": "info",
}


class Misfit(Exception):
    """A body lacks what its type needs in order to be drawn."""


def needed_text(node: Json, key: str) -> str:
    value = member(node, key)
    if type(value) is not str:
        raise Misfit(f"“{key}” is not a string")
    return value


def needed_array(node: Json, key: str) -> list[Json]:
    value = member(node, key)
    if type(value) is not list:
        raise Misfit(f"“{key}” is not an array")
    return value


def needed_objects(node: Json, key: str, *fields: str) -> list[Json]:
    """An array of objects, each with at least one of `fields`."""
    entries = needed_array(node, key)
    if not all(type(entry) is dict and not entry.keys().isdisjoint(fields) for entry in entries):
        raise Misfit(f"an entry of “{key}” has no “{fields[0]}”")
    return entries


def misfit_view(subject: str, misfit: Misfit, as_json: h.Node) -> h.Node:
    return [notice(f"{subject}: {misfit}. It is shown as JSON.", "caution"), as_json]


def tone(status: Json) -> str:
    return _TONES.get(status[:20].lower(), "neutral") if type(status) is str else "neutral"


def notice(text: h.Node, tone: str = "neutral") -> h.Element:
    return h.p(class_=["notice", tone], role="note")[text]


def badge(text: str, tone: str = "neutral") -> h.Node:
    return text and h.span(class_=["badge", tone])[text]


def muted(text: str) -> h.Node:
    return text and h.p(".muted")[text]


def empty(text: str) -> h.Element:
    return h.p(".empty")[text]


def passage(budget: Budget, node: Json, key: str) -> h.Node:
    """Text that is indented or lined up keeps its shape in a fixed font."""
    needed_text(node, key)
    text = budget.field(node, key, MAX_PASSAGE)
    return h.p(class_=["passage", bool(_LAID_OUT.search(text)) and "fixed"])[text] if text else empty("No text")


def heading(budget: Budget, node: Json, subtitle_key: str = "description") -> h.Node:
    title, subtitle = budget.field(node, "title"), budget.field(node, subtitle_key, 2000)
    return (title or subtitle) and h.header[title and h.h1[title], muted(subtitle)]


def panel(title: h.Node, content: h.Node, *aside: h.Node) -> h.Element:
    return h.section(".panel")[h.header[h.span(".name")[title], aside], content]


def folded(summary: str, content: h.Node) -> h.Element:
    return h.details[h.summary[summary], h.div(".stack")[content]]


def is_web_address(value: Json) -> bool:
    return type(value) is str and _WEB_ADDRESS.fullmatch(value) is not None and visible(value) == value


def link(budget: Budget, target: Json, label: str | None = None) -> h.Node:
    """A link for an http(s) address, and text for anything else."""
    label = label or budget.text(target)
    if not is_web_address(target) or len(target) > budget.characters:
        return label
    return h.a(href=budget.clip(target), target="_blank", rel="noopener noreferrer")[label]


def linked_field(budget: Budget, node: Json, key: str) -> h.Node:
    return link(budget, member(node, key), budget.field(node, key))


def first_field(budget: Budget, node: Json, *keys: str) -> str:
    return next(filter(None, (budget.field(node, key) for key in keys)), "")
