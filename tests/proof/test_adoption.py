"""A store that the first release made, on its way into the journal."""

import subprocess
import sys

import pytest

from tests.store.test_released_stores import STORES
from tests.support.hooks import report
from tests.support.postgres import sql
from tests.support.processes import eventually
from tests.support.server import Server, environment, toolledger
from toolledger.store.backup import load_backup

pytestmark = pytest.mark.slow

KILLED_IN_A_STEP = """import os, sys
from toolledger.cli import main
from toolledger.store.journal import adoption

adoption.STEPS_A_TRANSACTION = 1
adopt_some, steps = adoption._adopt_some, iter(range(int(sys.argv.pop())))

async def killed(*arguments):
    done = await adopt_some(*arguments)
    if next(steps, None) is None:
        os.kill(os.getpid(), 9)
    return done

adoption._adopt_some = killed
main()"""


def test_adoption_survives_kills_and_marks_each_row_once(databases, tmp_path):
    url = databases.empty()
    load_backup(min(STORES.glob("*.dump")), url)
    [(calls,)] = sql(url, "SELECT count(*) FROM tool_calls")
    options = ["--data-dir", str(tmp_path), "--database-url", url]

    for steps in ("0", "2", "5"):
        command = [sys.executable, "-c", KILLED_IN_A_STEP, "checkpoint", *options, steps]
        assert subprocess.run(command, env=environment(), capture_output=True).returncode == -9
    verified = toolledger("verify", *options)

    assert verified.returncode == 0, verified.stdout
    assert f"calls: {calls:,} adopted at the upgrade" in verified.stdout
    [(id,)] = sql(url, "UPDATE tool_calls SET tool = 'x' WHERE id = (SELECT id FROM tool_calls LIMIT 1) RETURNING id")
    assert f"the call {id} was changed" in toolledger("verify", *options).stdout


def test_an_adopted_call_says_so_after_its_effects_are_derived(tmp_path):
    server, file = Server(tmp_path), tmp_path / "evidence.html"
    toolledger("restore", min(STORES.glob("*.dump")), "--data-dir", server.data_dir, check=True)
    with server:
        eventually(lambda: not server.sql("SELECT FROM tool_calls WHERE effect_flags IS NULL"))
        report(server, "make", workspace="demo")
        query = "{ toolCalls(first: 100) { nodes { conversationId seal { reason adoptedAt } } } }"
        new, *old = server.graphql(query, workspace="demo")["toolCalls"]["nodes"]
        conversation = next(call["conversationId"] for call in old if call["conversationId"])
        server.cli("evidence", "--workspace", "demo", "--conversation", conversation, "-o", file, check=True)
        key = server.graphql("{ integrity { key } }")["integrity"]["key"]

    assert new["seal"] == {"reason": "recorded", "adoptedAt": None}
    assert {(call["seal"]["reason"] == "adopted", call["seal"]["adoptedAt"] is None) for call in old} == {
        (False, False)
    }
    assert file.read_text().count("Older than the journal") == file.read_text().count("<article") > 0
    assert "Rows older than the journal" in toolledger("verify", "--evidence", file, "--key", key).stdout
