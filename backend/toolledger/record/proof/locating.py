"""Finding the entries of given rows."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import msgspec
from asyncpg import Record

from toolledger.record.proof import blocks
from toolledger.record.proof.blocks import BLOCK_ENTRIES
from toolledger.store.database import Connection
from toolledger.store.journal.entries import Reason, decode_entry, leaves_in
from toolledger.store.journal.facts import mark_of

# One statement, or the sealer could move an entry from the second table to the first in between.
_HOLDERS = """
SELECT number, entries FROM journal_blocks WHERE workspace = $1 AND number = ANY(ARRAY(
    SELECT DISTINCT number FROM unnest($2::bigint[]) AS mark, LATERAL (
        SELECT workspace, number FROM journal_blocks WHERE marks @> mark OFFSET 0) AS block WHERE workspace = $1))
UNION ALL SELECT NULL, entries FROM journal_pending WHERE workspace = $1 AND marks @> ANY($2::bigint[])"""


class Located(NamedTuple):
    leaf: bytes
    number: int | None
    """Its place in the tree, from 0; None while it waits for the sealer."""
    block: list[bytes]
    adopted_at: datetime | None
    """When the row entered the journal, if it was there before the journal. Later entries do not say so."""


async def locate(connection: Connection, workspace: str, rows: Mapping[bytes, Record]) -> dict[bytes, Located]:
    """Takes each row by its digest. A row that differs from all its entries is left out."""
    marks = {mark_of(row["salt"]) for row in rows.values()}
    marks |= {mark_of(id.bytes) for row in rows.values() if (id := row.get("id"))}  # lead to adoptions
    found, adoptions = [], {}
    for block, entries in await connection.fetch(_HOLDERS, workspace, marks):
        with suppress(msgspec.DecodeError):
            leaves = leaves_in(entries) if block is None else blocks.unpacked(entries)
            for place, leaf in enumerate(leaves):
                entry = decode_entry(leaf)
                if entry.reason == Reason.ADOPTED:
                    adoptions[entry.kind, entry.id] = entry.at
                if entry.digest and entry.digest in rows:
                    number = None if block is None else block * BLOCK_ENTRIES + place
                    found.append((entry.digest, (entry.kind, entry.id), (leaf, number, leaves)))
    return {digest: Located(*where, adoptions.get(row)) for digest, row, where in found}
