"""Erasing everything that was recorded about one user or one session."""

from functools import partial

from toolledger.record.followers.devices.removal import erase_devices, erase_emptied_devices
from toolledger.record.followers.review import removal as review
from toolledger.record.ledger.revision import Selection
from toolledger.record.upkeep.removal import DELETE, erase_rows
from toolledger.record.upkeep.sessions import parts_of
from toolledger.store import audit, journal
from toolledger.web.services import Services

_OWNED = "workspace = $1 AND (user_name = $2 OR conversation_id = ANY($3))"


async def erase(
    services: Services, workspace: str, *, user: str | None, session_id: str | None, by: str, dry_run: bool
) -> dict[str, int]:
    """How many rows of each table were erased, or would be."""
    database = services.database
    if session_id := services.ledger.screen.labels(session_id)[session_id]:
        async with database.transaction() as connection:
            selections, conversations = await parts_of(connection, workspace, session_id, user)
    elif user:
        selections = [Selection(table, workspace, "user_name = $2", (user,)) for table in DELETE]
        conversations = set()
    else:
        raise ValueError("an erasure names a user or a session")
    if not dry_run:
        subject = ", ".join(f"{name} {value}" for name, value in (("user", user), ("session", session_id)) if value)
        async with database.transaction() as connection:  # first, so that an erasure that is cut short is on record too
            await audit.record(connection, workspace, by, "erasure", subject)
            owners = workspace, None if session_id else user, conversations
            await connection.execute(f"DELETE FROM known_secrets WHERE {_OWNED}", *owners)
            with journal.because(journal.Reason.ERASED):
                await journal.delete(connection, "tool_definitions", _OWNED, *owners)
    counts = dict.fromkeys(DELETE, 0)
    for some in selections:
        with journal.because(journal.Reason.ERASED):
            erasing = partial(erase_rows, some.table)
            counts[some.table] += await (some.count(database) if dry_run else some.revise(database, erasing))
    if not dry_run:
        with journal.because(journal.Reason.ERASED):
            if session_id:
                await erase_emptied_devices(database, workspace, session_id, conversations)
            elif user:
                await erase_devices(database, workspace, user)
            await review.sweep(database, workspace)
    return counts
