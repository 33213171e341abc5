"""Results that declare no type: their blocks in order, then their JSON."""

from contextlib import suppress

import htpy as h

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, string
from toolledger.common.sightings import Tool
from toolledger.rules.artifacts.framing import Framed
from toolledger.rules.artifacts.previews.budget import MAX_PASSAGE, Budget
from toolledger.rules.artifacts.previews.builtin_tools import builtin_view
from toolledger.rules.artifacts.previews.cards import placeholder
from toolledger.rules.artifacts.previews.code import code_view, json_view, lexer_for
from toolledger.rules.artifacts.previews.markup import html_view, markdown_view
from toolledger.rules.artifacts.previews.parts import (
    badge,
    empty,
    first_field,
    folded,
    link,
    needed_array,
    notice,
    panel,
)
from toolledger.rules.artifacts.previews.reported import is_text
from toolledger.rules.artifacts.previews.terminal import terminal
from toolledger.rules.artifacts.summaries import human_size

MAX_BLOCKS = 200

_DIFF_OPENINGS = ("diff --git ", "--- ", "Index: ", "@@ -")


def tool_result(budget: Budget, body: Json, *, tool: Tool, client: str | None) -> h.Node:
    blocks = needed_array(body, "blocks")
    failed = body.get("is_error") is True
    budget.account_for(body, "tool_name", "server_name", "is_error", "truncated")
    own_view = None
    if tool.server is None:
        own_view = builtin_view(budget, tool, body, client)
    for block in filter(is_text, blocks):
        budget.account_for(block, "type")
    remaining = [block for block in blocks if not is_text(block)] if own_view else blocks
    drawn = [_block(budget, block) for block in budget.take(remaining, "block", nodes=16, limit=MAX_BLOCKS)]
    if not own_view and body.get("structured_content") is not None:
        budget.account_for(body, "structured_content")
        drawn.append(panel("Structured content", json_view(budget, body["structured_content"])))
    return [
        failed and notice("The tool reported an error.", "bad"),
        body.get("truncated") is True and notice("Only a part of this result was reported.", "caution"),
        [own_view, drawn] if own_view or drawn else empty("The result has no content."),
    ]


def _block(budget: Budget, block: Json) -> h.Node:
    kind = string(block, "type") or ""
    if is_text(block):
        budget.account_for(block, "text")
        return _text(budget, block["text"])
    title = budget.field(block, "type")
    if kind == "resource" and type(block.get("text")) is str:
        budget.account_for(block, "text")
        media_type = badge(budget.field(block, "mime_type"))
        return panel(budget.field(block, "uri") or "Resource", _resource(budget, block), media_type)
    if kind == "resource_link":
        facts: dict[str, h.Node] = {
            name: budget.field(block, key)
            for name, key in (("Address", "uri"), ("Type", "mime_type"), ("Description", "description"))
        }
        return placeholder(kind, link(budget, block.get("uri"), first_field(budget, block, "title", "name")), facts, "")
    if kind in ("image", "audio", "resource") and "value" not in block:
        prefix = "blob_" * (kind == "resource")
        facts = {
            "Type": budget.field(block, "mime_type"),
            "Size": human_size(block.get(f"{prefix}byte_len")),
            "SHA-256": h.code[budget.field(block, f"{prefix}sha256")],
        }
        return placeholder(kind, budget.field(block, "uri") or kind.capitalize(), facts, "The bytes are not stored.")
    budget.account_for(block, "value")
    return panel(title or "Block", json_view(budget, member(block, "value")))


def _text(budget: Budget, text: str) -> h.Node:
    """Nothing says what format a text block has, so it is never drawn as Markdown or HTML."""
    if "\x1b[" in text[:MAX_PASSAGE]:
        return terminal(budget, "Output", Framed(text))
    if text.startswith(_DIFF_OPENINGS):
        return code_view(budget, text, lexer_for(language="diff"))
    is_whole = len(text) <= min(MAX_PASSAGE, budget.characters)
    as_sent = h.pre(".code.wrapped")[h.code[budget.text(text, MAX_PASSAGE)]]
    if is_whole and text.startswith(("{", "[")):
        with suppress(BadInput):
            return [json_view(budget, jsondoc.loads(text)), folded("As sent", as_sent)]
    return as_sent


def _resource(budget: Budget, block: Json) -> h.Node:
    uri, text = string(block, "uri") or "", block["text"]
    media_type = (string(block, "mime_type") or "").partition(";")[0].strip().lower()
    if media_type == "text/html" or (uri.startswith("ui://") and not media_type):
        return html_view(budget, text)
    if media_type == "text/markdown":
        return markdown_view(budget, text)
    return code_view(budget, text, lexer_for(path=uri) or lexer_for(language=media_type.rpartition("/")[2]))
