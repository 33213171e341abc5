"""For commands on the server's own machine, where access to the data directory stands in for a token."""

import getpass
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from toolledger.common.errors import BadInput
from toolledger.common.locations import CONFIG_PATH_FILE, DATABASE_URL_FILE, open_private
from toolledger.common.principal import DEFAULT_WORKSPACE, Principal, Role
from toolledger.store.embedded import EmbeddedPostgres

if TYPE_CHECKING:
    from toolledger.auth import Auth
    from toolledger.store.database import Database


def local_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "operator"


def remember(data_dir: Path, database_url: str | None, config_file: Path | None) -> None:
    """Other commands on this data directory then use the server's database and config file, unasked."""
    for name, value in ((DATABASE_URL_FILE, database_url), (CONFIG_PATH_FILE, config_file and config_file.absolute())):
        (data_dir / name).unlink(missing_ok=True)
        if value:
            with open_private(data_dir / name) as file:
                file.write(str(value))


def servers_config_file(data_dir: Path) -> Path | None:
    """The `--config` that `serve` was last given here."""
    if not (data_dir / CONFIG_PATH_FILE).exists():
        return None
    if not (path := Path((data_dir / CONFIG_PATH_FILE).read_text())).exists():
        raise BadInput(f"the server was started with --config {path}, which is gone; name its config with --config")
    return path


def is_embedded(data_dir: Path, database_url: str | None) -> bool:
    return not (database_url or (data_dir / DATABASE_URL_FILE).exists())


def require_store(data_dir: Path, database_url: str | None) -> None:
    """A mistyped folder would get a new, empty store, and a command would report success on that."""
    if is_embedded(data_dir, database_url) and not EmbeddedPostgres(data_dir).exists:
        raise BadInput(f"there is no store in {data_dir}; name the server's --data-dir or --database-url")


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
    from toolledger.store.notary import Notary

    with store_url(data_dir, database_url) as url:
        async with Database(url, Notary.of(data_dir, url)) as database:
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
    role: Role = Role.ADMIN,
    database_url: str | None = None,
) -> str:
    async with open_auth(data_dir, database_url) as auth:
        code = await auth.issue_link_code(Principal(workspace, user or local_user(), role), by=local_user())
    return f"{url}/auth/link?code={code}"
