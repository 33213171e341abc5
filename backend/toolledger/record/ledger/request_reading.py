"""Putting a stored request together again. A `row` has the attributes of `RequestRow`."""

from collections.abc import Mapping, Sequence

from msgspec import Raw

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.record.ledger.request_chain import read_messages
from toolledger.store.bodies import read_bodies
from toolledger.store.database import Connection
from toolledger.store.tables.requests import RequestRow
from toolledger.wires.dialogue import Message
from toolledger.wires.request import join_request, put_marker
from toolledger.wires.table import WIRES


async def read_request_body(connection: Connection, row: RequestRow) -> bytes | None:
    """The body as JSON, redacted and without media; None where it is not kept."""
    if row.request_missing or row.request_digest is None:
        return None
    digests = await read_messages(connection, row)
    wanted = {*digests, *filter(None, (row.request_digest, row.system_digest, row.tools_digest))}
    bodies = await read_bodies(connection, row.workspace, list(wanted))
    if len(bodies) < len(wanted) or len(digests) < row.message_count:
        return None  # removed since the row was read
    messages: list[jsondoc.Json] = [Raw(bodies[digest]) for digest in digests]
    for index, block, marker in jsondoc.loads(row.markers or b"[]"):
        if isinstance(messages[index], Raw):
            messages[index] = jsondoc.loads(messages[index])
        put_marker(messages[index], block, marker)
    system, tools = (digest and Raw(bodies[digest]) for digest in (row.system_digest, row.tools_digest))
    settings = jsondoc.loads(bodies[row.request_digest])
    return jsondoc.dumps(join_request(WIRES[row.wire], settings, system, tools, messages))


def reply_of(row: RequestRow, response: bytes) -> Sequence[Message]:
    try:
        return WIRES[row.wire].read_reply(jsondoc.loads(response)).messages
    except BadInput:  # a call's input at the limit of nesting is past it inside the response
        return ()


def dialogue_of(row: RequestRow, digests: Sequence[bytes], bodies: Mapping[bytes, bytes]) -> list[Message]:
    read = WIRES[row.wire].read_message
    return [read(jsondoc.loads(bodies[digest])) for digest in digests if digest in bodies]
