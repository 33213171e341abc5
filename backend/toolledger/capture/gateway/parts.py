"""Scans the parts of a request: each message, the system prompt, the tools and the settings.

A request mostly repeats the one before it, so scanned parts are cached. The key covers a part's bytes and the secrets
that were known, so an entry stays right whatever the database or another node does.
"""

import logging
from collections.abc import Iterable, Sequence
from functools import partial
from hashlib import sha256

from cachetools import TTLCache
from msgspec import Raw, Struct
from msgspec.structs import replace

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.hashing import hash_of
from toolledger.common.jsondoc import Json
from toolledger.common.offload import offload
from toolledger.record.ledger import Ledger
from toolledger.rules.artifacts.summaries import MAX_SUMMARY
from toolledger.rules.scanning import Finding, ScanFailed, Spread
from toolledger.store.bodies import Body
from toolledger.wires.dialogue import Message, Speaker
from toolledger.wires.prompts import parts_of
from toolledger.wires.request import Markers, added_tools, take_markers
from toolledger.wires.wire import Wire

CACHED_BYTES = 128 * 1024 * 1024
CACHED_SECONDS = 600

_ENTRY_BYTES = 500
_UNREADABLE = object()

log = logging.getLogger(__name__)


class RawPart(Struct, frozen=True, gc=False):
    kind: str
    """message, system or other."""
    raw: Raw | bytes
    key: bytes


def raw_parts_of(wire: Wire, kind: str, raws: Iterable[Raw | bytes]) -> list[RawPart]:
    prefix = f"{wire.name} {kind}".encode()
    return [RawPart(kind, raw, prefix + sha256(raw).digest()) for raw in raws]


class ScannedPart(Struct, frozen=True, gc=False):
    body: Body | None
    """Redacted. None where the part could not be scanned."""
    media_bytes: int = 0
    findings: Sequence[Finding] = ()
    markers: Markers = ()
    speaker: Speaker = Speaker.SYSTEM
    text_hash: bytes = b""
    """A hash of its text, which stays the same when a client spells the message differently. Empty for the model's."""
    prompt: str | None = None
    is_notice: bool = False
    """A user message that the client wrote by itself."""
    calls: tuple[bytes | None, ...] = ()
    """What pairs each call with its result; None for one that the provider runs."""
    results: tuple[bytes, ...] = ()
    adds_tools: bool = False

    @property
    def size(self) -> int:
        return len(self.body.data) if self.body else 0

    def require_body(self) -> Body:
        if self.body is None:
            raise ScanFailed("a part of the request could not be scanned")
        return self.body


class PartScanner:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._cache: TTLCache[bytes, ScannedPart] = TTLCache(
            CACHED_BYTES, CACHED_SECONDS, getsizeof=lambda part: part.size + _ENTRY_BYTES
        )

    async def read(self, wire: Wire, raw_parts: Sequence[RawPart], spread: Spread) -> list[ScannedPart]:
        identity = spread.identity
        cached = [self._cache.get(raw_part.key + identity) for raw_part in raw_parts]
        new = (raw_part for raw_part, part in zip(raw_parts, cached, strict=True) if part is None)
        new_parts = await self._scan_all(wire, new, spread)
        return [part or new_parts[raw_part.key] for raw_part, part in zip(raw_parts, cached, strict=True)]

    async def _scan_all(self, wire: Wire, raw_parts: Iterable[RawPart], spread: Spread) -> dict[bytes, ScannedPart]:
        parts: dict[bytes, ScannedPart] = {}
        if distinct := {raw_part.key: raw_part for raw_part in raw_parts}.values():
            size = sum([len(raw_part.raw) for raw_part in distinct])
            values = map(_value_of, distinct)  # parsed one at a time, as they are scanned
            identity = spread.identity
            new_parts = await offload(size, lambda: list(map(partial(self._scan, wire, spread), distinct, values)))
            # If this scan learned a secret, a part that was scanned before that may still hold it.
            may_cache = spread.identity == identity
            for raw_part, part in zip(distinct, new_parts, strict=True):
                parts[raw_part.key] = part
                if may_cache and part.body and part.size < CACHED_BYTES // 8:
                    self._cache[raw_part.key + identity] = part
        return parts

    def _scan(self, wire: Wire, spread: Spread, raw_part: RawPart, value: Json) -> ScannedPart:
        if value is _UNREADABLE:
            return ScannedPart(None)
        message = _message_in(wire, raw_part.kind, value)
        outline = ScannedPart(
            None,
            speaker=message.speaker,
            text_hash=b"" if message.speaker is Speaker.ASSISTANT else hash_of(message.text),
            calls=tuple([None if call.by_provider else pairing_key(call.id, call.name) for call in message.calls]),
            results=tuple([pairing_key(result.call_id, result.name) for result in message.results]),
        )
        try:
            kept, body, findings = self._ledger.screen.keep(value, spread)
        except ScanFailed as error:
            log.error("a part of a request was refused: %s", error)
            return outline
        if kept is not value:
            message = _message_in(wire, raw_part.kind, kept)
        if markers := take_markers(kept) if raw_part.kind == "message" else ():
            body = Body(jsondoc.canonical(kept))
        said = parts_of(message)
        return replace(
            outline,
            body=body,
            media_bytes=media_bytes(len(raw_part.raw), body),
            findings=findings,
            markers=markers,
            prompt=_prompt_in(said.typed),
            is_notice=bool(said.injected and not said.typed),
            adds_tools=raw_part.kind == "message" and bool(added_tools(kept)),
        )


def _value_of(raw_part: RawPart) -> Json:
    try:
        return jsondoc.loads(raw_part.raw)
    except BadInput:
        return _UNREADABLE


def pairing_key(call_id: str | None, name: str | None) -> bytes:
    """Without ids, a result answers the oldest open call of its name."""
    return hash_of(call_id) if call_id else hash_of("", name or "")


def media_bytes(sent: int, kept: Body) -> int:
    """Roughly how much of what was sent is media, which is never stored and so counts towards no cap."""
    return max(sent - len(kept.data), 0) if b"[media " in kept.data else 0


def _message_in(wire: Wire, kind: str, value: Json) -> Message:
    if kind == "message":
        return wire.read_message(value)
    return Message(Speaker.SYSTEM, wire.read_system(value) if kind == "system" else "")


def _prompt_in(typed: str) -> str | None:
    return jsondoc.printable(" ".join(typed[: 8 * MAX_SUMMARY].split())[:MAX_SUMMARY]) or None
