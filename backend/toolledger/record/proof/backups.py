"""Putting a backup and a restore on the record of every workspace."""

import hashlib
from contextlib import suppress
from pathlib import Path

from toolledger.common.errors import Unavailable
from toolledger.common.signed_notes import PublicKey
from toolledger.record.proof import blocks
from toolledger.record.proof.blocks import Head
from toolledger.record.proof.sealing import Sealer
from toolledger.store import audit
from toolledger.store.database import Connection, Database
from toolledger.store.migrate import revisions
from toolledger.store.tables.columns import select_workspaces


def digest_of_file(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


async def note_backup(database: Database, by: str, digest: str) -> None:
    """A store that awaits an upgrade is left as it is, and a standby cannot be written to."""
    with suppress(Unavailable):
        async with database.transaction() as connection:
            is_current = await connection.fetchval("SELECT version_num FROM toolledger_schema") == revisions()[-1]
            if is_current and not await connection.fetchval("SELECT true FROM journal_adoption"):
                await _note_everywhere(connection, by, "backup", digest)


async def note_restore(database: Database, by: str, digest: str) -> set[PublicKey]:
    """The journal goes on under this data directory's key. Returns the keys that signed it before, now trusted."""
    notary = database.notary
    async with database.transaction() as connection:
        heads = filter(None, map(Head.of, await connection.fetch("SELECT * FROM journal_heads")))
        waiting = await connection.fetch("SELECT DISTINCT signer FROM journal_pending")
        keys = {key for head in heads for key in head.keys} | {blocks.key_in(signer) for (signer,) in waiting}
        inherited = set(filter(None, keys)) - notary.trusted_keys()
        notary.trust(inherited)
        for workspace in notary.kept_workspaces():  # of the store that this one replaces
            notary.set_aside(workspace)
        await _note_everywhere(connection, by, "restore", digest)
    await Sealer(database).run()
    return inherited


async def _note_everywhere(connection: Connection, by: str, action: str, digest: str) -> None:
    journals = f"SELECT workspace FROM journal_heads UNION ({select_workspaces('journal_pending')})"
    for (workspace,) in await connection.fetch(journals):
        await audit.record(connection, workspace, by, action, f"the file with SHA-256 {digest}")
