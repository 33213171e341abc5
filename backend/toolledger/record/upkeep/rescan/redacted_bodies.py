"""A redacted copy of each stored body in which today's rules find something."""

import asyncio
import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.rules.scanning import Finding, ScanFailed
from toolledger.rules.scanning.findings import Scanned
from toolledger.store.bodies import Body, CorruptBody, read_bodies
from toolledger.store.database import Database

log = logging.getLogger(__name__)

Scan = Callable[[Json, Json], Scanned]
"""Takes a value and, for a result, its call's input. It is called in a thread."""
Wanted = Mapping[bytes, bytes | None]
"""The digests of bodies to scan, each result's with that of its input."""


@dataclass(slots=True)
class Tally:
    bodies_scanned: int = 0
    bodies_failed: int = 0
    bodies_changed: int = 0
    rows_changed: int = 0


@dataclass(frozen=True, slots=True)
class RedactedBody:
    original: bytes
    body: Body
    secrets: Sequence[Finding]


RedactedBodies = dict[bytes, RedactedBody]
"""By the original's digest."""


async def redact_bodies(database: Database, workspace: str, wanted: Wanted, scan: Scan, tally: Tally) -> RedactedBodies:
    """A body that cannot be read or scanned is named and passed over, or it would hold up all the others."""
    redacted_bodies = RedactedBodies()

    def pass_over(digest: bytes) -> None:
        log.warning("%s: the body %s could not be scanned, and is left as it is", workspace, digest.hex())
        tally.bodies_failed += 1

    async def read(digests: Collection[bytes]) -> dict[bytes, bytes]:
        try:
            async with database.transaction() as connection:
                return await read_bodies(connection, workspace, digests)
        except CorruptBody:
            if len(digests) > 1:
                return {key: data for digest in digests for key, data in (await read([digest])).items()}
            pass_over(*digests)
            return {}

    def scan_all(bodies: dict[bytes, bytes]) -> None:
        for digest in filter(bodies.__contains__, wanted):
            try:
                redacted = _redacted_body_of(scan, bodies[digest], bodies.get(wanted[digest] or b"", b"null"))
            except (ScanFailed, BadInput):
                pass_over(digest)
                continue
            tally.bodies_scanned += 1
            if redacted:
                redacted_bodies[digest] = redacted

    if wanted:
        await asyncio.to_thread(scan_all, await read(list(wanted)))
    tally.bodies_changed += len(redacted_bodies)
    return redacted_bodies


def _redacted_body_of(scan: Scan, data: bytes, tool_input: bytes) -> RedactedBody | None:
    value = jsondoc.loads_kept(data)
    scanned = scan(value, jsondoc.loads_kept(tool_input))
    if not (secrets := [finding for finding in scanned.findings if finding.redacted]):
        return None
    encode = jsondoc.canonical if jsondoc.canonical(value) == data else jsondoc.dumps  # tools keep their key order
    body = Body(encode(scanned.value))
    return RedactedBody(data, body, secrets) if body.data != data else None
