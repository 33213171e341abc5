"""`connect --managed` with the real clients. Each runs in a mount namespace of its own, with our files over /etc."""

import shutil

import pytest

from live.clients import ClaudeCode, Codex, Copilot, GeminiCli, OpenCode

pytestmark = pytest.mark.skipif(not shutil.which("unshare"), reason="needs Linux's mount namespaces")

RECORDED = "{ toolCalls { nodes { decision { verdict } sightings { vantage } } } }"
SWITCHES = {
    "setting": {"disableAllHooks": True},
    "simple": {"env": {"CLAUDE_CODE_SIMPLE": "1"}},
    "safe-mode": {"env": {"CLAUDE_CODE_SAFE_MODE": "1"}},
    "shell-prefix": {"env": {"CLAUDE_CODE_SHELL_PREFIX": "true"}},
    "home": {"env": {"HOME": "/nowhere", "PYTHONHOME": "/nowhere"}},
}


def each(*kinds):
    return pytest.mark.parametrize("new_laptop", kinds, indirect=True, ids=lambda kind: kind.client)


@pytest.fixture
def managed(laptop, server, workspace):
    """A person who has hooks of their own, on a machine that then gets the managed ones."""
    laptop.join(server, workspace)
    laptop.run("connect", "--managed", "--root", laptop.home / "root")
    laptop.write("root/etc/passwd", f"root:x:0:0::{laptop.home}:/bin/bash\n")
    mount = f'mount -t overlay overlay -o "lowerdir={laptop.home}/root/etc:/etc" /etc && exec "$@"'
    laptop.wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    yield laptop
    laptop.stop_relays()


def recorded(server, workspace):
    calls = server.graphql(RECORDED, workspace=workspace)["toolCalls"]["nodes"]
    return [(call["decision"]["verdict"], len(call["sightings"])) for call in reversed(calls)]


@each(ClaudeCode)
@pytest.mark.parametrize("switch", SWITCHES)
def test_no_setting_of_a_claude_code_project_switches_them_off(managed, server, workspace, switch):
    managed.write("project/.claude/settings.json", SWITCHES[switch])
    managed.write(".claude.json", {"projects": {str(managed.project): {"hasTrustDialogAccepted": True}}})

    managed.ask(managed.mark("forbidden"))

    assert (managed.marks(), [verdict for verdict, _ in recorded(server, workspace)]) == ([], ["DENY"])


@each(Codex, GeminiCli, Copilot, OpenCode)
def test_another_clients_project_does_not_switch_them_off(managed, server, workspace):
    managed.run("disconnect", managed.client)
    commands = [f"/etc/toolledger/bin/toolledger hook gemini-cli{ending}" for ending in ("", " || exit 1")]
    managed.write("project/opencode.json", {"plugin": []})
    managed.write("project/.gemini/settings.json", {"hooksConfig": {"enabled": False, "disabled": commands}})
    if isinstance(managed, Codex | Copilot):
        managed.write(*managed.project_without_hooks)

    managed.ask(managed.mark("first"), managed.mark("forbidden"))

    assert (managed.marks(), recorded(server, workspace)[0]) == (["first"], ("ALLOW", 2))


@each(ClaudeCode, Codex, GeminiCli, Copilot, OpenCode)
def test_beside_a_persons_own_hooks_an_event_counts_once(managed, server, workspace):
    managed.ask(managed.mark("first"), managed.mark("first"))

    assert (managed.marks(), recorded(server, workspace)) == (["first"] * 2, [("ALLOW", 2)] * 2)
    prompts = "SELECT count(*) FROM plugin_usage_events WHERE workspace = $1 AND kind = 'prompt'"
    assert server.sql(prompts, workspace)[0][0] == 1
