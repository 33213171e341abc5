"""A piece is one part of a request, such as a message, once it is scanned. Most were in the request before.

What is remembered here follows from a piece's bytes alone, so it holds whatever the database or another node does.
"""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from typing import Any

from cachetools import LRUCache
from msgspec import Raw, Struct

from toolledger import jsondoc
from toolledger.artifacts.summaries import MAX_SUMMARY
from toolledger.capture.gateway.recent import Recent
from toolledger.errors import BadInput
from toolledger.hashing import hash_of
from toolledger.jsondoc import Json
from toolledger.ledger import Ledger
from toolledger.scanning import Finding, ScanFailed
from toolledger.store.bodies import Body
from toolledger.wires.dialogue import Message, Speaker
from toolledger.wires.prompts import written_in
from toolledger.wires.request import Markers, added_tools, take_markers
from toolledger.wires.wire import Wire

REMEMBERED_BODY_BYTES = 32 * 1024 * 1024

_QUOTED_FILE = "# AGENTS.md instructions"

log = logging.getLogger(__name__)


class Piece(Struct, frozen=True, gc=False):
    digest: bytes | None
    """None where it could not be scanned."""
    size: int = 0
    media_bytes: int = 0
    findings: Sequence[Finding] = ()
    markers: Markers = ()
    speaker: Speaker = Speaker.SYSTEM
    gist: bytes = b""
    """A hash of its text, which stays the same when a client spells the message differently."""
    prompt: str | None = None
    calls: tuple[bytes | None, ...] = ()
    """What pairs each call with its result; None for one that the provider runs."""
    results: tuple[bytes, ...] = ()
    adds_tools: bool = False


class Source(Struct, frozen=True, gc=False):
    kind: str
    """message, system or other."""
    raw: Raw | bytes


class Pieces:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._pieces: Recent[tuple[str, str, bytes], Piece] = Recent()
        self._bodies: LRUCache[bytes, Body] = LRUCache(REMEMBERED_BODY_BYTES, lambda body: len(body.data) + 200)

    async def read(
        self, wire: Wire, sources: Sequence[Source], hashes: Sequence[bytes], fresh: dict[bytes, Body]
    ) -> list[Piece]:
        """The piece for each source. The bodies of those that had to be scanned are added to `fresh`."""
        keys = [(wire.name, source.kind, digest) for source, digest in zip(sources, hashes, strict=True)]
        known = list(map(self._pieces.get, keys))
        unknown = {key: source for key, source, piece in zip(keys, sources, known, strict=True) if piece is None}
        scanned = dict(zip(unknown, await self._scan_all(wire, list(unknown.values()), fresh), strict=True))
        self._pieces.update((key, piece) for key, piece in scanned.items() if piece.digest)
        return [piece or scanned[key] for key, piece in zip(keys, known, strict=True)]

    async def bodies(self, wire: Wire, wanted: Sequence[tuple[Source, Piece]], fresh: dict[bytes, Body]) -> list[Body]:
        """The bodies of scanned pieces. One that has been forgotten is scanned again."""
        forgotten = []
        for source, piece in wanted:
            assert piece.digest
            if body := fresh.get(piece.digest) or self._bodies.get(piece.digest):
                fresh[piece.digest] = body
            else:
                forgotten.append(source)
        await self._scan_all(wire, forgotten, fresh)
        try:
            return [fresh[piece.digest or b""] for _, piece in wanted]
        except KeyError:
            raise ScanFailed("the scanner failed, so the content was not kept") from None

    async def _scan_all(self, wire: Wire, sources: list[Source], fresh: dict[bytes, Body]) -> list[Piece]:
        if not sources:
            return []
        size = sum(len(source.raw) for source in sources)
        scanned = await self._ledger.compute(size, lambda: [self._scan(wire, source) for source in sources])
        for _, body in scanned:
            if body:
                fresh[body.digest] = body
                if len(body.data) < REMEMBERED_BODY_BYTES // 8:
                    self._bodies[body.digest] = body
        return [piece for piece, _ in scanned]

    def _scan(self, wire: Wire, source: Source) -> tuple[Piece, Body | None]:
        try:
            value = jsondoc.loads(source.raw)
        except BadInput:
            return Piece(None), None
        message = _message_in(wire, source.kind, value)
        outline: dict[str, Any] = {
            "speaker": message.speaker,
            "gist": hash_of(message.text),
            "calls": tuple(None if call.by_provider else pairing_key(call.id, call.name) for call in message.calls),
            "results": tuple(pairing_key(result.call_id, result.name) for result in message.results),
        }
        try:
            kept, body, findings = self._ledger.screen.keep(value)
        except ScanFailed as error:
            log.error("a part of a request was refused: %s", error)
            return Piece(None, **outline), None
        if kept is not value:
            message = _message_in(wire, source.kind, kept)
        if markers := take_markers(kept) if source.kind == "message" else ():
            body = Body.of(jsondoc.canonical(kept))
        piece = Piece(
            body.digest,
            len(body.data),
            media_bytes(len(source.raw), body),
            findings,
            markers,
            prompt=_prompt_in(message.text) if message.speaker is Speaker.USER else None,
            adds_tools=source.kind == "message" and bool(added_tools(kept)),
            **outline,
        )
        return piece, body


def hashes_of(sources: Iterable[Source]) -> list[bytes]:
    return [hashlib.sha256(source.raw).digest() for source in sources]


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


def _prompt_in(text: str) -> str | None:
    """The start of what the user wrote, without the context that clients put around it."""
    written = written_in(text, 8 * MAX_SUMMARY)
    prompt = " ".join(written.split())[:MAX_SUMMARY]
    return jsondoc.printable(prompt) if prompt and not prompt.startswith(_QUOTED_FILE) else None
