"""The words of prompts and replies, read from stored bodies."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar
from uuid import UUID

from toolledger.api.graph.bodies import body_by_digest
from toolledger.api.graph.context import Context
from toolledger.api.requests.loaders import request_by_id
from toolledger.common import jsondoc
from toolledger.record.ledger.request_reading import dialogue_of, reply_of
from toolledger.store.tables.requests import RequestRow, digests_in
from toolledger.wires.dialogue import paragraphs
from toolledger.wires.prompts import Parts, parts_of, split

MAX_TEXT = 20_000
"""Characters. Each text here has one more if it goes on."""

Bodies = Mapping[bytes, bytes]
T = TypeVar("T")


async def _read(context: Context, digests: Iterable[bytes], read: Callable[[Bodies], dict[Any, T]]) -> dict[Any, T]:
    if not (wanted := list(set(digests))):
        return {}
    return await asyncio.to_thread(read, await body_by_digest(context, wanted))


def _shown(text: str) -> str:
    return jsondoc.printable(text[: MAX_TEXT + 1]) if text.strip() else ""


async def text_by_digest(context: Context, digests: list[bytes]) -> dict[bytes, str]:
    """What hooks reported."""
    return await _read(
        context, digests, lambda bodies: {key: _shown(jsondoc.loads(body)) for key, body in bodies.items()}
    )


async def parts_by_digest(context: Context, digests: list[bytes]) -> dict[bytes, Parts]:
    """Of the prompts that hooks reported."""

    def parts_in(body: bytes) -> Parts:
        return Parts(*map(_shown, split(jsondoc.loads(body))))

    return await _read(context, digests, lambda bodies: {key: parts_in(body) for key, body in bodies.items()})


async def parts_by_request(context: Context, request_ids: list[UUID]) -> dict[UUID, Parts]:
    """The last thing that was typed in each one's newest turn, and all that the client added to that turn."""
    rows = (await request_by_id(context, request_ids)).values()

    def parts_in(row: RequestRow, bodies: Bodies) -> Parts:
        said = list(map(parts_of, dialogue_of(row, digests_in(row.turn), bodies)))
        typed = next((one.typed for one in reversed(said) if one.typed), "")
        return Parts(_shown(typed), _shown(paragraphs([one.injected for one in said])))

    digests = (digest for row in rows for digest in digests_in(row.turn))
    return await _read(context, digests, lambda bodies: {row.id: parts_in(row, bodies) for row in rows})


async def replies_of(context: Context, requests: Sequence[RequestRow]) -> dict[UUID, str]:
    kept = [(row, row.response_digest) for row in requests if row.response_digest and not row.response_missing]

    def text_of(row: RequestRow, body: bytes) -> str:
        return _shown(paragraphs([message.text for message in reply_of(row, body)]))

    return await _read(
        context,
        (digest for _, digest in kept),
        lambda bodies: {row.id: text_of(row, bodies[digest]) for row, digest in kept if digest in bodies},
    )
