"""`tool_artifact_read`: the page envelope that every reader gets, and the page as text."""

from base64 import b64decode
from codecs import getincrementaldecoder
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from toolledger.api.artifacts.pages import MAX_PAGE_BYTES, read_page
from toolledger.api.graph.context import Context
from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json
from toolledger.rules.artifacts.overflow import ARTIFACT_URI_PREFIX

DEFAULT_PAGE_BYTES = 8192
"""As text and as base64 together, this stays under the 20 KB to which some clients cut a result."""

_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_LONGEST_CONTINUATION = 3


class ToolOutput(NamedTuple):
    result: dict[str, Json]
    unrecorded: dict[str, Json] | None = None
    """Fields that replace the result's for the client, but not in the ledger."""


class Read(Struct):
    """Read a tool result that was too large to return, a page at a time. It is one JSON document. Begin at offset 0 and
    pass each next_offset as offset until eof, or jump: the last rows are just before total_bytes."""

    artifact_uri: Annotated[str, Meta(description=f"The uri in the truncated result: {ARTIFACT_URI_PREFIX}...")]
    offset: Annotated[int, Meta(description="The first byte to read.")] = 0
    limit: Annotated[int, Meta(description=f"Bytes to read, up to {MAX_PAGE_BYTES}.")] = DEFAULT_PAGE_BYTES


async def read(context: Context, arguments: Read) -> ToolOutput:
    """The ledger gets the page's place and not its bytes, so that no copy outlives the artifact."""
    artifact_id = arguments.artifact_uri.strip().removeprefix(ARTIFACT_URI_PREFIX.removesuffix("art_"))
    services, viewer = context.services, context.viewer
    page = await read_page(services, viewer, artifact_id, arguments.offset, arguments.limit or DEFAULT_PAGE_BYTES)

    # The text has each character that begins in the page, so the texts of successive pages join up exactly.
    decoder = getincrementaldecoder("utf-8")("replace")
    text = decoder.decode(b64decode(page["data_base64"]).lstrip(_CONTINUATION_BYTES))
    if decoder.getstate()[0]:
        following = await read_page(services, viewer, artifact_id, page["next_offset"], _LONGEST_CONTINUATION)
        text += decoder.decode(b64decode(following["data_base64"]))[:1]

    place = {name: value for name, value in page.items() if name != "data_base64"}
    heading = {"type": "text", "text": jsondoc.dumps(place).decode()}
    whole = {
        "content": [heading, {"type": "text", "text": text}],
        "structuredContent": place | {"text": text, "data_base64": page["data_base64"]},
    }
    return ToolOutput({"content": [heading], "isError": False}, whole)
