"""A request's scanned parts: what of them is stored, and what they say about the conversation."""

import hashlib
from collections.abc import Iterator
from copy import copy
from itertools import chain
from typing import Any

from msgspec import Raw, Struct
from msgspec.structs import replace

from toolledger import jsondoc
from toolledger.capture.gateway.asked import Asked
from toolledger.capture.gateway.pieces import Piece, Pieces, Source, sources_of
from toolledger.hashing import hash_of
from toolledger.ledger.marks import Missing
from toolledger.ledger.requests import EarlierFinding
from toolledger.scanning import Finding, Spread
from toolledger.store.bodies import Body
from toolledger.wires.dialogue import Speaker
from toolledger.wires.request import TOOLS_KEY, added_tools, join_request, system_key_of

EXCERPT_BYTES = 8 * 1024
_HALF = EXCERPT_BYTES // 2
_MODEL = Speaker.ASSISTANT


class RawRequest(Struct, frozen=True):
    """A request's parts before they are scanned, each with its hash."""

    asked: Asked
    sha256: bytes
    messages: list[Source]
    system: list[Source]
    """One or none."""
    tools: list[Source]
    """One or none."""
    settings: list[Source]
    """One."""


def hash_parts(asked: Asked) -> RawRequest:
    wire, parts = asked.endpoint.wire, asked.parts
    return RawRequest(
        asked,
        hashlib.sha256(asked.body).digest(),
        messages=sources_of(wire, "message", parts.messages),
        system=sources_of(wire, "system", filter(None, [parts.system])),
        tools=sources_of(wire, "other", filter(None, [parts.tools])),
        settings=sources_of(wire, "other", [jsondoc.dumps(parts.settings)]),
    )


class Transcript(Struct, kw_only=True):
    raw: RawRequest
    scanner: Pieces
    spread: Spread
    scanned_with: bytes
    """The identity of `spread` before the parts were scanned."""
    messages: list[Piece]
    turn_ends: list[int]
    """For each of the model's turns, the number of messages up to its end."""
    settings: Piece
    system: Piece | None
    tools: Piece | None

    @classmethod
    async def read(cls, raw: RawRequest, scanner: Pieces, spread: Spread) -> "Transcript":
        count, identity = len(raw.messages), spread.identity
        sources = [*raw.messages, *raw.system, *raw.tools, *raw.settings]
        scanned = await scanner.read(raw.asked.endpoint.wire, sources, spread)
        messages, others = scanned[:count], iter(scanned[count:])
        by_model = [piece.speaker is _MODEL for piece in messages] + [False]
        return cls(
            raw=raw,
            scanner=scanner,
            spread=spread,
            scanned_with=identity,
            messages=messages,
            turn_ends=[end for end in range(1, count + 1) if by_model[end - 1] and not by_model[end]],
            system=next(others) if raw.system else None,
            tools=next(others) if raw.tools else None,
            settings=next(others),
        )

    async def knowing(self, spread: Spread) -> "Transcript":
        """Scanned again, if more secrets are known now than when it was read."""
        if spread.identity == self.scanned_with:
            return self
        return await self.read(self.raw, self.scanner, copy(spread))

    @property
    def asked(self) -> Asked:
        return self.raw.asked

    @property
    def turn_start(self) -> int:
        """Where the newest turn starts: after the model's last."""
        return self.turn_ends[-1] if self.turn_ends else 0

    @property
    def thread(self) -> str:
        gists = [self.system.gist if self.system else b""]
        for piece in self.messages:
            if piece.speaker is _MODEL:
                break
            gists.append(piece.gist)
            if piece.prompt:
                break
        return hash_of(*gists).hex()

    @property
    def prompt(self) -> str | None:
        return next((piece.prompt for piece in reversed(self.messages) if piece.prompt), None)

    @property
    def brings_notice(self) -> bool:
        """The newest turn's last user message is the client's own."""
        said = (piece for piece in reversed(self.messages[self.turn_start :]) if piece.prompt or piece.is_notice)
        return next((piece.is_notice for piece in said), False)

    def findings(self) -> tuple[list[Finding], list[EarlierFinding]]:
        """Those of the newest turn, and those before it, with pointers into the whole body."""
        wire, settings = self.asked.endpoint.wire, self.asked.parts.settings
        newest: list[Finding] = []
        earlier: list[EarlierFinding] = []
        for column, part in (("system_digest", self.system), ("offered_digest", self.tools)):
            if part and part.findings:
                key = system_key_of(wire, settings) if part is self.system else TOOLS_KEY
                earlier += [EarlierFinding(found, column) for found in _under(f"/{key}", part)]
        for index, piece in enumerate(self.messages):
            if piece.findings:
                is_single = settings[wire.messages_key] is True
                found = _under(f"/{wire.messages_key}" + ("" if is_single else f"/{index}"), piece)
                if index >= self.turn_start:
                    newest += found
                else:
                    earlier += [EarlierFinding(finding, index) for finding in found]
        return [*self.settings.findings, *newest], earlier

    async def keep(self, value: jsondoc.Json) -> Body | None:
        """Scan, through the cache, another value that tends to be the same in each request, such as a list of tools."""
        wire = self.asked.endpoint.wire
        [piece] = await self.scanner.read(wire, sources_of(wire, "other", [jsondoc.dumps(value)]), self.spread)
        return piece.body

    async def offered_tools(self) -> Body | None:
        """The request's own list, and the tools that its messages add."""
        listed = self.tools.body if self.tools and self.tools.size > len(b"null") else None
        declaring = [source for source, piece in zip(self.raw.messages, self.messages, strict=True) if piece.adds_tools]
        if not declaring:
            return listed
        own = jsondoc.loads(self.raw.tools[0].raw) if listed else []
        added = (added_tools(jsondoc.loads(source.raw)) for source in declaring)
        return await self.keep(list(chain(own if type(own) is list else [], *added)))

    def stored(self, cap: int) -> tuple[dict[str, Any], list[Body], list[Body]]:
        """The row's columns for the body, the bodies that are likely to be new, and the body of each message.

        Raises ScanFailed if a part could not be scanned.
        """
        named = {"request_digest": self.settings, "system_digest": self.system, "tools_digest": self.tools}
        bodies = {column: piece.require_body() for column, piece in named.items() if piece}
        messages = [piece.require_body() for piece in self.messages]
        size, pieces = len(self.asked.body), chain(self.messages, filter(None, named.values()))
        if size > cap and size - sum(piece.media_bytes for piece in pieces) > cap:
            excerpt = self._excerpt(bodies, messages)
            return {"request_missing": Missing.TOO_LARGE, "request_digest": excerpt.digest}, [excerpt], []
        columns: dict[str, Any] = {column: body.digest for column, body in bodies.items()}
        markers = [(index, *marker) for index, piece in enumerate(self.messages) for marker in piece.markers]
        columns["markers"] = jsondoc.dumps(markers) if markers else None
        start = self.turn_ends[-2] if len(self.turn_ends) > 1 else 0
        return columns, [*bodies.values(), *messages[start:]], messages

    def _excerpt(self, bodies: dict[str, Body], messages: list[Body]) -> Body:
        """Only the messages at either end are needed: those between them would be cut out anyway."""
        indexes = range(len(messages))
        ends = [
            Raw(messages[index].data) for index in sorted({*self._reaching(indexes), *self._reaching(indexes[::-1])})
        ]
        system, tools = (
            Raw(bodies[name].data) if name in bodies else None for name in ("system_digest", "tools_digest")
        )
        settings = jsondoc.loads(bodies["request_digest"].data)
        return ends_of(jsondoc.dumps(join_request(self.asked.endpoint.wire, settings, system, tools, ends)))

    def _reaching(self, indexes: range) -> Iterator[int]:
        size = 0
        for index in indexes:
            yield index
            if (size := size + self.messages[index].size) >= _HALF:
                return


def ends_of(scanned: bytes) -> Body:
    head, tail = scanned[:_HALF], scanned[max(len(scanned) - _HALF, _HALF) :]
    return Body(jsondoc.canonical({"head": head.decode(errors="ignore"), "tail": tail.decode(errors="ignore")}))


def _under(pointer: str, piece: Piece) -> list[Finding]:
    return [replace(finding, pointer=pointer + finding.pointer) for finding in piece.findings]
