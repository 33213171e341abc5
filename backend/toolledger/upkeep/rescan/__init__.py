"""Applying today's rules to what is already stored, so that a secret that was missed can be removed.

Each body is scanned once, and a redacted twin is stored for each that changes. Then the rows are pointed at the twins,
which frees the originals. Every step is a small transaction, so a rescan that is cut short can simply be run again.
"""

from collections.abc import Callable
from dataclasses import dataclass

from toolledger.ledger.revision import TABLES, workspaces_in
from toolledger.store import audit
from toolledger.upkeep.rescan.nodes import rewrite_nodes
from toolledger.upkeep.rescan.rows import Rewriter
from toolledger.upkeep.rescan.twins import find_twins, release_twins
from toolledger.web.services import Services


@dataclass(slots=True)
class Tally:
    bodies_scanned: int = 0
    bodies_failed: int = 0
    bodies_changed: int = 0
    rows_changed: int = 0


async def rescan(services: Services, *, by: str, dry_run: bool, on_progress: Callable[[Tally], object]) -> Tally:
    database, tally = services.database, Tally()

    def count(scanned: bool) -> None:
        tally.bodies_scanned += scanned
        tally.bodies_failed += not scanned
        on_progress(tally)

    for workspace in sorted({name for table in TABLES for name in await workspaces_in(database, table)}):
        twins = await find_twins(services, workspace, store=not dry_run, on_body=count)
        rows = await Rewriter(services, workspace, twins, dry_run=dry_run).rewrite_all()
        tally.bodies_changed += len(twins)
        tally.rows_changed += rows
        if not dry_run and (twins or rows):
            await rewrite_nodes(database, workspace, twins)
            await release_twins(database, workspace, twins)
            async with database.transaction() as connection:
                await audit.record(connection, workspace, by, "rescan", f"redacted {len(twins)} bodies, {rows} rows")
    return tally
