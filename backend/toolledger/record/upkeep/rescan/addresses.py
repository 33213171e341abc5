"""Withdrawing the findings that earlier rules made of no-reply addresses. Only the bodies can tell which those are."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from uuid import UUID

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.record.upkeep.rescan.redacted_bodies import Scan
from toolledger.rules.scanning import ScanFailed
from toolledger.rules.scanning.safety import NO_REPLY
from toolledger.store import journal
from toolledger.store.bodies import CorruptBody, read_bodies
from toolledger.store.database import Database

_ADDRESSES = "workspace = $1 AND owner_id = ANY($2) AND scanner = 'pii_email'"


async def withdraw_no_reply(
    database: Database, workspace: str, scan: Scan, rows: Sequence[tuple[list[UUID], Collection[bytes]]]
) -> None:
    """Takes each row's owners of findings, and its bodies. A row that also holds a person's address keeps them all."""
    async with database.transaction() as connection:
        everyone = [owner for owners, _ in rows for owner in owners]
        owned = f"SELECT owner_id FROM findings WHERE {_ADDRESSES}"
        flagged = {row[0] for row in await connection.fetch(owned, workspace, everyone)}
    for owners, digests in rows:
        if flagged.isdisjoint(owners):
            continue
        with suppress(CorruptBody, ScanFailed, BadInput):  # the rescan itself names such a body
            async with database.transaction() as connection:
                bodies = await read_bodies(connection, workspace, digests)
            if len(bodies) == len(digests) and await asyncio.to_thread(_has_only_no_reply, scan, bodies.values()):
                async with database.transaction() as connection:
                    await journal.delete(connection, "findings", _ADDRESSES, workspace, owners)


def _has_only_no_reply(scan: Scan, bodies: Collection[bytes]) -> bool:
    findings = (finding for body in bodies for finding in scan(jsondoc.loads_kept(body), None).findings)
    return any(map(NO_REPLY.search, bodies)) and all(finding.scanner != "pii_email" for finding in findings)
