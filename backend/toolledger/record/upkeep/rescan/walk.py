"""Going through a workspace's calls, hook events and requests together, newest first."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from uuid import UUID

from toolledger.common.ids import time_of
from toolledger.common.jsondoc import Json
from toolledger.record.followers.devices.removal import rescan_devices
from toolledger.record.ledger.revision import workspaces_in
from toolledger.record.upkeep.rescan.recurrences import Recurrences
from toolledger.record.upkeep.rescan.redacted_bodies import Tally
from toolledger.record.upkeep.rescan.review import rescan_review
from toolledger.record.upkeep.rescan.rows import RESCANNED, Rescan
from toolledger.record.upkeep.rescan.spreading import save_learned, spread_back
from toolledger.rules.scanning import Scanned, Spread
from toolledger.store import audit, journal
from toolledger.store.database import Database
from toolledger.web.services import Services

ROWS_A_STEP = 200
NEWEST = UUID(int=2**128 - 1)

# An event and its call may share an id, and a step must not end between them.
_NEXT = "{} ORDER BY id DESC FETCH FIRST ($3::int) ROWS WITH TIES".format(
    " UNION ALL ".join(
        f"""(SELECT id, '{table}' AS source, user_name, conversation_id FROM {table}
             WHERE workspace = $1 AND id < $2 ORDER BY id DESC LIMIT $3::int)"""
        for table in RESCANNED
    )
)


async def step(services: Services, workspace: str, before: UUID, tally: Tally, *, dry_run: bool = False) -> list[UUID]:
    """Rescan the next rows, a conversation at a time. Returns their ids, newest first."""
    if before == NEWEST:
        with journal.because(journal.Reason.RESCANNED):
            tally.rows_changed += await rescan_review(services, workspace, dry_run=dry_run)
            tally.rows_changed += await rescan_devices(
                services.database, services.ledger.screen, workspace, dry_run=dry_run
            )
    async with services.database.transaction() as connection:
        rows = await connection.fetch(_NEXT, workspace, before, ROWS_A_STEP)
    parts: defaultdict[tuple[str, UUID | None], defaultdict[str, list[UUID]]] = defaultdict(lambda: defaultdict(list))
    for id, table, user, conversation_id in rows:
        parts[user, conversation_id][table].append(id)
    for (user, conversation_id), part in parts.items():
        spreads = await services.ledger.secrets.up_to_date(workspace, user)
        spread = spreads.of(conversation_id, time_of(rows[0]["id"]), is_live=False)
        newest = time_of(next(iter(part.values()))[0])
        recurrences = await Recurrences.around(services, workspace, user, conversation_id, newest)
        rescan = Rescan(services, workspace, partial(_scan, services, recurrences, spread), tally, dry_run)
        for table, ids in part.items():
            await rescan.rows(table, ids)
        if conversation_id and not dry_run:
            await rescan.first_place(user, conversation_id)
        if not dry_run:
            await save_learned(services.database, workspace, user, spreads)
    return [row["id"] for row in rows]


def _scan(services: Services, recurrences: Recurrences, spread: Spread, value: Json, tool_input: Json) -> Scanned:
    recurrences.teach(spread, value)
    return services.scanner.scan(value, spread, tool_input=tool_input)


async def rescan_all(services: Services, *, by: str, dry_run: bool, on_progress: Callable[[Tally], object]) -> Tally:
    tally = Tally()
    for workspace in await all_workspaces(services.database):
        earlier, ids = replace(tally), [NEWEST]
        while ids := await step(services, workspace, ids[-1], tally, dry_run=dry_run):
            on_progress(tally)
        while not dry_run and await spread_back(services, tally):
            on_progress(tally)
        if (rows := tally.rows_changed - earlier.rows_changed) and not dry_run:
            detail = f"redacted {tally.bodies_changed - earlier.bodies_changed} bodies, {rows} rows"
            async with services.database.transaction() as connection:
                await audit.record(connection, workspace, by, "rescan", detail)
    return tally


async def all_workspaces(database: Database) -> list[str]:
    return sorted({name for table in (*RESCANNED, "devices") for name in await workspaces_in(database, table)})
