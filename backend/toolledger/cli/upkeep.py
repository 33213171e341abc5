"""For commands that change stored data, whether or not the server runs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from toolledger import api
from toolledger.cli import local
from toolledger.config import load_config
from toolledger.server.jobs import run_unclaimed
from toolledger.web.services import Services, open_services


@asynccontextmanager
async def open_for_upkeep(
    data_dir: Path, config_file: Path | None, database_url: str | None, *, changes: bool
) -> AsyncIterator[Services]:
    """After `changes`, the search index and the rollup are brought up to date, unless a server is seeing to them."""
    local.require_store(data_dir, database_url)
    config = load_config(config_file or local.servers_config_file(data_dir), data_dir)
    async with (
        local.open_store(data_dir, database_url) as database,
        open_services(config, database, data_dir) as services,
    ):
        yield services
        if changes:
            await run_unclaimed(database, api.feature(services).jobs)
