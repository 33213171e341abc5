"""A piece is one part of a request, such as a message, once it is scanned. Most were in the request before.

What is remembered here follows from a piece's bytes and the secrets that were known, so it holds whatever the
database or another node does.
"""

import logging
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress
from operator import not_

from msgspec import Struct
from msgspec.structs import replace

from toolledger import jsondoc
from toolledger.artifacts.summaries import MAX_SUMMARY
from toolledger.capture.gateway.hashed import Source
from toolledger.errors import BadInput
from toolledger.hashing import hash_of
from toolledger.jsondoc import Json
from toolledger.ledger import Ledger
from toolledger.ledger.ingest import INLINE_BYTES
from toolledger.recent import Recent
from toolledger.scanning import Finding, ScanFailed, Spread
from toolledger.store.bodies import Body
from toolledger.wires.dialogue import Message, Speaker
from toolledger.wires.prompts import parts_of
from toolledger.wires.request import Markers, added_tools, take_markers
from toolledger.wires.wire import Wire

REMEMBERED_PIECES = 100_000
REMEMBERED_BODY_BYTES = 32 * 1024 * 1024
IDLE_SECONDS = 240

_UNREADABLE = object()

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
    """A hash of its text, which stays the same when a client spells the message differently. Empty for the model's."""
    prompt: str | None = None
    is_notice: bool = False
    """A user message that the client wrote by itself."""
    calls: tuple[bytes | None, ...] = ()
    """What pairs each call with its result; None for one that the provider runs."""
    results: tuple[bytes, ...] = ()
    adds_tools: bool = False


class Pieces:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._pieces: Recent[bytes, Piece] = Recent(REMEMBERED_PIECES, IDLE_SECONDS)
        self._bodies: Recent[bytes, Body] = Recent(REMEMBERED_BODY_BYTES, weigh=lambda body: len(body.data) + 200)

    async def read(
        self, wire: Wire, sources: Sequence[Source], fresh: dict[bytes, Body], spread: Spread
    ) -> list[Piece]:
        """The piece for each source. The bodies of those that had to be scanned are added to `fresh`."""
        identity = spread.identity
        known = self._pieces.get_each([source.key + identity for source in sources])
        scanned = await self._scan_all(wire, compress(sources, map(not_, known)), fresh, spread)
        return [piece or scanned[source.key] for source, piece in zip(sources, known, strict=True)]

    async def bodies(
        self, wire: Wire, wanted: Sequence[tuple[Source, Piece]], fresh: dict[bytes, Body], spread: Spread
    ) -> list[Body]:
        """The bodies of scanned pieces. One that has been forgotten is scanned again."""
        found = [fresh.get(digest := piece.digest or b"") or self._bodies.get(digest) for _, piece in wanted]
        if not all(found):
            await self._scan_all(wire, (source for source, _ in compress(wanted, map(not_, found))), fresh, spread)
            found = [body or fresh.get(piece.digest or b"") for body, (_, piece) in zip(found, wanted, strict=True)]
        if len(bodies := list(filter(None, found))) < len(wanted):
            raise ScanFailed("the scanner failed, so the content was not kept")
        return bodies

    async def _scan_all(
        self, wire: Wire, sources: Iterable[Source], fresh: dict[bytes, Body], spread: Spread
    ) -> dict[bytes, Piece]:
        pieces: dict[bytes, Piece] = {}
        if distinct := {source.key: source for source in sources}.values():
            size = sum([len(source.raw) for source in distinct])
            small = list(map(_value_of, distinct)) if size <= INLINE_BYTES else []
            values = small or map(_value_of, distinct)  # large ones are parsed one at a time, in the thread
            identity = spread.identity
            scanned = await self._ledger.scan(
                size, small, lambda: list(map(partial(self._scan, wire, spread), distinct, values))
            )
            is_settled = spread.identity == identity  # or a piece may hold a secret that a later one made known
            for source, (piece, body) in zip(distinct, scanned, strict=True):
                pieces[source.key] = piece
                if body:
                    fresh[body.digest] = body
                if body and is_settled:
                    self._pieces.put(source.key + identity, piece)
                    if len(body.data) < REMEMBERED_BODY_BYTES // 8:
                        self._bodies.put(body.digest, body)
        return pieces

    def _scan(self, wire: Wire, spread: Spread, source: Source, value: Json) -> tuple[Piece, Body | None]:
        if value is _UNREADABLE:
            return Piece(None), None
        message = _message_in(wire, source.kind, value)
        outline = Piece(
            None,
            speaker=message.speaker,
            gist=b"" if message.speaker is Speaker.ASSISTANT else hash_of(message.text),
            calls=tuple([None if call.by_provider else pairing_key(call.id, call.name) for call in message.calls]),
            results=tuple([pairing_key(result.call_id, result.name) for result in message.results]),
        )
        try:
            kept, body, findings = self._ledger.screen.keep(value, spread)
        except ScanFailed as error:
            log.error("a part of a request was refused: %s", error)
            return outline, None
        if kept is not value:
            message = _message_in(wire, source.kind, kept)
        if markers := take_markers(kept) if source.kind == "message" else ():
            body = Body(jsondoc.canonical(kept))
        said = parts_of(message)
        piece = replace(
            outline,
            digest=body.digest,
            size=len(body.data),
            media_bytes=media_bytes(len(source.raw), body),
            findings=findings,
            markers=markers,
            prompt=_prompt_in(said.typed),
            is_notice=bool(said.injected and not said.typed),
            adds_tools=source.kind == "message" and bool(added_tools(kept)),
        )
        return piece, body


def _value_of(source: Source) -> Json:
    try:
        return jsondoc.loads(source.raw)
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
