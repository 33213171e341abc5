"""A tool's result becomes a typed body."""

import hashlib

from msgspec import Struct

from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, string
from toolledger.common.sightings import EXECUTION_STAMP, Tool
from toolledger.rules.artifacts.media import UNKNOWN_TYPE, Media, declared_type, strip_media

TYPE_KEY = "x-artifact-type"
TOOL_RESULT = "tool_result"
TYPES = (
    "text",
    "copy_paste_text",
    "table",
    "chart",
    "list",
    "dashboard",
    "presentation_card",
    "message",
    "image",
    "audio",
    "video",
    "form",
    TOOL_RESULT,
)

RESULT_KEYS = frozenset({"content", "structuredContent", "isError", "_meta", "resultType"})
_BLOCK_TYPES = ("text", "image", "audio", "resource", "resource_link")
_TRANSPORT_META = (EXECUTION_STAMP, "io.modelcontextprotocol/")


class Normalised(Struct, frozen=True):
    type: str
    body: Json
    """Free of media bytes, but not yet scanned."""
    is_error: bool
    is_structured: bool
    """A server declared this result as data."""
    has_ui_resource: bool


def normalise(result: Json, tool: Tool, *, is_partial: bool = False) -> Normalised:
    """The artifact for an MCP CallToolResult. Any other value is kept as text or JSON."""
    result = _as_call_tool_result(result)
    content = result.get("content") or []
    structured = strip_media(result.get("structuredContent"))
    is_error = result.get("isError") is True
    has_ui_resource = any(map(_is_ui_resource, content))

    declared = member(structured, TYPE_KEY)
    if declared in TYPES and not is_partial:
        return Normalised(declared, structured, is_error, True, has_ui_resource)

    body = {
        "tool_name": tool.name,
        "is_error": is_error,
        "truncated": is_partial,
        "blocks": [_stored_block(strip_media(block)) for block in content],
    }
    if tool.server is not None:
        body["server_name"] = tool.server
    if structured is not None:
        body["structured_content"] = structured
    if meta := _own_meta(result.get("_meta")):
        body["meta"] = strip_media(meta)
    if not RESULT_KEYS.issuperset(result):
        body["extra"] = strip_media({key: value for key, value in result.items() if key not in RESULT_KEYS})
    return Normalised(TOOL_RESULT, body, is_error, structured is not None and tool.server is not None, has_ui_resource)


def _as_call_tool_result(value: Json) -> dict[str, Json]:
    if value is None:
        return {}
    if type(value) is str:
        return {"content": [value]}
    if type(value) is list and all(type(item) is str or member(item, "type") in _BLOCK_TYPES for item in value):
        return {"content": value}
    if type(value) is not dict:
        return {"structuredContent": value}
    content = value.get("content")
    if type(content) is list or (content is None and ("structuredContent" in value or RESULT_KEYS.issuperset(value))):
        return value
    if RESULT_KEYS.issuperset(value):
        return value | {"content": [content]}
    data = {key: child for key, child in value.items() if key != "_meta"}
    return {"structuredContent": data, "isError": value.get("isError"), "_meta": value.get("_meta")}


def _own_meta(meta: Json) -> Json:
    """What the tool itself put in `_meta`. The rest differs between deliveries of one result."""
    if type(meta) is not dict:
        return meta
    return {key: value for key, value in meta.items() if not key.startswith(_TRANSPORT_META)}


def _is_ui_resource(block: Json) -> bool:
    kind = member(block, "type")
    if kind not in ("resource", "resource_link"):
        return False
    return (string(block.get("resource", block), "uri") or "").startswith("ui://")


def _stored_block(block: Json) -> dict[str, Json]:
    if type(block) is str:
        return {"type": "text", "text": block}
    kind = member(block, "type")
    if kind == "text" and type(block.get("text")) is str:
        return dict(block)
    if kind in ("image", "audio"):
        holder = block["source"] if type(block.get("source")) is dict else block
        if type(holder.get("data")) is str:
            return {"type": kind} | _media_fields(holder, "data", "")
    if kind == "resource" and type(resource := block.get("resource")) is dict:
        stored = _with_mime_type(resource) | {"type": kind}
        if type(stored.get("blob")) is str:
            del stored["blob"]
            stored |= _media_fields(resource, "blob", "blob_")
        return stored
    if kind == "resource_link":
        return _with_mime_type(block)
    return _unknown_block(block)


def _with_mime_type(node: dict[str, Json]) -> dict[str, Json]:
    return {"mime_type" if key == "mimeType" else key: value for key, value in node.items()}


def _media_fields(holder: dict[str, Json], key: str, prefix: str) -> dict[str, Json]:
    # What is not base64 cannot be decoded, and is measured as it stands.
    media = Media.from_note(holder[key]) or Media.of_bytes(holder[key].encode("utf-8", "replace"), None)
    mime_type = declared_type(holder) or media.mime_type
    return {"mime_type": mime_type, f"{prefix}byte_len": media.byte_len, f"{prefix}sha256": media.sha256}


def _unknown_block(block: Json) -> dict[str, Json]:
    if type(block) is dict and not declared_type(block) and string(block, "data", "blob"):
        # In every block type that has them, these two fields are bytes.
        reduced = strip_media(block | {"mimeType": UNKNOWN_TYPE})
        block = {key: reduced.get(key) for key in block}
    encoded = jsondoc.canonical(block)
    return {
        "type": string(block, "type") or "unknown",
        "byte_len": len(encoded),
        "sha256": hashlib.sha256(encoded).hexdigest(),
        "value": block,
    }
