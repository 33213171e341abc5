"""Entering into the journal the rows that a store had before it. It comes before any other write."""

import logging
import time
from typing import Any
from uuid import UUID

import msgspec

from toolledger.store.database import Connection, Database
from toolledger.store.journal.entries import Reason, because
from toolledger.store.journal.facts import JournaledTable, all_journaled
from toolledger.store.journal.writing import Entries
from toolledger.store.tables.columns import select_workspaces

ROWS_A_STEP = 128
"""Rows that are signed together are found together, so a step is no longer than a block."""
STEPS_A_TRANSACTION = 40
REPORT_SECONDS = 3

log = logging.getLogger(__name__)


async def adopt(database: Database) -> None:
    """Each transaction notes how far it came, so any process can take over at any point."""
    done, reported = 0, time.monotonic()
    while True:
        async with database.transaction() as connection:
            place = await connection.fetchrow("SELECT * FROM journal_adoption FOR UPDATE")
            if not place:
                return
            names = [name for name in all_journaled() if name >= place["last_table"]]
            if not names:
                await _finish(connection)
                continue
            after = place["last_key"] and msgspec.msgpack.decode(place["last_key"])
            count, last = await _adopt_some(connection, all_journaled()[names[0]], after)
            # A name with a space after it sorts just past that table.
            place_now = (names[0], msgspec.msgpack.encode(last)) if count else (f"{names[0]} ", None)
            await connection.execute("UPDATE journal_adoption SET last_table = $1, last_key = $2", *place_now)
        done += count
        if time.monotonic() > reported + REPORT_SECONDS:
            reported = time.monotonic()
            log.info("Entering earlier rows into the journal: %s so far, now from %s", f"{done:,}", names[0])


async def _finish(connection: Connection) -> None:
    """The journal says where adoption ended, or starting it again would be a way to slip a row in."""
    entries = Entries()
    for (workspace,) in await connection.fetch(select_workspaces("journal_pending")):
        entries.remark(workspace, Reason.ADOPTED, "")
    await entries.write(connection)
    await connection.execute("DELETE FROM journal_adoption")


async def _adopt_some(connection: Connection, table: JournaledTable, after: list[Any] | None) -> tuple[int, list[Any]]:
    key, given = ", ".join(table.key), ", ".join(f"${number + 1}" for number in range(len(table.key)))
    rows = await connection.fetch(
        f"""SELECT * FROM {table.name} {f"WHERE ({key}) > ({given})" if after else ""}
            ORDER BY {key} LIMIT {ROWS_A_STEP * STEPS_A_TRANSACTION}""",
        *(after or ()),
    )
    with because(Reason.ADOPTED):
        for start in range(0, len(rows), ROWS_A_STEP):
            entries = Entries()
            for row in rows[start : start + ROWS_A_STEP]:
                entries.add(table.name, None, row)
            await entries.write(connection)
    last = [rows[-1][column] for column in table.key] if rows else []
    return len(rows), [str(value) if isinstance(value, UUID) else value for value in last]
