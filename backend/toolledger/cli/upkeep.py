"""For commands that change stored data, whether or not the server runs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from toolledger.capture.spool.collecting import collect
from toolledger.cli import local
from toolledger.config import load_config
from toolledger.record.followers.rollup import job as rollup
from toolledger.record.followers.search.indexer import forget_now, index_job
from toolledger.server.jobs import run_unclaimed
from toolledger.store.database import Database
from toolledger.web.services import Services, open_services


@asynccontextmanager
async def open_for_upkeep(
    data_dir: Path, config_file: Path | None, database_url: str | None, *, changes: bool
) -> AsyncIterator[Services]:
    """Before `changes`, reports that wait in this machine's spools are recorded, or they would escape them."""
    local.require_store(data_dir, database_url)
    config = load_config(config_file or local.servers_config_file(data_dir), data_dir)
    async with (
        local.open_store(data_dir, database_url) as database,
        open_services(config, database, data_dir) as services,
    ):
        if changes:
            await collect(services, {})
        yield services
        if changes:
            await bring_followers_up_to_date(database)


async def bring_followers_up_to_date(database: Database) -> None:
    """The rollup, and the search index unless a server sees to it. Removed words leave the index in any case."""
    await rollup.catch_up(database)
    await run_unclaimed(database, [index_job(database)])
    await forget_now(database)
