"""Where a call is in the journal."""

from datetime import datetime
from enum import Enum
from functools import partial
from uuid import UUID

import strawberry
from asyncpg import Record
from strawberry import enum_value

from toolledger.api.graph.budget import STATEMENT_COST
from toolledger.api.graph.context import Context
from toolledger.api.graph.scalars import BigInt
from toolledger.record.ledger.revision import CALLS
from toolledger.record.proof import blocks
from toolledger.record.proof.blocks import Head
from toolledger.record.proof.locating import Located, locate
from toolledger.store.journal.entries import decode_entry
from toolledger.store.journal.facts import journaled


@strawberry.type(description="A signed statement of how many entries the workspace's journal has, and of their root.")
class Checkpoint:
    origin: str = strawberry.field(description="The journal's name.")
    size: BigInt = strawberry.field(description="How many entries it covers.")
    root_hash: str = strawberry.field(description="The root of their Merkle tree, in hex.")
    sealed_at: datetime = strawberry.field(description="When it was signed, by the database's clock.")
    key: str = strawberry.field(description="The public key that signed it.")
    note: str = strawberry.field(description="The signed note, as `toolledger verify --checkpoint` takes it.")

    @classmethod
    def of(cls, row: Record, head: Head) -> "Checkpoint":
        signed = head.checkpoint
        return cls(
            origin=signed.origin,
            size=BigInt(signed.size),
            root_hash=signed.root.hex(),
            sealed_at=row["sealed_at"],
            key=str(head.signer),
            note=row["checkpoint"],
        )


@strawberry.enum(description="How a call stands with the journal.")
class SealState(Enum):
    SEALED = enum_value("sealed", description="It matches an entry under the latest checkpoint.")
    PENDING = enum_value("pending", description="It matches an entry that will be sealed within seconds.")
    UNPROVEN = enum_value("unproven", description="It matches no entry, or the checkpoint does not hold.")


@strawberry.type(description="A call's row, compared with the journal. `toolledger verify` checks all the rest.")
class Seal:
    state: SealState = strawberry.field(description="How it stands.")
    entry: BigInt | None = strawberry.field(description="Its entry's place in the journal, from 0, once sealed.")
    entered_at: datetime | None = strawberry.field(description="When the entry was written.")
    reason: str | None = strawberry.field(description="Why: recorded, adopted, corrected, rescanned, expired, …")
    adopted_at: datetime | None = strawberry.field(
        description="For a call that is older than the journal, the upgrade from which on it is proven; else null."
    )
    checkpoint: Checkpoint | None = strawberry.field(description="The latest, if that covers the entry.")


async def seal_by_call(context: Context, ids: list[UUID]) -> dict[UUID, Seal]:
    database, workspace, table = context.services.database, context.workspace, journaled(CALLS)
    context.budget.spend(3 * STATEMENT_COST)
    async with database.reading() as connection:
        rows = await connection.fetch(f"SELECT * FROM {CALLS} WHERE workspace = $1 AND id = ANY($2)", workspace, ids)
        by_digest = {table.digest(row): row for row in rows}
        entries = await locate(connection, workspace, by_digest)
        stored = await blocks.read_head(connection, workspace)
    head = Head.of(stored)
    holds = stored and head and not blocks.doubt_about(head, database.notary)
    checkpoint = Checkpoint.of(stored, head) if holds and stored and head else None
    return {row["id"]: _seal(entries.get(digest), checkpoint) for digest, row in by_digest.items()}


def _seal(located: Located | None, checkpoint: Checkpoint | None) -> Seal:
    if located:
        entry, number = decode_entry(located.leaf), located.number
        entered = partial(Seal, entered_at=entry.at, reason=entry.reason, adopted_at=located.adopted_at)
        if number is None:
            return entered(state=SealState.PENDING, entry=None, checkpoint=None)
        if checkpoint and number < checkpoint.size:
            return entered(state=SealState.SEALED, entry=BigInt(number), checkpoint=checkpoint)
    return Seal(state=SealState.UNPROVEN, entry=None, entered_at=None, reason=None, adopted_at=None, checkpoint=None)
