"""Tool results in clients' own shapes, as MCP CallToolResults."""

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, member_at, string_at, without
from toolledger.rules.artifacts.results import RESULT_KEYS

_BLOCK_TYPES = ("text", "image", "audio", "resource", "resource_link", "document")


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def media_block(media_type: Json, data: Json) -> Json:
    family = str(media_type).partition("/")[0]
    if family in ("image", "audio"):
        return {"type": family, "mimeType": media_type, "data": data}
    return {"type": "resource", "resource": {"uri": "", "mimeType": media_type, "blob": data}}


def result_of(blocks: list[Json], fields: Json = None) -> Json:
    return {"content": blocks, "structuredContent": fields} if fields else {"content": blocks}


def texts_of(blocks: Json) -> str | None:
    """The text of a message, given as a string or as blocks."""
    if not isinstance(blocks, list):
        return string_at(blocks)
    texts = (string_at(block, "text") for block in blocks if member(block, "type") == "text")
    return "\n".join(filter(None, texts)) or None


def is_mcp_result(value: Json) -> bool:
    if not isinstance(value, dict):
        return False
    content = value.get("content")
    if not isinstance(content, list) or not value.keys() <= RESULT_KEYS:
        return "structuredContent" in value and (content is None or _are_blocks(content))
    return all(string_at(block, "type") for block in content)


def as_result(value: Json) -> Json:
    """Any value as a result. What has no known shape is kept whole, as structured content."""
    if value is None:
        return {"content": []}
    if isinstance(value, str):
        return {"content": [text_block(value)]}
    if is_mcp_result(value):
        return value | {"content": _mcp_blocks(value.get("content") or [])}
    if _are_blocks(value):
        return {"content": _mcp_blocks(value)}
    if (content := member(value, "content")) and _are_blocks(content):
        envelope = {key: value[key] for key in ("isError", "_meta") if key in value}
        return result_of(_mcp_blocks(content), without(value, "content", *envelope)) | envelope
    return {"content": [], "structuredContent": value}


def _are_blocks(value: Json) -> bool:
    return isinstance(value, list) and all(
        isinstance(item, str) or member(item, "type") in _BLOCK_TYPES for item in value
    )


def _mcp_blocks(blocks: list[Json]) -> list[Json]:
    return [_mcp_block(block) for block in blocks]


def _mcp_block(block: Json) -> Json:
    if isinstance(block, str):
        return text_block(block)
    if member_at(block, "source", "type") == "base64":  # Anthropic's spelling of media
        return media_block(block["source"].get("media_type"), block["source"].get("data"))
    return block
