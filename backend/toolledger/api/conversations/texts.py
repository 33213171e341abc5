"""The words of prompts and replies, read from stored bodies."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any
from uuid import UUID

from toolledger import jsondoc
from toolledger.api.graph.bodies import body_by_digest
from toolledger.api.graph.context import Context
from toolledger.api.requests.loaders import request_by_id
from toolledger.ledger.request_reading import dialogue_of, reply_of
from toolledger.store.tables.requests import RequestRow, digests_in
from toolledger.wires.dialogue import paragraphs
from toolledger.wires.prompts import parts_of

MAX_TEXT = 20_000
"""Characters. Each text here has one more if it goes on."""

Bodies = Mapping[bytes, bytes]


async def _read(
    context: Context, digests: Iterable[bytes], texts_in: Callable[[Bodies], dict[Any, str]]
) -> dict[Any, str]:
    if not (wanted := list(set(digests))):
        return {}
    texts = await asyncio.to_thread(texts_in, await body_by_digest(context, wanted))
    return {key: jsondoc.printable(text[: MAX_TEXT + 1]) for key, text in texts.items() if text.strip()}


async def text_by_digest(context: Context, digests: list[bytes]) -> dict[bytes, str]:
    """What hooks reported."""
    return await _read(context, digests, lambda bodies: {key: jsondoc.loads(body) for key, body in bodies.items()})


async def prompt_by_request(context: Context, request_ids: list[UUID]) -> dict[UUID, str]:
    rows = (await request_by_id(context, request_ids)).values()

    def prompt_of(row: RequestRow, bodies: Bodies) -> str:
        asked = dialogue_of(row, digests_in(row.turn), bodies)
        return next(filter(None, (parts_of(message).typed for message in reversed(asked))), "")

    digests = (digest for row in rows for digest in digests_in(row.turn))
    return await _read(context, digests, lambda bodies: {row.id: prompt_of(row, bodies) for row in rows})


async def replies_of(context: Context, requests: Sequence[RequestRow]) -> dict[UUID, str]:
    kept = [(row, row.response_digest) for row in requests if row.response_digest and not row.response_missing]

    def text_of(row: RequestRow, body: bytes) -> str:
        return paragraphs([message.text for message in reply_of(row, body)])

    return await _read(
        context,
        (digest for _, digest in kept),
        lambda bodies: {row.id: text_of(row, bodies[digest]) for row, digest in kept if digest in bodies},
    )
