import json
import os
import sqlite3
from contextlib import closing

import pytest

from toolledger.laptop.spool.offer import start_of

CONFIG = ".codex/config.toml"
ROLLOUT = ".codex/sessions/2027/01/04/rollout-{}.jsonl"
QUOTED = 'the line ,"model_provider":"toolledger" in a message'


def rollout(provider):
    lines = [{"id": "s", "model_provider": provider}, {"text": QUOTED}, {"model": "m", "model_provider_id": provider}]
    return [{"payload": line} for line in lines]


def write_rollout(machine, provider):
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in rollout(provider))
    machine.write(ROLLOUT.format(provider), text)
    os.utime(machine.home / ROLLOUT.format(provider), (1000, 1000))
    return machine.home / ROLLOUT.format(provider)


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_codex_keeps_its_provider_and_its_login_and_its_address_holds_no_token(machine, connect, keyed_server):
    machine.write(".codex/auth.json", {"tokens": {"access_token": "mine"}})

    said = connect("codex", "--gateway")

    sealed = machine.setting(".toolledger/connection.json", "offer", "sealed_token")
    assert machine.setting(CONFIG) == {"openai_base_url": f"{keyed_server.url}/as/{sealed}/v1"}
    assert machine.setting(".codex/auth.json") == {"tokens": {"access_token": "mine"}}
    assert start_of(keyed_server.token()) not in str(machine.settings())
    assert sealed not in said
    assert (machine.home / CONFIG).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("command", ["connect", "disconnect"])
def test_sessions_of_the_former_provider_are_openais_again_with_every_byte_in_its_place(machine, connect, command):
    ours, other = write_rollout(machine, "toolledger"), write_rollout(machine, "lab")
    size = ours.stat().st_size
    with closing(sqlite3.connect(machine.home / ".codex/state_5.sqlite")) as index:
        index.executescript("CREATE TABLE threads (model_provider); INSERT INTO threads VALUES ('toolledger'), ('lab')")

        said = connect("codex") if command == "connect" else machine.run("disconnect", "codex")

        assert index.execute("SELECT * FROM threads").fetchall() == [("openai",), ("lab",)]
    assert "1 session(s)" in said
    assert (lines_of(ours), lines_of(other)) == (rollout("openai"), rollout("lab"))
    assert (ours.stat().st_size, ours.stat().st_mtime) == (size, 1000)


def test_sessions_stay_as_they_are_on_a_dry_run_and_where_the_user_chose_that_provider(machine, connect):
    path = write_rollout(machine, "toolledger")
    connect("codex", "--dry-run")
    machine.write(CONFIG, 'model_provider = "toolledger"\n')

    connect("codex")

    assert lines_of(path) == rollout("toolledger")
