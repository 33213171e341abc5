"""Settings and variables that `connect` does not own, but must respect or point out."""

import pytest

from toolledger.laptop.connect import PLANNERS, claude_code, codex, gemini_cli
from toolledger.laptop.connect.gateway import route
from toolledger.laptop.connect.server import Server
from toolledger.laptop.connect.setup import Setup
from toolledger.laptop.spool import Connection
from toolledger.laptop.spool.offer import Offer, Upstream, fingerprint

ELSEWHERE = "http://127.0.0.1:9/elsewhere"
CODEX_OFF = "[features]\nhooks = false\n"


@pytest.fixture(autouse=True)
def project(machine, monkeypatch):
    """The working directory, inside a repository. `etc` stands for the machine's managed settings."""
    for module in (claude_code, codex, gemini_cli):
        monkeypatch.setattr(module, "SYSTEM", machine.home / "etc")
    (machine.home / "shop/.git").mkdir(parents=True)
    monkeypatch.chdir(machine.home / "shop")
    return machine.home / "shop"


def trust_in_codex(machine, project, enabled="true"):
    events = "session_start user_prompt_submit pre_tool_use post_tool_use subagent_start subagent_stop stop session_end"
    state = f'[hooks.state."{machine.home}/.codex/hooks.json:{{}}:0:0"]\ntrusted_hash = "0"\nenabled = {enabled}\n'
    trusted = f'[projects."{project}"]\ntrust_level = "trusted"\n'
    machine.write(".codex/config.toml", trusted + "".join(map(state.format, events.split())))


@pytest.mark.parametrize(
    ("client", "file", "content"),
    [
        ("claude-code", "shop/.claude/settings.json", {"disableAllHooks": True}),
        ("claude-code", "shop/.claude/settings.local.json", {"disableAllHooks": True}),
        ("claude-code", "shop/.claude/settings.json", {"env": {"CLAUDE_CODE_SIMPLE": "1"}}),
        ("claude-code", "etc/managed-settings.json", {"disableAllHooks": True}),
        ("claude-code", "etc/managed-settings.d/10-hooks.json", {"allowManagedHooksOnly": True}),
        ("claude-code", ".claude/remote-settings.json", {"strictPluginOnlyCustomization": ["hooks"]}),
        ("codex", "shop/.codex/config.toml", CODEX_OFF),
        ("codex", "etc/config.toml", "[features]\ncodex_hooks = false\n"),
        ("codex", "etc/managed_config.toml", CODEX_OFF),
        ("codex", "etc/requirements.toml", "allow_managed_hooks_only = true\n"),
        ("gemini-cli", "shop/.gemini/settings.json", {"hooksConfig": {"enabled": False}}),
        ("gemini-cli", "etc/settings.json", {"hooksConfig": {"enabled": False}}),
        ("gemini-cli", ".gemini/trustedFolders.json", {"/": "DO_NOT_TRUST"}),
        ("pi", ".pi/agent/settings.json", {"extensions": ["-extensions/toolledger.js"]}),
        ("pi", ".pi/agent/settings.json", {"extensions": ["!*.js"]}),
        ("copilot", "shop/.github/copilot/settings.json", {"disableAllHooks": True}),
        ("copilot", "shop/.claude/settings.local.json", {"disableAllHooks": True}),
        ("copilot", ".copilot/settings.json", {"disableAllHooks": True}),
    ],
)
def test_doctor_names_the_file_that_switches_hooks_off(machine, connect, project, client, file, content):
    connect(client)
    trust_in_codex(machine, project)
    assert "hooks    ok" in machine.run("doctor")

    machine.write(file, content)

    assert f"{machine.home / file} switches the hooks off" in machine.run("doctor", status=1)


@pytest.mark.parametrize(("client", "name"), [("claude-code", "CLAUDE_CODE_SAFE_MODE"), ("opencode", "OPENCODE_PURE")])
def test_doctor_names_the_variable_that_switches_hooks_off(machine, connect, client, name):
    connect(client)
    machine.env[name] = "1"

    assert f"{name} in your shell switches the hooks off" in machine.run("doctor", status=1)


def test_doctor_sees_our_hook_switched_off_by_itself(machine, connect, project):
    connect("codex")
    connect("gemini-cli")
    trust_in_codex(machine, project, enabled="false")
    command = machine.setting(".gemini/settings.json", "hooks", "BeforeTool")[0]["hooks"][0]["command"]
    machine.write("shop/.gemini/settings.json", {"hooksConfig": {"disabled": [command]}})

    assert machine.run("doctor", status=1).count("hooks    broken") == 2


def test_codexs_trust_lapses_only_when_the_hooks_command_changes(machine, connect, project, monkeypatch):
    connect("codex")
    trust_in_codex(machine, project)
    monkeypatch.setattr("toolledger.laptop.connect.changes.own_program", lambda: "/moved/toolledger")
    assert "type /hooks" not in connect("codex")
    monkeypatch.setattr("toolledger.laptop.connect.changes.launcher_file", lambda: "/moved/toolledger")

    assert "type /hooks" in connect("codex")
    assert "type /hooks" in machine.run("doctor", status=1)

    config = machine.home / ".codex/config.toml"
    config.write_text(config.read_text().replace('trusted_hash = "0"', 'trusted_hash = "1"'))
    assert "hooks    ok" in machine.run("doctor")


def test_doctor_looks_up_to_the_repositorys_root_and_warns_of_other_projects(machine, connect, project, monkeypatch):
    connect("claude-code")
    machine.write("shop/.claude/settings.json", {"disableAllHooks": True})
    machine.write("shop/src/main.py", "")
    machine.write(".claude.json", {"projects": {str(project): {}, str(machine.home / "gone"): {}}})

    monkeypatch.chdir(project / "src")
    assert "hooks    broken" in machine.run("doctor", status=1)
    monkeypatch.chdir(machine.home)
    assert f"{project}/.claude/settings.json switches the hooks off there" in machine.run("doctor")


def test_a_switch_that_is_overridden_or_unreadable_or_untrusted_is_no_fault(machine, connect):
    for client in ("claude-code", "codex", "gemini-cli"):
        connect(client)
    trust_in_codex(machine, machine.home / "another")
    machine.write("shop/.claude/settings.json", {"disableAllHooks": True})
    machine.write("shop/.claude/settings.local.json", {"disableAllHooks": False})
    machine.write("shop/.codex/config.toml", CODEX_OFF)
    machine.write("shop/.gemini/settings.json", '{"hooksConfig": ')

    assert machine.run("doctor").count("hooks    ok") == 3


def test_doctor_names_a_project_that_has_its_own_address(machine, connect):
    connect("claude-code", "--gateway")
    machine.write("shop/.claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": ELSEWHERE}})

    assert "settings.json keeps requests off the gateway" in machine.run("doctor", status=1)


@pytest.mark.parametrize("place", ["shell", ".claude/settings.json", "etc/managed-settings.json"])
@pytest.mark.parametrize(
    "variables",
    [
        *({f"CLAUDE_CODE_USE_{name}": "true"} for name in ("MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD")),
        {"ANTHROPIC_BASE_URL": ELSEWHERE},
        {"CLAUDE_CODE_CLIENT_CERT": "/certificates/mine.pem"},
    ],
)
def test_claude_code_keeps_a_way_of_its_own_wherever_that_is_set(machine, connect, keyed_server, place, variables):
    if place == "shell":
        machine.env |= variables
    else:
        machine.write(place, {"env": variables})

    assert "Note:" in connect("claude-code", "--gateway")
    assert keyed_server.url not in str(machine.settings())


def test_a_cloud_switch_that_is_off_keeps_nobody_off_the_gateway(machine, connect, keyed_server):
    machine.env |= {"CLAUDE_CODE_USE_BEDROCK": "False", "CLAUDE_CODE_USE_POWERSHELL_TOOL": "1"}

    connect("claude-code", "--gateway")

    assert keyed_server.url in machine.setting(".claude/settings.json", "env", "ANTHROPIC_BASE_URL")


def test_an_address_in_the_shell_is_opencodes_own(machine, connect):
    machine.env["ANTHROPIC_BASE_URL"] = ELSEWHERE

    assert "address of your own" in connect("opencode", "--gateway")
    assert set(machine.setting(".config/opencode/opencode.json", "provider")) == {"openai", "google"}


@pytest.mark.parametrize("client", PLANNERS)
def test_behind_a_proxy_a_client_is_pointed_at_loopback_only_if_that_is_exempt(machine, connect, keyed_server, client):
    machine.env["http_proxy"] = ELSEWHERE

    assert "add 127.0.0.1 to NO_PROXY" in connect(client, "--gateway", "--tap")
    assert keyed_server.url not in str(machine.settings())

    machine.env["NO_PROXY"] = "localhost, 127.0.0.1"
    connect(client)
    assert keyed_server.url in str(machine.settings())


def test_a_user_is_told_when_their_own_key_will_go_to_the_operators_address(machine, connect):
    machine.env["ANTHROPIC_API_KEY"] = "mine"

    assert "Your key or login goes there too" in connect("claude-code", "--gateway")


@pytest.mark.parametrize(
    ("provider", "version", "clients", "servers", "expected"),
    [
        ("openai", "/v1", "/v1", "", "/v1"),
        ("openai", "/v1", "/v1", "/v1", "/v1"),
        ("openai", "/v1", "/api/paas/v4/", "/api/paas/v4", "/v1"),
        ("openai", "/v1", "", "", None),
        ("openai", "/v1", "/v2", "/v1", None),
        ("anthropic", "", "", "/v1", ""),
        ("gemini", "/v1beta", "/v1", "", "/v1"),
    ],
)
def test_an_own_address_is_rerouted_only_if_requests_end_up_at_the_same_path(
    provider, version, clients, servers, expected
):
    offer = Offer("w", "u", "", {provider: Upstream(fingerprint(ELSEWHERE + servers), False)}, {}, None)
    server = Server(Connection("http://127.0.0.1:8", "t", "", ""), offer)
    setup = Setup(
        client="pi", server=server, gateway=True, tap=False, program="", hook_program="", environ={}, files=None
    )

    found = route(setup, provider, version, ELSEWHERE + clients, has_login=True)

    assert (found and found.version) == expected
