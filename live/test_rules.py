"""Rules with the real clients. They name harmless effects, so a rule that failed would do no harm."""

import shutil

import pytest

from live.clients import ClaudeCode, Copilot, GeminiCli, Pi
from live.prompts import prompts_in
from tests.support.processes import eventually
from tests.support.server import NOWHERE

DECISIONS = "{ toolCalls { nodes { decision { verdict policy } } } }"


def decisions(server, workspace):
    calls = server.graphql(DECISIONS, workspace=workspace)["toolCalls"]["nodes"]
    return [tuple(call["decision"].values()) for call in reversed(calls)]


def test_a_rule_denies_an_effect_however_it_is_spelled(laptop, server, workspace):
    laptop.join(server, workspace)
    locked = laptop.project / "locked.txt"
    by_its_own_tool = laptop.file_calls(str(locked), "a\n", "a", "b")[0]

    laptop.ask(laptop.shell("cd .git && sh -c 'echo a > ../locked.txt'"), by_its_own_tool, laptop.mark("locked.txt"))

    assert (locked.exists(), laptop.marks()) == (False, ["locked.txt"])
    assert decisions(server, workspace) == [("DENY", "locked"), ("DENY", "locked"), ("ALLOW", None)]
    assert "forbids this call" in str(laptop.model.turn_requests()[-1].body)


def test_where_nobody_can_be_asked_the_call_does_not_run(laptop, server, workspace):
    laptop.join(server, workspace)

    laptop.ask(laptop.shell("uname >> .ran"), laptop.mark("next"))

    assert laptop.marks() == ["next"]
    assert decisions(server, workspace)[0][1] == "ask-first"
    assert "ask-first" in str(laptop.model.turn_requests()[-1].body)


@pytest.mark.parametrize(
    "new_laptop", [ClaudeCode, GeminiCli, Pi, Copilot], indirect=True, ids=lambda kind: kind.client
)
def test_a_rule_asks_through_the_clients_own_prompt(laptop, server, workspace):
    laptop.join(server, workspace)
    approved, declined = (laptop.shell(f"uname && echo {word} >> .ran") for word in ("approved", "declined"))

    prompts = prompts_in(laptop, laptop.mark("unasked"), approved, declined, approves=[True, False])

    assert ["ask-first" in prompt for prompt in prompts] == [True, True]
    assert laptop.marks() == ["unasked", "approved"]
    assert decisions(server, workspace) == [("ALLOW", None), ("ASK", "ask-first"), ("ASK", "ask-first")]


def test_the_last_rules_apply_while_the_server_is_away_and_the_spool_tells_it_later(laptop, server, workspace):
    laptop.join(server, workspace)
    laptop.ask(laptop.mark("first"))
    saved = laptop.setting(".toolledger/connection.json")
    laptop.write(".toolledger/connection.json", saved | {"url": NOWHERE})

    laptop.ask(laptop.shell("touch locked.txt"), laptop.mark("second"))

    assert ((laptop.project / "locked.txt").exists(), laptop.marks()) == (False, ["first", "second"])
    laptop.write(".toolledger/connection.json", saved)
    laptop.ask()
    eventually(lambda: [verdict for verdict, _ in decisions(server, workspace)] == ["ALLOW", "DENY", "ALLOW"], 30)


def _lose_the_program(laptop):
    shutil.rmtree(laptop.home / ".toolledger")
    for settings in (laptop.home / ".copilot/hooks").iterdir():
        settings.write_text(settings.read_text().replace("/toolledger hook", "/gone hook"))


def _damage_the_connection(laptop):
    laptop.write(".toolledger/connection.json", "{")


def _lose_the_server_and_the_disk(laptop):
    saved = laptop.setting(".toolledger/connection.json")
    laptop.write(".toolledger/connection.json", saved | {"url": NOWHERE, "spool": "/dev/full/spool"})


@pytest.mark.parametrize("new_laptop", [Copilot], indirect=True)
@pytest.mark.parametrize("mishap", [_lose_the_program, _damage_the_connection, _lose_the_server_and_the_disk])
def test_copilot_denies_a_call_whose_hook_fails_so_ours_never_does(laptop, server, workspace, mishap):
    laptop.join(server, workspace)
    larger_than_a_pipe = laptop.file_calls(str(laptop.project / "large.txt"), "line\n" * 60_000, "a", "b")[0]
    mishap(laptop)

    laptop.ask(laptop.mark("first"), larger_than_a_pipe)

    assert (laptop.marks(), (laptop.project / "large.txt").exists()) == (["first"], True)


@pytest.mark.parametrize("new_laptop", [Copilot], indirect=True)
def test_copilot_runs_claude_codes_hooks_in_a_repository_too_and_counts_once(laptop, server, workspace):
    laptop.join(server, workspace)
    witness = {"hooks": [{"type": "command", "command": f"cat >> {laptop.home}/.witnessed"}]}
    laptop.write(".claude/settings.json", {"hooks": {"PreToolUse": [witness]}})
    laptop.run("connect", "claude-code")
    laptop.write("project/.claude/settings.json", laptop.setting(".claude/settings.json"))

    laptop.ask(laptop.mark("first"), laptop.mark("forbidden"))

    assert laptop.marks() == ["first"]
    assert "echo first" in (laptop.home / ".witnessed").read_text()
    assert [verdict for verdict, _ in decisions(server, workspace)] == ["ALLOW", "DENY"]
    prompts = "SELECT client FROM plugin_usage_events WHERE workspace = $1 AND kind = 'prompt'"
    assert [client for (client,) in server.sql(prompts, workspace)] == ["copilot"]
