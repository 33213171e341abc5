"""The outcome of a workspace's last verification. It is signed, so that access to the database cannot improve it."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

import msgspec

from toolledger.common.signed_notes import PublicKey, signer_of, text_of
from toolledger.record.proof.history import History
from toolledger.store.database import Database

FAULTS_KEPT = 20


class Verdict(msgspec.Struct, frozen=True, tag="toolledger verification"):
    workspace: str
    at: datetime
    entries: int
    fault_count: int
    first_faults: list[str]


async def record_verdicts(database: Database, histories: Iterable[History]) -> None:
    async with database.transaction() as connection:
        for one in histories:
            verdict = Verdict(one.workspace, datetime.now(UTC), one.entries, len(one.faults), one.faults[:FAULTS_KEPT])
            note = database.notary.key.sign_note(msgspec.json.encode(verdict).decode() + "\n")
            statement = "UPDATE journal_heads SET verification = $2 WHERE workspace = $1"
            await connection.execute(statement, one.workspace, note)


def verdict_in(note: str, workspace: str, keys: Iterable[PublicKey]) -> Verdict | None:
    """None unless one of the keys signed it, for this workspace."""
    with suppress(msgspec.DecodeError):
        verdict = msgspec.json.decode(text_of(note), type=Verdict)
        return verdict if verdict.workspace == workspace and signer_of(note, keys) else None
    return None
