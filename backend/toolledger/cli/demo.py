"""`toolledger demo`."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click
import msgspec
import uvicorn
import uvloop
from aiohttp import ClientSession
from rich.console import Console
from rich.progress import track

from toolledger.auth import Kind
from toolledger.cli import local, options
from toolledger.common.ids import first_id_at
from toolledger.common.locations import DEFAULT_URL, running_server_url
from toolledger.common.principal import Principal, Role
from toolledger.config import Config
from toolledger.laptop.demo.player import Player
from toolledger.laptop.demo.stage import open_stage
from toolledger.laptop.demo.week import SEATS, week_until
from toolledger.record.followers.devices.saving import save_waiting_notes
from toolledger.record.followers.devices.silence import count_silence
from toolledger.server.app import open_app
from toolledger.server.protocol import HttpConnection
from toolledger.store.database import Database
from toolledger.web.services import Services, open_services

WORKSPACE = "demo"

_ROUTES = [f"toolledger.capture.{name}" for name in ("hooks", "gateway", "tap", "usage")]


@click.command("demo")
@options.data_dir
@options.database_url
def command(data_dir: Path, database_url: str | None) -> None:
    """Send a made-up week of agents' work through the real routes, into the workspace `demo`.

    It runs a node of its own on the same store, whose providers and MCP servers are scripted and whose clock is set
    back. Nothing leaves this machine.
    """
    url = running_server_url(data_dir)

    async def run() -> None:
        async with local.open_store(data_dir, database_url) as database:
            if await _has_calls_of_this_week(database):
                click.echo(f"The workspace {WORKSPACE} already has calls of the past week, so none are added.")
            else:
                await _play_week(database, data_dir, url or DEFAULT_URL)

    uvloop.run(run())
    if url:
        link = asyncio.run(local.sign_in_link(data_dir, url, WORKSPACE, database_url=database_url))
        click.echo(f"The demo is ready. This link signs you in to its workspace, and works once:\n\n    {link}\n")
    else:
        click.echo(f"The demo is ready. Start `toolledger serve`, then run `toolledger open --workspace {WORKSPACE}`.")


async def _has_calls_of_this_week(database: Database) -> bool:
    query = "SELECT EXISTS (SELECT FROM tool_calls WHERE workspace = $1 AND id >= $2)"
    async with database.transaction() as connection:
        return bool(await connection.fetchval(query, WORKSPACE, first_id_at(datetime.now(UTC) - timedelta(weeks=1))))


async def _play_week(database: Database, data_dir: Path, public_url: str) -> None:
    sessions = week_until(datetime.now(UTC))
    async with (
        open_stage() as stage,
        open_services(msgspec.convert(stage.settings(), Config), database, data_dir, public_url) as services,
        _node(services) as url,
        ClientSession(url) as http,
    ):
        tokens = {seat: await _token(services, seat.user) for seat in SEATS}
        for session in track(sessions, "Playing a week", console=Console(stderr=True), transient=True):
            await Player(http, stage, tokens[session.seat], session).play()
            await save_waiting_notes(services)
        await count_silence(database, WORKSPACE, sessions[0].at, datetime.now(UTC))


async def _token(services: Services, user: str) -> str:
    principal, lifetime = Principal(WORKSPACE, user, Role.CLIENT), timedelta(hours=1)
    return (await services.auth.issue(principal, by=local.local_user(), lifetime=lifetime, kind=Kind.COMMAND)).token


@asynccontextmanager
async def _node(services: Services) -> AsyncIterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with open_app(services, _ROUTES) as app:
            config = uvicorn.Config(app, http=HttpConnection, lifespan="off", log_config=None, access_log=False)
            server = uvicorn.Server(config)
            running = asyncio.create_task(server.serve([listener]))
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.should_exit = True
                await running
