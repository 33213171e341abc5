"""JSON-RPC messages, and the MCP results that we make ourselves."""

import os
from collections.abc import Hashable
from typing import NamedTuple

from toolledger.common import jsondoc, jsonparts
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import as_text, member, string
from toolledger.common.sightings import EXECUTION_STAMP
from toolledger.rules.artifacts.slices import loads_lazily

PROTOCOL_META = "io.modelcontextprotocol/"
VERSION_META = PROTOCOL_META + "protocolVersion"
"""In every request from the 2026-07-28 revision on, and in none before."""

MAX_PACKET_BYTES = 64 * 1024 * 1024
PAST_THE_LIMIT = f"The tool ran, but its result was over the limit of {MAX_PACKET_BYTES >> 20} MiB and was not kept."

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022


class Packet(NamedTuple):
    """What one HTTP body, event or line holds: a message, or a batch of them."""

    messages: list[Json]
    is_batch: bool = False
    size: int = 0
    is_exact: bool = True
    """False where it was not quite JSON, or is cut, so that encoding it again would alter it."""
    is_cut: bool = False
    """What was past a limit of nesting or count is left out."""

    def encode(self) -> bytes:
        """On one line, also where a part that was left unparsed had line breaks between its values."""
        return jsondoc.dumps(self.messages if self.is_batch else self.messages[0]).replace(b"\n", b" ")


def read_packet(data: bytes) -> Packet:
    """Raises BadInput."""
    return _packet(jsondoc.loads(data), len(data), is_exact=True)


def read_leniently(data: bytes | memoryview) -> Packet:
    """Some servers send NaN or broken UTF-8, and some clients take it. What is beyond repair holds no message."""
    try:
        return _packet(loads_lazily(data), len(data), is_exact=True)
    except jsondoc.PastLimit:
        try:
            return Packet([within_limits(bytes(data))], size=len(data), is_exact=False, is_cut=True)
        except BadInput:
            return Packet([], is_exact=False)
    except BadInput:
        try:
            return _packet(jsondoc.loads_mended(data), len(data), is_exact=False)
        except BadInput:
            return Packet([], is_exact=False)


def within_limits(data: bytes) -> Json:
    """An object, with a note in the place of each member that is too deep or holds too much. Raises BadInput."""
    return jsonparts.loads_what_fits(data, len(data) * 2)


def _packet(value: Json, size: int, *, is_exact: bool) -> Packet:
    is_batch = type(value) is list
    return Packet(value if is_batch else [value], is_batch, size, is_exact)


def client_name_in(packet: Packet) -> str | None:
    """What the client calls itself, if this packet begins a session."""
    params = next((member(one, "params") for one in packet.messages if member(one, "method") == "initialize"), None)
    return string(member(params, "clientInfo"), "name")


def request_id(node: Json, key: str = "id") -> Hashable | None:
    id = member(node, key)
    return id if isinstance(id, Hashable) else jsondoc.canonical(id)


def respelled(id: Hashable) -> Hashable:
    """The official clients take 7 and "7" for one id, so a server that mixes them up works with them."""
    if type(id) is str:
        return int(id) if id.isdecimal() and len(id) < 20 else id
    return str(id) if type(id) is int else id


def request(id: Json, method: str, params: Json) -> dict[str, Json]:
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def own_request(method: str, params: Json) -> dict[str, Json]:
    """A request of ours in a client's session, with an id that the client will not use."""
    return request(f"toolledger-{os.urandom(8).hex()}", method, params)


def response(id: Json, result: Json) -> dict[str, Json]:
    return {"jsonrpc": "2.0", "id": id, "result": result}


def error_response(id: Json, code: int, message: str, data: Json = None) -> dict[str, Json]:
    error = {"code": code, "message": message} | ({} if data is None else {"data": data})
    return {"jsonrpc": "2.0", "id": id, "error": error}


def error_result(text: str) -> dict[str, Json]:
    return {"content": [{"type": "text", "text": text}], "isError": True}


def error_as_result(error: Json) -> dict[str, Json]:
    text = f"MCP error {as_text(member(error, 'code'), 40)}: {string(error, 'message') or 'no message'}"
    data = member(error, "data")
    return error_result(text) | ({"data": data} if data else {})


def in_revision_of(meta: Json, result: dict[str, Json]) -> dict[str, Json]:
    """`result` as the request with this `_meta` expects it. Older clients refuse the field that newer ones need."""
    return result | {"resultType": "complete"} if member(meta, VERSION_META) else result


def stamped(result: Json, execution_id: str) -> Json:
    meta = member(result, "_meta")
    if type(result) is not dict or not (meta is None or type(meta) is dict):
        return result
    return result | {"_meta": (meta or {}) | {EXECUTION_STAMP: execution_id}}
