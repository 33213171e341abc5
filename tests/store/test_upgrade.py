"""An upgrade of what a release wrote says how far it is, and can be killed at any point."""

import gzip
import json
import subprocess
from contextlib import contextmanager

import pytest

from tests.store.test_released_stores import STORES, read_all
from tests.support.postgres import sql
from tests.support.processes import eventually
from tests.support.server import TOOLLEDGER, Server, environment
from toolledger.store.backup import load_backup
from toolledger.store.migrate import revisions

DUMP = STORES / "0.1.0.dump"
VIEWS = ("tool_call_ledger", "ai_request_tool_calls", "mcp_tool_executions", "mcp_artifacts", "governance_decisions")


@contextmanager
def killed_upgrade(server):
    command = [*TOOLLEDGER, "token", "list", "--data-dir", server.data_dir, "--database-url", server.database_url]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process.stderr
        finally:
            process.kill()


@pytest.mark.slow
def test_an_upgrade_that_is_killed_again_and_again_loses_nothing(databases, tmp_path):
    server = Server(tmp_path, databases.empty())
    load_backup(DUMP, server.database_url)

    def schema():
        return sql(server.database_url, "SELECT version_num FROM toolledger_schema")[0][0]

    def views():
        return {name: sql(server.database_url, f"SELECT * FROM {name} AS row ORDER BY row::text") for name in VIEWS}

    released, viewed = schema(), views()
    assert all(viewed.values())
    steps = sum(revision > released for revision in revisions())
    for step in range(1, steps - 2, 3):
        with killed_upgrade(server) as progress:
            assert any(line.startswith(f"Step {step} of {steps}: ") for line in progress)
        assert schema() in (released, revisions()[-1])
    with killed_upgrade(server):  # while the old rows enter the journal
        eventually(lambda: schema() != released, 120)

    with server:
        assert views() == viewed
        assert read_all(server) == json.loads(gzip.decompress(DUMP.with_suffix(".json.gz").read_bytes()))
        eventually(lambda: not server.sql("SELECT FROM stale_ranges"))
        checked = server.cli("doctor", "--store")
        assert checked.returncode == 0, checked.stdout + checked.stderr
