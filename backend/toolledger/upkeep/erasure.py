"""Erasing everything that was recorded about one user or one session."""

from toolledger.ledger.revision import TABLES, Selection
from toolledger.store import audit
from toolledger.store.database import Database
from toolledger.upkeep.removal import DELETE
from toolledger.upkeep.sessions import parts_of
from toolledger.web.services import Services


async def erase(
    services: Services, workspace: str, *, user: str | None, session_id: str | None, by: str, dry_run: bool
) -> dict[str, int]:
    """How many rows of each table were erased, or would be."""
    database = services.database
    if session_id := services.ledger.screen.labels(session_id)[session_id]:
        async with database.transaction() as connection:
            selections = await parts_of(connection, workspace, session_id, user)
    elif user:
        selections = [Selection(table, workspace, "user_name = $2", (user,)) for table in TABLES]
    else:
        raise ValueError("an erasure names a user or a session")
    if not dry_run:
        subject = ", ".join(f"{name} {value}" for name, value in (("user", user), ("session", session_id)) if value)
        await _audit(database, workspace, by, subject)
    counts = dict.fromkeys(TABLES, 0)
    for some in selections:
        counts[some.table] += await (some.count(database) if dry_run else some.revise(database, DELETE[some.table]))
    return counts


async def _audit(database: Database, workspace: str, by: str, subject: str) -> None:
    """Recorded first, so that an erasure that is cut short is on record too."""
    async with database.transaction() as connection:
        await audit.record(connection, workspace, by, "erasure", subject)
