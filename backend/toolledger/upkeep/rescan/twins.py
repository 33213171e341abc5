"""The redacted twin of each stored body in which today's rules find something."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from toolledger import jsondoc
from toolledger.ledger.changes import Changes
from toolledger.scanning import Finding, ScanFailed, Scanner
from toolledger.store.bodies import Body, each_digest, read_bodies, stage
from toolledger.store.database import Database
from toolledger.store.tables.requests import digests_in
from toolledger.web.services import Services

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Twin:
    digest: bytes
    size: int
    secrets: Sequence[Finding]


Twins = dict[bytes, Twin]
"""By the original's digest."""


async def find_twins(services: Services, workspace: str, *, store: bool, on_body: Callable[[bool], None]) -> Twins:
    """Stored twins stay pinned until `release_twins`. `on_body` is told whether each body could be scanned."""
    twins = Twins()
    async for digests in each_digest(services.database, workspace):
        async with services.database.transaction() as connection:
            bodies = await read_bodies(connection, workspace, digests)
        for digest, data in bodies.items():
            try:
                redacted = _redacted(services.scanner, data)
            except ScanFailed:  # or this one body would keep every other from being redacted
                log.warning("%s: the body %s could not be scanned, and is left as it is", workspace, digest.hex())
                on_body(False)
                continue
            if redacted:
                body, secrets = redacted
                twins[digest] = Twin(body.digest, len(body.data), secrets)
                if store:
                    async with services.database.transaction() as connection:
                        await stage(connection, workspace, body)
            on_body(True)
    return twins


def _redacted(scanner: Scanner, data: bytes) -> tuple[Body, list[Finding]] | None:
    value = jsondoc.loads_kept(data)
    scanned = scanner.scan(value)
    secrets = [finding for finding in scanned.findings if finding.redacted]
    if not secrets:
        return None
    encode = jsondoc.canonical if jsondoc.canonical(value) == data else jsondoc.dumps  # tools keep their key order
    return Body(encode(scanned.value)), secrets


async def release_twins(database: Database, workspace: str, twins: Twins) -> None:
    for twin in twins.values():
        async with database.transaction() as connection:
            changes = Changes()
            changes.unpin(workspace, twin.digest)
            await changes.write(connection)


def swapped(twins: Twins, packed: bytes) -> bytes:
    """The digests, end to end, with each twin in its original's place."""
    return b"".join(twins[digest].digest if digest in twins else digest for digest in digests_in(packed))


def move_references(changes: Changes, workspace: str, twins: Twins, packed: bytes) -> list[bytes]:
    """Returns the originals among the digests."""
    originals = [digest for digest in digests_in(packed) if digest in twins]
    for digest in originals:
        changes.refer(workspace, digest, -1)
        changes.refer(workspace, twins[digest].digest, 1)
    return originals
