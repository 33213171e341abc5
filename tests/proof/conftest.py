import shutil
from contextlib import AsyncExitStack
from dataclasses import replace

import pytest

from tests.support.hooks import report
from tests.support.postgres import sql
from tests.support.processes import eventually
from tests.support.upstreams import Responder
from tests.upkeep.test_commands import converse, run
from toolledger.config import load_config
from toolledger.record.proof.verification import verify
from toolledger.store.database import Database
from toolledger.store.notary import Notary
from toolledger.web.services import open_services

TOKEN = "ghp_" + "x8Kq2LmZ4vB7nR1tY6wE3uI9oP5aS0dF2gH4"
PROVIDER = '[providers.anthropic]\nbase_url = "http://127.0.0.1:9"\napi_key_env = "PROVIDER_KEY"\n'
ALERTS = '[[alerts]]\non = ["secret"]\nformat = "slack"\nurl_env = "ALERT_URL"\n'


@pytest.fixture(scope="session")
def recorded(new_server):
    """A stopped server that has seen two sessions, and sealed them."""
    receiver = Responder(lambda _: (503, {}, b""))
    env = {"PROVIDER_KEY": "not-a-real-key", "ALERT_URL": f"http://127.0.0.1:{receiver.server_port}"}
    with new_server(PROVIDER + ALERTS, env=env) as server:
        converse(server, "dev-1", "first", "apricot")
        converse(server, "dev-2", "second", "blueberry")
        for event in ("PreToolUse", "PostToolUse"):
            report(server, "rm -rf build", event, session_id="first", cwd="/work/shop", tool_response=f"token {TOKEN}")
        eventually(lambda: server.sql("SELECT FROM alert_deliveries WHERE answer IS NOT NULL"))
    run(server, "rescan")  # which brings the rollup up to date
    run(server, "checkpoint")
    return server


class Store:
    """A copy of `recorded`, on a machine that knows all its keys."""

    def __init__(self, url, data_dir, database, stack):
        self.url, self.data_dir, self.database, self._stack = url, data_dir, database, stack

    def sql(self, *statements):
        return [sql(self.url, statement) for statement in statements][-1]

    def one(self, statement):
        return self.sql(statement)[0][0]

    async def faults(self, *checkpoints):
        found = await verify(self.database, {f"checkpoint {n}": note for n, note in enumerate(checkpoints)})
        return "\n".join(found.faults)

    async def services(self, config=""):
        (self.data_dir / "toolledger.toml").write_text(config)
        opened = open_services(load_config(None, self.data_dir), self.database, self.data_dir)
        return await self._stack.enter_async_context(opened)


@pytest.fixture
async def store(recorded, databases, tmp_path):
    url = databases.copy_of(recorded.database_url)
    data_dir = shutil.copytree(recorded.data_dir, tmp_path / "data", ignore=shutil.ignore_patterns("*.sock", "*.url"))
    notary = replace(Notary.of(data_dir, recorded.database_url), knows_all_keys=True)
    async with AsyncExitStack() as stack:
        yield Store(url, data_dir, await stack.enter_async_context(Database(url, notary)), stack)
