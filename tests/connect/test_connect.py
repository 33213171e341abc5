import json
import shutil
import subprocess
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.machine import Machine
from toolledger.common.principal import Principal, Role
from toolledger.config.added_servers import added_server
from toolledger.laptop.connect import PLANNERS
from toolledger.laptop.spool.offer import start_of

ORDERS = "http://127.0.0.1:9/orders"
SERVERS = {"orders": {"url": ORDERS, "headers": {"Authorization": "Bearer mine"}}, "files": {"command": "serve-files"}}
OWN_HOOKS = {"SessionStart": [{"hooks": [{"type": "command", "command": "say hello"}]}]}
SETTINGS = {
    "claude-code": {".claude/settings.json": {"hooks": OWN_HOOKS}, ".claude.json": {"mcpServers": SERVERS}},
    "codex": {
        ".codex/hooks.json": {"hooks": OWN_HOOKS},
        ".codex/config.toml": f'# mine\nmodel = "m"\n\n[mcp_servers.orders]\nurl = "{ORDERS}" # shop\n\n'
        '[mcp_servers.files]\ncommand = "serve-files"\n',
    },
    "opencode": {
        ".config/opencode/opencode.jsonc": f'{{\n  // mine\n  "mcp": {{\n    "orders": {{"url": "{ORDERS}"}},\n'
        '    "files": {"command": ["serve-files"]},\n  },\n}\n'
    },
    "gemini-cli": {
        ".gemini/settings.json": {"hooks": OWN_HOOKS, "mcpServers": SERVERS},
        ".gemini/.env": "# mine\nA=1\n",
    },
    "pi": {".pi/agent/mcp.json": {"mcpServers": SERVERS}},
    "copilot": {
        ".copilot/mcp-config.json": {"mcpServers": SERVERS},
        ".config/Code/User/mcp.json": {"servers": SERVERS},
    },
    "cursor": {
        ".cursor/hooks.json": {"version": 1, "hooks": {"preToolUse": [{"command": "say hello"}]}},
        ".cursor/mcp.json": {"mcpServers": SERVERS},
    },
}
SERVER_TABLES = {
    "claude-code": (".claude.json", "mcpServers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "opencode": (".config/opencode/opencode.jsonc", "mcp"),
    "gemini-cli": (".gemini/settings.json", "mcpServers"),
    "pi": (".pi/agent/mcp.json", "mcpServers"),
    "copilot": (".copilot/mcp-config.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
}
each_client = pytest.mark.parametrize("client", PLANNERS)


def furnish(machine, client):
    for name, content in SETTINGS[client].items():
        machine.write(name, content)
    return machine.settings()


@each_client
@pytest.mark.parametrize("furnished", [True, False])
def test_connecting_twice_is_connecting_once_and_disconnect_restores_every_byte(machine, connect, client, furnished):
    before = furnish(machine, client) if furnished else {}

    connect(client, "--gateway", "--tap")
    connected = machine.settings()
    again = machine.run("connect", client)

    assert connected != before
    assert "need no change" in again
    assert machine.settings() == connected
    machine.run("disconnect", client)
    assert machine.settings() == before


@each_client
def test_for_a_local_server_the_default_is_hooks_alone(machine, connect, keyed_server, client):
    furnish(machine, client)

    assert "only its last rules apply" in connect(client)
    assert keyed_server.url not in str(machine.settings())


@each_client
def test_a_dry_run_shows_the_changes_without_the_token_and_makes_none(machine, connect, keyed_server, client):
    before = furnish(machine, client)

    output = connect(client, "--gateway", "--tap", "--dry-run")

    assert f"{keyed_server.url}/mcp/orders" in output
    assert "will need the toolledger server" in output
    assert keyed_server.token() not in output
    assert (machine.settings(), machine.connection) == (before, None)


@each_client
def test_the_tap_takes_http_servers_wraps_stdio_ones_and_adds_the_reader(machine, connect, keyed_server, client):
    furnish(machine, client)

    connect(client, "--tap")

    servers = machine.setting(*SERVER_TABLES[client])
    headers = servers["orders"].get("headers") or servers["orders"]["http_headers"]
    command = servers["files"]["command"]
    program, *arguments = command if client == "opencode" else [command, *servers["files"]["args"]]
    assert servers["orders"]["url"] == f"{keyed_server.url}/mcp/orders"
    assert headers["x-toolledger-token"] == keyed_server.token()
    assert headers.get("Authorization", "Bearer mine") == "Bearer mine"
    assert shutil.which(program)
    assert arguments == ["mcp", "wrap", "--name", "files", "--", "serve-files"]
    assert f"{keyed_server.url}/mcp/toolledger" in servers["toolledger"].values()


def test_a_local_server_learns_a_server_and_forgets_it_with_its_last_client(machine, connect, keyed_server):
    for client in ("pi", "gemini-cli"):
        machine.write(SERVER_TABLES[client][0], {"mcpServers": {"wiki": {"url": "http://127.0.0.1:9/wiki"}}})
        connect(client, "--tap")

    machine.run("disconnect", "pi")
    assert added_server(keyed_server.data_dir, "wiki").url == "http://127.0.0.1:9/wiki"
    machine.run("disconnect", "gemini-cli")
    assert added_server(keyed_server.data_dir, "wiki") is None


def test_a_remote_server_gets_all_three_by_default_and_is_taught_no_address(machine, keyed_server):
    remote = f"http://127.1:{keyed_server.port}"  # loopback, in a spelling that passes for another machine
    machine.write(".claude.json", {"mcpServers": {"orders": {"url": ORDERS}, "notes": {"url": "http://127.0.0.1:9/n"}}})

    output = machine.run("connect", "claude-code", "--url", remote, "--token", keyed_server.token())

    assert machine.setting(".claude/settings.json", "env", "ANTHROPIC_BASE_URL").startswith(f"{remote}/")
    assert machine.setting(".claude.json", "mcpServers", "orders", "url") == f"{remote}/mcp/orders"
    assert "operator can add `[mcp.servers.notes]`" in output
    assert added_server(keyed_server.data_dir, "notes") is None
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "forbidden"}}
    assert machine.hook("claude-code", call)["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_doctor_names_a_tapped_server_that_does_not_answer(machine, connect):
    furnish(machine, "pi")
    connect("pi", "--tap")

    assert "no answer from orders" in machine.run("doctor", status=1)


@pytest.fixture
def guarded_url():
    class Guarded(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(401)

    with HTTPServer(("127.0.0.1", 0), Guarded) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/mcp"
        server.shutdown()


def test_a_server_that_the_tap_would_break_is_left_with_the_reason(machine, connect, guarded_url):
    servers = {
        "orders": {"url": "http://127.0.0.1:9/another"},
        "old": {"type": "sse", "url": "http://127.0.0.1:9/events"},
        "varied": {"url": "http://127.0.0.1:9/${TENANT}"},
        "guarded": {"url": guarded_url},
    }
    machine.write(".claude.json", {"projects": {"/work": {"mcpServers": servers}}})

    output = connect("claude-code", "--tap")

    assert machine.setting(".claude.json", "projects", "/work", "mcpServers") == servers
    assert all(reason in output for reason in ("another server of that name", "SSE", "not a plain", "OAuth"))


LOGINS = [
    ("claude-code", ".claude/.credentials.json", {"claudeAiOauth": {}}),
    ("claude-code", ".claude.json", {"oauthAccount": {"accountUuid": "a"}}),
    ("claude-code", ".claude/settings.json", {"apiKeyHelper": "get-key"}),
    ("gemini-cli", ".env", "GEMINI_API_KEY=mine\n"),
    ("opencode", ".local/share/opencode/auth.json", {p: {"type": "api"} for p in ("anthropic", "openai", "google")}),
    ("pi", ".pi/agent/auth.json", {p: {"type": "oauth"} for p in ("anthropic", "openai", "google")}),
]


@pytest.mark.parametrize(("client", "file", "login"), LOGINS)
def test_beside_a_login_our_token_is_only_ever_its_own_header(machine, connect, keyed_server, client, file, login):
    machine.write(file, login)

    connect(client, "--gateway")

    token = start_of(keyed_server.token())
    lines = [line for text in machine.settings().values() for line in text.splitlines() if token in line]
    assert lines
    assert all("x-toolledger-token" in line for line in lines)


@pytest.mark.parametrize("client", sorted(PLANNERS.keys() - {"copilot", "cursor"}))
def test_without_a_login_our_token_stands_in_for_the_servers_key(machine, connect, keyed_server, client):
    connect(client, "--gateway")

    assert start_of(keyed_server.token()) in str(machine.settings())
    assert "x-toolledger-token" not in str(machine.settings())


@pytest.mark.parametrize("client", ["claude-code", "gemini-cli", "opencode"])
def test_a_client_whose_sign_in_can_drop_the_address_has_no_whole_token_to_send(machine, connect, keyed_server, client):
    token = keyed_server.token()

    connect(client, "--gateway")

    [(name, text)] = [(name, text) for name, text in machine.settings().items() if start_of(token) in text]
    assert token not in text
    assert f"{keyed_server.url}/with/{token.removeprefix(start_of(token))}" in text
    assert (machine.home / name).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("client", "file", "content"),
    [
        ("gemini-cli", ".gemini/settings.json", {"security": {"auth": {"selectedType": "oauth-personal"}}}),
        ("claude-code", ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9/elsewhere"}}),
        ("claude-code", ".claude/settings.json", {"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}),
    ],
)
def test_a_client_that_talks_to_someone_else_stays_off_the_gateway(
    machine, connect, keyed_server, client, file, content
):
    machine.write(file, content)

    assert "gateway" in connect(client, "--gateway")
    assert keyed_server.url not in str(machine.settings())
    assert start_of(keyed_server.token()) not in str(machine.settings())


def test_a_custom_provider_is_rerouted_when_the_server_relays_to_the_same_address(machine, connect, keyed_server):
    provider = {"api": "openai-completions", "baseUrl": "http://127.0.0.1:9/openai/v1", "apiKey": "mine"}
    machine.write(".pi/agent/models.json", {"providers": {"lab": provider}})

    connect("pi", "--gateway")

    lab = machine.setting(".pi/agent/models.json", "providers", "lab")
    assert (lab["baseUrl"], lab["apiKey"]) == (f"{keyed_server.url}/v1", "mine")


@pytest.mark.parametrize(
    "own",
    [
        {"models": [{"id": "m", "baseUrl": "http://127.0.0.1:9/m"}]},
        {"modelOverrides": {"m": {"baseUrl": "http://127.0.0.1:9/m"}}},
    ],
)
def test_a_provider_with_a_model_at_its_own_address_gets_no_token(machine, connect, own):
    provider = {"api": "openai-completions", "baseUrl": "http://127.0.0.1:9/openai/v1", "apiKey": "mine"} | own
    machine.write(".pi/agent/models.json", {"providers": {"lab": provider}})

    assert "lab stays off the gateway" in connect("pi", "--gateway")
    assert machine.setting(".pi/agent/models.json", "providers", "lab") == provider


def test_a_variable_in_the_shell_that_would_bypass_the_gateway_is_pointed_out(machine, connect):
    machine.env["GOOGLE_GEMINI_BASE_URL"] = "http://127.0.0.1:9/gemini"

    assert "To do: Unset GOOGLE_GEMINI_BASE_URL" in connect("gemini-cli", "--gateway")
    assert "gateway  broken   Unset" in machine.run("doctor", status=1)


def test_a_server_without_provider_keys_never_gets_our_token_as_a_key(machine, server):
    machine.connect("claude-code", server, server.token(), "--gateway")

    assert "ANTHROPIC_AUTH_TOKEN" not in machine.setting(".claude/settings.json", "env")


def test_a_later_login_is_noticed_even_from_the_clients_own_shell(machine, connect):
    connect("claude-code", "--gateway")
    machine.env |= machine.setting(".claude/settings.json", "env")
    machine.write(".claude/.credentials.json", {})

    assert "gateway  broken" in machine.run("doctor", status=1)
    machine.run("connect", "claude-code")

    assert set(machine.setting(".claude/settings.json", "env")) == {"ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"}


def test_disconnect_keeps_what_the_user_has_changed_since(machine, connect):
    connect("claude-code", "--gateway")
    settings = machine.setting(".claude/settings.json")
    settings["hooks"]["SessionStart"] += OWN_HOOKS["SessionStart"]
    settings["env"]["ANTHROPIC_BASE_URL"] = "http://127.0.0.1:9"
    machine.write(".claude/settings.json", settings | {"theme": "dark"})

    output = machine.run("disconnect", "claude-code")

    assert "Left as you have changed it: env.ANTHROPIC_BASE_URL" in output
    assert machine.setting(".claude/settings.json") == {
        "hooks": OWN_HOOKS,
        "env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"},
        "theme": "dark",
    }


def test_a_hook_that_the_user_has_adjusted_gets_no_twin(machine, connect):
    connect("gemini-cli")
    settings = machine.setting(".gemini/settings.json")
    settings["hooks"]["AfterTool"][0]["hooks"][0]["timeout"] = 9000
    machine.write(".gemini/settings.json", settings)

    connect("gemini-cli")

    assert machine.setting(".gemini/settings.json") == settings


def test_a_damaged_settings_file_stops_everything(machine, keyed_server):
    machine.write(".claude.json", '{"mcpServers": ')

    output = machine.run("connect", "claude-code", "--tap", "--data-dir", keyed_server.data_dir, status=1)

    assert ".claude.json" in output
    assert list(machine.settings()) == [".claude.json"]


def test_a_local_server_needs_no_url_or_token_and_renews_one_about_to_expire(machine, keyed_server):
    short = keyed_server.issue(Principal("default", "dev-2", Role.CLIENT), lifetime=timedelta(days=2)).token
    machine.connect("claude-code", keyed_server, short)
    assert "expires within 2" in machine.run("doctor")
    assert "expires within 2" in machine.hook("claude-code", {"hook_event_name": "SessionStart"})["systemMessage"]

    assert "as dev-2" in machine.run("connect", "claude-code")

    assert machine.connection.expiry_warning() is None
    assert (machine.home / ".toolledger" / "connection.json").stat().st_mode & 0o777 == 0o600


def test_a_token_that_cannot_record_is_refused_with_the_reason(machine, keyed_server):
    reviewer = keyed_server.token(role="reviewer")

    assert "needs the role client" in machine.run(
        "connect", "pi", "--url", keyed_server.url, "--token", reviewer, status=1
    )


def test_codex_is_broken_for_doctor_until_its_hooks_are_trusted(machine, connect):
    assert "/hooks" in connect("codex")
    assert "/hooks" in machine.run("doctor", status=1)

    events = "session_start user_prompt_submit pre_tool_use post_tool_use subagent_start subagent_stop stop session_end"
    trust = '[hooks.state."{}/.codex/hooks.json:{}:0:0"]\ntrusted_hash = "sha256:0"\n'
    machine.write(".codex/config.toml", "".join(trust.format(machine.home, event) for event in events.split()))

    assert "hooks    ok" in machine.run("doctor")


def test_doctor_names_a_removed_plugin_and_the_way_to_mend_it(machine, connect):
    connect("pi")
    (machine.home / ".pi/agent/extensions/toolledger.js").unlink()

    assert "run `toolledger connect pi`" in machine.run("doctor", status=1)


def test_coworks_settings_are_printed_and_report_as_they_stand(machine, connect, keyed_server):
    printed, _ = json.JSONDecoder().raw_decode(connect("cowork"))

    [hook] = printed["hooks"]["PostToolUseFailure"][0]["hooks"]
    assert keyed_server.http.post(hook["url"], headers=hook["headers"], json={"hook_event_name": "Stop"}).json() == {}
    assert machine.settings() == {}


PLUGIN_CALLS = {
    "opencode": (
        ".config/opencode/plugins/toolledger.js",
        """const hooks = await plugin.Toolledger();
        const call = (text) => hooks["tool.execute.before"]({ tool: "bash", callID: text }, { args: { text } })
          .then(() => false, () => true);
        const result = (callID) => hooks["tool.execute.after"]({ tool: "bash", callID, args: {} }, { output: "ok" });
        const end = hooks.dispose;""",
    ),
    "pi": (
        ".pi/agent/extensions/toolledger.js",
        """const hooks = {};
        plugin.default({ on: (name, handler) => (hooks[name] = handler) });
        const ctx = { sessionManager: { getSessionId: () => "s" } };
        const call = (text) => hooks.tool_call({ type: "tool_call", toolName: "bash", input: { text } }, ctx)
          .then((answer) => answer?.block === true);
        const result = (toolCallId) =>
          hooks.tool_result({ type: "tool_result", toolName: "bash", toolCallId, input: {}, content: [] }, ctx);
        const end = () => hooks.session_shutdown({ type: "session_shutdown" }, ctx);""",
    ),
}


def run_plugin(home, server, token, client, script):
    machine, (file, harness) = Machine(home), PLUGIN_CALLS[client]
    machine.connect(client, server, token)
    shutil.copy(home / file, home / "plugin.mjs")
    command = ["node", "--input-type=module", "-e", f'import * as plugin from "./plugin.mjs"; {harness} {script}']
    ran = subprocess.run(command, cwd=home, env=machine.env, capture_output=True, text=True)
    machine.stop_relays()
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


@pytest.mark.parametrize("client", PLUGIN_CALLS)
def test_a_plugin_blocks_a_denied_call_and_no_other(tmp_path, keyed_server, client):
    script = 'console.log(await call("fine"), await call("forbidden"));'

    assert run_plugin(tmp_path, keyed_server, keyed_server.token(), client, script) == "false true\n"


@pytest.mark.parametrize("client", PLUGIN_CALLS)
def test_a_plugin_waits_for_no_result_and_leaves_none_behind(tmp_path, keyed_server, workspace, client):
    script = """let hasWaited = false;
        setImmediate(() => (hasWaited = true));
        for (const id of ["a", "b", "c"]) await result(id);
        console.log(hasWaited);
        await end();
        process.exit();"""

    assert run_plugin(tmp_path, keyed_server, keyed_server.token(workspace=workspace), client, script) == "false\n"
    calls = keyed_server.sql("SELECT tool_use_id FROM tool_calls WHERE workspace = $1 ORDER BY id", workspace)
    assert [call_id for (call_id,) in calls] == ["a", "b", "c"]
