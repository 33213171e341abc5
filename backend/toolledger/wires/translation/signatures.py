"""What Gemini needs back on the next turn, carried by the client so that the gateway keeps nothing.

Every client returns a call's id, so that is where a thought signature goes. But signatures run to kilobytes, and
Claude Code names files after ids; so for a client that returns thinking blocks, a long one travels in such a block.
"""

import base64
import zlib
from dataclasses import dataclass

import msgspec

from toolledger.common.hashing import hash_of

MAX_SHORT_ID = 128
UNKNOWN_SIGNATURE = "skip_thought_signature_validator"
"""What Google documents for a call that Gemini did not sign, such as another model's."""

_ID_PREFIX = "toolu_gm"
_STEM_LENGTH = len(_ID_PREFIX) + 22
THINKING_PREFIX = "gemini."
TEXT = "text"
"""The owner of a signature that belongs to a turn's text; any other owner is a call's stem."""


@dataclass(frozen=True, slots=True)
class Origin:
    """What Gemini put beside a call. Either may be empty."""

    call_id: str
    signature: str


def _pack(first: str, second: str | None) -> str:
    data = msgspec.json.encode((first, second))
    return base64.urlsafe_b64encode(zlib.crc32(data).to_bytes(4) + data).decode().rstrip("=")


def _unpack(text: str) -> tuple[str, str | None] | None:
    """None for text that was cut or altered, as a damaged signature would fail every later turn."""
    try:
        data = base64.urlsafe_b64decode(text + "==")
        is_whole = zlib.crc32(data[4:]).to_bytes(4) == data[:4]
        return msgspec.json.decode(data[4:], type=tuple[str, str | None]) if is_whole else None
    except (ValueError, msgspec.DecodeError):
        return None


def thinking_signature(owner: str, signature: str) -> str:
    return THINKING_PREFIX + _pack(owner, signature)


def carry(request_id: str, position: int, origin: Origin, *, returns_thinking: bool) -> tuple[str, str | None]:
    """A call's `tool_use` id, and the signature of a thinking block to put before it, where one is needed."""
    stem = (_ID_PREFIX + hash_of(request_id, str(position)).hex())[:_STEM_LENGTH]
    whole = f"{stem}_{_pack(origin.call_id, origin.signature)}" if origin.call_id or origin.signature else stem
    if len(whole) <= MAX_SHORT_ID or not returns_thinking or not origin.signature:
        return whole, None
    return f"{stem}_{_pack(origin.call_id, None)}", thinking_signature(stem, origin.signature)


def signatures_in(thinking_signatures: list[object]) -> dict[str, str]:
    """By owner. Another provider's signatures mean nothing to Gemini, and are left out."""
    ours = (text for text in thinking_signatures if isinstance(text, str) and text.startswith(THINKING_PREFIX))
    unpacked = (_unpack(text.removeprefix(THINKING_PREFIX)) for text in ours)
    return {pair[0]: pair[1] for pair in unpacked if pair and pair[1]}


def origin_of(tool_use_id: str, signatures: dict[str, str]) -> Origin:
    stem, packed = tool_use_id[:_STEM_LENGTH], tool_use_id[_STEM_LENGTH + 1 :]
    if stem.startswith(_ID_PREFIX) and not packed:
        return Origin("", signatures.get(stem, ""))
    call_id, signature = (stem.startswith(_ID_PREFIX) and _unpack(packed)) or ("", None)
    return Origin(call_id, signatures.get(stem, UNKNOWN_SIGNATURE) if signature is None else signature)
