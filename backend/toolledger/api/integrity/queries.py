"""The workspace's key, latest checkpoint and last verification."""

from datetime import datetime

import strawberry

from toolledger.api.graph.budget import STATEMENT_COST
from toolledger.api.graph.context import Info
from toolledger.api.graph.scalars import BigInt
from toolledger.api.integrity.seals import Checkpoint
from toolledger.record.proof import blocks
from toolledger.record.proof.blocks import Head
from toolledger.record.proof.verdicts import FAULTS_KEPT, verdict_in


@strawberry.type(description="What `toolledger verify` found in this workspace.")
class Verification:
    at: datetime = strawberry.field(description="When it ended.")
    entries: BigInt = strawberry.field(description="How many entries the journal had.")
    fault_count: BigInt = strawberry.field(description="0 if the workspace was sound.")
    faults: list[str] = strawberry.field(description=f"The first {FAULTS_KEPT}.")


@strawberry.type(description="The state of the workspace's journal.")
class Integrity:
    key: str = strawberry.field(description="This node's public key, which checks its checkpoints and evidence files.")
    other_keys: list[str] = strawberry.field(description="Other keys that wrote: other nodes', or from a backup.")
    checkpoint: Checkpoint | None = strawberry.field(description="The latest; null before the first, or if forged.")
    doubt: str | None = strawberry.field(description="Why that checkpoint proves nothing; null where it holds.")
    last_verification: Verification | None = strawberry.field(description="Null until one has run.")


@strawberry.type
class IntegrityQueries:
    @strawberry.field(description="The journal's key, its latest checkpoint and the last verification.")
    async def integrity(self, info: Info) -> Integrity:
        database, workspace = info.context.services.database, info.context.workspace
        info.context.budget.spend(STATEMENT_COST)
        async with database.reading() as connection:
            row = await blocks.read_head(connection, workspace)
        notary, head = database.notary, Head.of(row)
        writers = head.keys if head else set()
        keys = notary.trusted_keys() | (set() if notary.knows_all_keys else writers)
        verdict = verdict_in(row["verification"] or "", workspace, keys) if row else None
        forged = "the latest checkpoint has no good signature" if row else None
        return Integrity(
            key=str(notary.key.public),
            other_keys=sorted(map(str, writers - {notary.key.public})),
            checkpoint=Checkpoint.of(row, head) if row and head else None,
            doubt=blocks.doubt_about(head, notary) if head else forged,
            last_verification=Verification(
                at=verdict.at,
                entries=BigInt(verdict.entries),
                fault_count=BigInt(verdict.fault_count),
                faults=verdict.first_faults,
            )
            if verdict
            else None,
        )
