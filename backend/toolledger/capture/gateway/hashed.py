"""A request's hashes. It mostly repeats the request before, and comparing bytes is far quicker than hashing."""

from collections.abc import Iterable, Sequence
from functools import partial
from hashlib import sha256
from itertools import chain, repeat
from typing import Any

from msgspec import Raw, Struct

from toolledger import jsondoc
from toolledger.capture.gateway.asked import SKIM_SPEEDUP, Asked
from toolledger.ledger import Ledger
from toolledger.recent import Recent
from toolledger.wires.wire import Wire

REMEMBERED_BYTES = 32 * 1024 * 1024
BLOCK_BYTES = 16 * 1024
_SOURCE_BYTES = 200


class Source(Struct, frozen=True, gc=False):
    kind: str
    """message, system or other."""
    raw: Raw | bytes
    key: bytes


def sources_of(wire: Wire, kind: str, raws: Iterable[Raw | bytes], earlier: Sequence[Source] = ()) -> list[Source]:
    """`earlier` are of the same wire and kind."""
    prefix = f"{wire.name} {kind}".encode()
    return [
        Source(kind, raw, old.key if old and old.raw == raw else prefix + sha256(raw).digest())
        for raw, old in zip(raws, chain(earlier, repeat(None)), strict=False)
    ]


class _Digest:
    """SHA-256 with its state after each block, so that a body which starts alike can go on from there."""

    def __init__(self, body: bytes, earlier: "_Digest | None") -> None:
        self.size, self._view = len(body), memoryview(body)
        self._states: list[Any] = earlier._states[: earlier._blocks_shared_with(body) + 1] if earlier else [sha256()]
        state, blocks = self._states[-1].copy(), len(body) // BLOCK_BYTES
        for number in range(len(self._states) - 1, blocks):
            state.update(self._block(number))
            self._states.append(state.copy())
        state.update(self._block(blocks))
        self.value = state.digest()

    def _block(self, number: int) -> memoryview:
        return self._view[number * BLOCK_BYTES : (number + 1) * BLOCK_BYTES]

    def _blocks_shared_with(self, body: bytes) -> int:
        shared = 0
        while shared + 1 < len(self._states) and body.startswith(self._block(shared), shared * BLOCK_BYTES):
            shared += 1
        return shared


class Hashed(Struct, frozen=True):
    digest: _Digest
    messages: list[Source]
    system: list[Source]
    others: list[Source]
    """The tools, where it has them, and the settings."""

    def weight(self) -> int:
        return self.digest.size + _SOURCE_BYTES * len(self.messages)


class Hasher:
    """The last request of each conversation is only ever a short cut: the hashes are the same with another, or none."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._last: Recent[tuple[str, int], Hashed] = Recent(REMEMBERED_BYTES, weigh=Hashed.weight)

    async def hashed(self, asked: Asked) -> Hashed:
        size = len(asked.body)
        if size <= BLOCK_BYTES:
            return _hashed(asked, None)
        # A session's side calls open with another message than its main thread.
        conversation = asked.endpoint.wire.name, hash((asked.session, *map(len, asked.parts.messages[:1])))
        hashed = await self._ledger.compute(size // SKIM_SPEEDUP, partial(_hashed, asked, self._last.get(conversation)))
        if hashed.weight() < REMEMBERED_BYTES // 8:
            self._last.put(conversation, hashed)
        return hashed


def _hashed(asked: Asked, last: Hashed | None) -> Hashed:
    wire, parts = asked.endpoint.wire, asked.parts
    others = filter(None, [parts.tools, jsondoc.dumps(parts.settings)])
    return Hashed(
        _Digest(asked.body, last.digest if last else None),
        sources_of(wire, "message", parts.messages, last.messages if last else ()),
        sources_of(wire, "system", filter(None, [parts.system]), last.system if last else ()),
        sources_of(wire, "other", others, last.others if last else ()),
    )
