"""A request's scanned parts: what of them is stored, and what they say about the conversation."""

from collections.abc import Awaitable, Iterator, Sequence
from copy import copy
from itertools import chain, compress
from operator import attrgetter, itemgetter
from typing import Any

from msgspec import Raw, Struct
from msgspec.structs import replace

from toolledger import jsondoc
from toolledger.capture.gateway.asked import Asked
from toolledger.capture.gateway.hashed import Hashed, Source, sources_of
from toolledger.capture.gateway.pieces import Piece, Pieces
from toolledger.hashing import hash_of
from toolledger.ledger.marks import Missing
from toolledger.ledger.requests import EarlierFinding
from toolledger.scanning import Finding, ScanFailed, Spread
from toolledger.store.bodies import Body
from toolledger.wires.dialogue import Speaker
from toolledger.wires.request import TOOLS_KEY, added_tools, join_request, system_key_of

EXCERPT_BYTES = 8 * 1024
_HALF = EXCERPT_BYTES // 2
_MODEL = Speaker.ASSISTANT
_digest, _markers, _adds_tools = map(attrgetter, ("digest", "markers", "adds_tools"))

Scanned = tuple[Source, Piece]


class Transcript(Struct):
    asked: Asked
    sha256: bytes
    spread: Spread
    _known: bytes
    """The identity of `spread` before the parts were scanned."""
    _hashed: Hashed
    _pieces: Pieces
    _fresh: dict[bytes, Body]
    _sources: list[Source]
    messages: list[Piece]
    turn_ends: list[int]
    settings: Scanned
    system: Scanned | None
    tools: Scanned | None

    @classmethod
    async def read(cls, asked: Asked, hashed: Hashed, pieces: Pieces, spread: Spread) -> "Transcript":
        sources, count = [*hashed.messages, *hashed.system, *hashed.others], len(hashed.messages)
        fresh: dict[bytes, Body] = {}
        known = spread.identity
        scanned = await pieces.read(asked.endpoint.wire, sources, fresh, spread)
        messages, others = scanned[:count], zip(sources[count:], scanned[count:], strict=True)
        system = next(others) if asked.parts.system else None
        tools = next(others) if asked.parts.tools else None
        by_model = [piece.speaker is _MODEL for piece in messages] + [False]
        turn_ends = [end for end in range(1, count + 1) if by_model[end - 1] and not by_model[end]]
        held = spread, known, hashed, pieces, fresh, hashed.messages
        return cls(asked, hashed.digest.value, *held, messages, turn_ends, next(others), system, tools)

    async def knowing(self, spread: Spread) -> "Transcript":
        """Scanned again, if more secrets are known now than when it was read."""
        if spread.identity == self._known:
            return self
        return await self.read(self.asked, self._hashed, self._pieces, copy(spread))

    @property
    def turn_start(self) -> int:
        """Where the newest turn starts: after the model's last."""
        return self.turn_ends[-1] if self.turn_ends else 0

    @property
    def thread(self) -> str:
        gists = [self.system[1].gist if self.system else b""]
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
            if part and part[1].findings:
                key = system_key_of(wire, settings) if part is self.system else TOOLS_KEY
                earlier += [EarlierFinding(found, column) for found in _under(f"/{key}", part[1])]
        for index, piece in enumerate(self.messages):
            if piece.findings:
                is_single = settings[wire.messages_key] is True
                found = _under(f"/{wire.messages_key}" + ("" if is_single else f"/{index}"), piece)
                if index >= self.turn_start:
                    newest += found
                else:
                    earlier += [EarlierFinding(finding, index) for finding in found]
        return [*self.settings[1].findings, *newest], earlier

    async def load(self, indexes: Sequence[int]) -> list[Body]:
        return await self._bodies([(self._sources[index], self.messages[index]) for index in indexes])

    def _bodies(self, wanted: Sequence[Scanned]) -> Awaitable[list[Body]]:
        return self._pieces.bodies(self.asked.endpoint.wire, wanted, self._fresh, self.spread)

    async def keep(self, value: jsondoc.Json) -> Body | None:
        """Something else that tends to be the same at each request, such as its tools."""
        [source] = sources_of(self.asked.endpoint.wire, "other", [jsondoc.dumps(value)])
        [piece] = await self._pieces.read(self.asked.endpoint.wire, [source], self._fresh, self.spread)
        return (await self._bodies([(source, piece)]))[0] if piece.digest else None

    async def offered_tools(self) -> Body | None:
        listed = [self.tools] if self.tools and self.tools[1].digest and self.tools[1].size > len(b"null") else []
        declaring = list(compress(self._sources, map(_adds_tools, self.messages)))
        if not declaring:
            return (await self._bodies(listed))[0] if listed else None
        own = jsondoc.loads(listed[0][0].raw) if listed else []
        added = (added_tools(jsondoc.loads(source.raw)) for source in declaring)
        return await self.keep(list(chain(own if type(own) is list else [], *added)))

    async def stored(self, cap: int) -> tuple[dict[str, Any], list[Body]]:
        """The row's columns for the body, and the bodies that storing it is likely to take."""
        parts = {"request_digest": self.settings, "system_digest": self.system, "tools_digest": self.tools}
        present = {column: part for column, part in parts.items() if part}
        pieces = [*self.messages, *map(itemgetter(1), present.values())]
        if not all(map(_digest, pieces)):
            raise ScanFailed("a part of the request could not be scanned")
        size = len(self.asked.body)
        if size > cap and size - sum(piece.media_bytes for piece in pieces) > cap:
            excerpt = await self._excerpt(dict(zip(present, await self._bodies(list(present.values())), strict=True)))
            return {"request_missing": Missing.TOO_LARGE, "request_digest": excerpt.digest}, [excerpt]
        columns: dict[str, Any] = {column: piece.digest for column, (_, piece) in present.items()}
        marked = compress(enumerate(self.messages), map(_markers, self.messages))
        markers = [(index, *marker) for index, piece in marked for marker in piece.markers]
        columns["markers"] = jsondoc.dumps(markers) if markers else None
        start = self.turn_ends[-2] if len(self.turn_ends) > 1 else 0
        recent = zip(self._sources[start:], self.messages[start:], strict=True)
        return columns, await self._bodies([*present.values(), *recent])

    async def _excerpt(self, bodies: dict[str, Body]) -> Body:
        """Only the messages at either end are needed: those between them would be cut out anyway."""
        indexes = range(len(self.messages))
        ends = sorted({*self._reaching(indexes), *self._reaching(indexes[::-1])})
        messages = [Raw(body.data) for body in await self.load(ends)]
        system, tools = (
            Raw(bodies[name].data) if name in bodies else None for name in ("system_digest", "tools_digest")
        )
        settings = jsondoc.loads(bodies["request_digest"].data)
        return ends_of(jsondoc.dumps(join_request(self.asked.endpoint.wire, settings, system, tools, messages)))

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
