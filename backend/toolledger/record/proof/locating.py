"""Finding the entries of given rows."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec

from toolledger.record.proof import blocks
from toolledger.record.proof.blocks import BLOCK_ENTRIES
from toolledger.store.database import Connection
from toolledger.store.journal.entries import decode_entry, leaves_in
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


async def locate(connection: Connection, workspace: str, salts: Mapping[bytes, bytes]) -> dict[bytes, Located]:
    """Takes each row's salt by its digest. A row that differs from all its entries is left out."""
    found = {}
    for block, entries in await connection.fetch(_HOLDERS, workspace, list(set(map(mark_of, salts.values())))):
        with suppress(msgspec.DecodeError):
            leaves = leaves_in(entries) if block is None else blocks.unpacked(entries)
            for place, leaf in enumerate(leaves):
                if (digest := decode_entry(leaf).digest) and digest in salts:
                    found[digest] = Located(leaf, None if block is None else block * BLOCK_ENTRIES + place, leaves)
    return found
