"""For commands on the server's own machine, where access to the data directory stands in for a token."""

import getpass
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from toolledger.locations import DATABASE_URL_FILE
from toolledger.principal import DEFAULT_WORKSPACE, Principal, Role
from toolledger.store.embedded import EmbeddedPostgres

if TYPE_CHECKING:
    from toolledger.auth import Auth
    from toolledger.store.database import Database


def local_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "operator"


@contextmanager
def store_url(data_dir: Path, database_url: str | None = None) -> Iterator[str]:
    """The database that is named, or else the one that `serve` last used here. An embedded one runs meanwhile."""
    if database_url:
        yield database_url
    elif (data_dir / DATABASE_URL_FILE).exists():
        yield (data_dir / DATABASE_URL_FILE).read_text()
    else:
        with EmbeddedPostgres(data_dir) as postgres:
            postgres.wait_until_ready()
            yield postgres.url


@asynccontextmanager
async def open_store(data_dir: Path, database_url: str | None = None) -> AsyncIterator["Database"]:
    """The migrated database, whether or not `serve` runs. `web.services.open_services` adds scanner and ledger."""
    from toolledger.store.database import Database
    from toolledger.store.migrate import migrate

    with store_url(data_dir, database_url) as url:
        async with Database(url) as database:
            await migrate(database)
            yield database


@asynccontextmanager
async def open_auth(data_dir: Path, database_url: str | None = None) -> AsyncIterator["Auth"]:
    from toolledger.auth import Auth

    async with open_store(data_dir, database_url) as database:
        yield await Auth.open(database)


async def sign_in_link(
    data_dir: Path,
    url: str,
    workspace: str = DEFAULT_WORKSPACE,
    *,
    user: str | None = None,
    database_url: str | None = None,
) -> str:
    async with open_auth(data_dir, database_url) as auth:
        code = await auth.issue_link_code(Principal(workspace, user or local_user(), Role.ADMIN), by=local_user())
    return f"{url}/auth/link?code={code}"
