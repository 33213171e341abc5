"""`toolledger serve`."""

import asyncio
import gc
import logging
import re
import sys
from contextlib import ExitStack
from pathlib import Path

import click
import uvloop

from toolledger.cli import local, options
from toolledger.common.locations import DEFAULT_PORT
from toolledger.server import listening
from toolledger.server.logs import start_logging
from toolledger.server.options import ServeOptions
from toolledger.server.signals import on_stop_signal
from toolledger.store.embedded import EmbeddedPostgres

log = logging.getLogger(__name__)


def _origin(_context: click.Context, _option: click.Parameter, url: str | None) -> str | None:
    if url and not re.fullmatch(r"https?://[^/?#@\s]+/?", url):
        raise click.BadParameter("give a scheme and a host with no path, such as https://toolledger.example.com")
    return url and url.rstrip("/")


@click.command("serve")
@options.data_dir
@options.config
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 takes any free port."
)
@click.option("--public-url", callback=_origin, help="How others reach the server, if not by that address.")
@click.option("--workers", type=click.IntRange(1), default=1, show_default=True, help="Server processes.")
@options.database_url
@click.option("--redis-url", help="Share live events and rate limits with other processes through this Redis.")
@click.option("--log-format", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(
    data_dir: Path,
    config_file: Path | None,
    host: str,
    port: int,
    public_url: str | None,
    workers: int,
    database_url: str | None,
    redis_url: str | None,
    log_format: str,
) -> None:
    """Run the server and its console, with an embedded PostgreSQL unless another is named."""
    gc.disable()  # until the server has started: imports make no garbage worth the search
    start_logging(as_json=log_format == "json")
    on_stop_signal(lambda *_: sys.exit())
    listening.allow_many_connections()
    with ExitStack() as stack:
        url_file = stack.enter_context(listening.claim(data_dir))
        sockets = stack.enter_context(listening.listen(host, port, data_dir))
        url = public_url or listening.url_of(sockets[0])
        log.info("Starting toolledger on %s", data_dir)
        postgres = None if database_url else stack.enter_context(EmbeddedPostgres(data_dir))

        # PostgreSQL starts while these load.
        from toolledger.config import config_path, load_config

        config = load_config(config_file, data_dir)
        if postgres:
            postgres.wait_until_ready()
            stack.enter_context(postgres.kept_running())
        store = postgres.url if postgres else str(database_url)
        link = asyncio.run(local.sign_in_link(data_dir, url, database_url=store))  # migrates too
        local.remember(data_dir, database_url, config_file)
        url_file.write(url)
        url_file.flush()
        alone = workers == 1 and not database_url
        settings = ServeOptions(
            data_dir, url, store, redis_url, log_format == "json", alone, config_path(config_file, data_dir)
        )

        def announce() -> None:
            log.info("Listening on %s", url)
            if log_format == "text" and not config.auth.oidc:  # a link does not belong in collected logs
                click.echo(f"\nSign in (this link works once; `toolledger open` gives another):\n\n    {link}\n")

        if workers == 1:
            from toolledger.server.process import serve

            uvloop.run(serve(settings, config, sockets, announce))
        else:
            from toolledger.server.workers import supervise

            supervise(workers, settings, config, sockets, announce)
