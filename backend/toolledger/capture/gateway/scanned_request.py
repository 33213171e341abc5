"""A request's scanned parts: what of them is stored, and what they say about the conversation."""

import hashlib
from collections.abc import Iterator
from copy import copy
from itertools import chain
from typing import Any

from msgspec import Raw, Struct
from msgspec.structs import replace

from toolledger.capture.gateway.model_request import ModelRequest
from toolledger.capture.gateway.parts import PartScanner, RawPart, ScannedPart, raw_parts_of
from toolledger.common import jsondoc
from toolledger.common.hashing import hash_of
from toolledger.record.ledger.requests import EarlierFinding
from toolledger.record.ledger.stored_sightings import Missing
from toolledger.rules.scanning import Finding, Spread
from toolledger.store.bodies import Body
from toolledger.wires.dialogue import Speaker
from toolledger.wires.request import TOOLS_KEY, added_tools, join_request, system_key_of

EXCERPT_BYTES = 8 * 1024
_HALF = EXCERPT_BYTES // 2
_MODEL = Speaker.ASSISTANT


class RawRequest(Struct, frozen=True):
    """A request's parts before they are scanned, each with its hash."""

    request: ModelRequest
    sha256: bytes
    messages: list[RawPart]
    system: list[RawPart]
    """One or none."""
    tools: list[RawPart]
    """One or none."""
    settings: list[RawPart]
    """One."""


def hash_parts(request: ModelRequest) -> RawRequest:
    wire, parts = request.endpoint.wire, request.parts
    return RawRequest(
        request,
        hashlib.sha256(request.body).digest(),
        messages=raw_parts_of(wire, "message", parts.messages),
        system=raw_parts_of(wire, "system", filter(None, [parts.system])),
        tools=raw_parts_of(wire, "other", filter(None, [parts.tools])),
        settings=raw_parts_of(wire, "other", [jsondoc.dumps(parts.settings)]),
    )


class ScannedRequest(Struct, kw_only=True):
    raw: RawRequest
    scanner: PartScanner
    spread: Spread
    scanned_with: bytes
    """The identity of `spread` before the parts were scanned."""
    messages: list[ScannedPart]
    turn_ends: list[int]
    """For each of the model's turns, the number of messages up to its end."""
    settings: ScannedPart
    system: ScannedPart | None
    tools: ScannedPart | None

    @classmethod
    async def read(cls, raw: RawRequest, scanner: PartScanner, spread: Spread) -> "ScannedRequest":
        count, identity = len(raw.messages), spread.identity
        raw_parts = [*raw.messages, *raw.system, *raw.tools, *raw.settings]
        scanned = await scanner.read(raw.request.endpoint.wire, raw_parts, spread)
        messages, others = scanned[:count], iter(scanned[count:])
        by_model = [part.speaker is _MODEL for part in messages] + [False]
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

    async def with_secrets(self, spread: Spread) -> "ScannedRequest":
        """Scanned again, if more secrets are known now than when it was read."""
        if spread.identity == self.scanned_with:
            return self
        return await self.read(self.raw, self.scanner, copy(spread))

    @property
    def request(self) -> ModelRequest:
        return self.raw.request

    @property
    def turn_start(self) -> int:
        """Where the newest turn starts: after the model's last."""
        return self.turn_ends[-1] if self.turn_ends else 0

    @property
    def thread(self) -> str:
        text_hashes = [self.system.text_hash if self.system else b""]
        for part in self.messages:
            if part.speaker is _MODEL:
                break
            text_hashes.append(part.text_hash)
            if part.prompt:
                break
        return hash_of(*text_hashes).hex()

    @property
    def prompt(self) -> str | None:
        return next((part.prompt for part in reversed(self.messages) if part.prompt), None)

    @property
    def brings_notice(self) -> bool:
        """The newest turn's last user message is the client's own."""
        said = (part for part in reversed(self.messages[self.turn_start :]) if part.prompt or part.is_notice)
        return next((part.is_notice for part in said), False)

    def findings(self) -> tuple[list[Finding], list[EarlierFinding]]:
        """Those of the newest turn, and those before it, with pointers into the whole body."""
        wire, settings = self.request.endpoint.wire, self.request.parts.settings
        newest: list[Finding] = []
        earlier: list[EarlierFinding] = []
        for column, named_part in (("system_digest", self.system), ("offered_digest", self.tools)):
            if named_part and named_part.findings:
                key = system_key_of(wire, settings) if named_part is self.system else TOOLS_KEY
                earlier += [EarlierFinding(found, column) for found in _under(f"/{key}", named_part)]
        for index, part in enumerate(self.messages):
            if part.findings:
                is_single = settings[wire.messages_key] is True
                found = _under(f"/{wire.messages_key}" + ("" if is_single else f"/{index}"), part)
                if index >= self.turn_start:
                    newest += found
                else:
                    earlier += [EarlierFinding(finding, index) for finding in found]
        return [*self.settings.findings, *newest], earlier

    async def keep(self, value: jsondoc.Json) -> Body | None:
        """Scan, through the cache, another value that tends to be the same in each request, such as a list of tools."""
        wire = self.request.endpoint.wire
        [part] = await self.scanner.read(wire, raw_parts_of(wire, "other", [jsondoc.dumps(value)]), self.spread)
        return part.body

    async def offered_tools(self) -> Body | None:
        """The request's own list, and the tools that its messages add."""
        listed = self.tools.body if self.tools and self.tools.size > len(b"null") else None
        declaring = [
            raw_part for raw_part, part in zip(self.raw.messages, self.messages, strict=True) if part.adds_tools
        ]
        if not declaring:
            return listed
        own = jsondoc.loads(self.raw.tools[0].raw) if listed else []
        added = (added_tools(jsondoc.loads(raw_part.raw)) for raw_part in declaring)
        return await self.keep(list(chain(own if type(own) is list else [], *added)))

    def stored(self, cap: int) -> tuple[dict[str, Any], list[Body], list[Body]]:
        """The row's columns for the body, the bodies that are likely to be new, and the body of each message.

        Raises ScanFailed if a part could not be scanned.
        """
        named = {"request_digest": self.settings, "system_digest": self.system, "tools_digest": self.tools}
        bodies = {column: part.require_body() for column, part in named.items() if part}
        messages = [part.require_body() for part in self.messages]
        size, parts = len(self.request.body), chain(self.messages, filter(None, named.values()))
        if size > cap and size - sum(part.media_bytes for part in parts) > cap:
            excerpt = self._excerpt(bodies, messages)
            return {"request_missing": Missing.TOO_LARGE, "request_digest": excerpt.digest}, [excerpt], []
        columns: dict[str, Any] = {column: body.digest for column, body in bodies.items()}
        markers = [(index, *marker) for index, part in enumerate(self.messages) for marker in part.markers]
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
        return ends_of(jsondoc.dumps(join_request(self.request.endpoint.wire, settings, system, tools, ends)))

    def _reaching(self, indexes: range) -> Iterator[int]:
        size = 0
        for index in indexes:
            yield index
            if (size := size + self.messages[index].size) >= _HALF:
                return


def ends_of(scanned: bytes) -> Body:
    head, tail = scanned[:_HALF], scanned[max(len(scanned) - _HALF, _HALF) :]
    return Body(jsondoc.canonical({"head": head.decode(errors="ignore"), "tail": tail.decode(errors="ignore")}))


def _under(pointer: str, part: ScannedPart) -> list[Finding]:
    return [replace(finding, pointer=pointer + finding.pointer) for finding in part.findings]
