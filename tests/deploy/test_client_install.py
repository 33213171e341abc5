"""The client side alone, as the server's own installer leaves it. It takes its libraries from the package index."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import httpx
import pytest

from tests.support.hooks import shell_call
from tests.support.machine import Machine
from tests.support.processes import eventually
from tests.support.server import NOWHERE
from toolledger.cli import CLIENT_COMMANDS, COMMANDS

pytestmark = pytest.mark.skipif(not shutil.which("curl"), reason="the installer needs curl")

MAX_BYTES = 30_000_000
RULE = '[[governance.rules]]\nname = "locked"\neffect = "write"\ntarget = "*/locked.txt"\nmode = "deny"\n'
LOADED_LATE = ("laptop.usage.following", "wires.mcp.oversize", "common.jsonparts")


class ThinMachine(Machine):
    def __init__(self, home, *, with_uv):
        super().__init__(home)
        self.program, self.tools = home / ".local/bin/toolledger", home / "tools"
        self.tools.mkdir()
        (self.tools / "python3").symlink_to(os.path.realpath(sys.executable))
        if with_uv:
            (self.tools / "uv").symlink_to(f"{sysconfig.get_path('scripts')}/uv")
        self.env["PATH"] = f"{self.tools}:{os.defpath}"

    def install(self, server):
        """With the real user's package index and cache."""
        command, env = f"curl -fsS {server.url}/install.sh | sh -s -- '{self.home}/.local'", {"PATH": self.env["PATH"]}
        return subprocess.run(command, shell=True, env=os.environ | env, capture_output=True, text=True)

    def run(self, *arguments, status=0, **options):
        done = subprocess.run([self.program, *arguments], env=self.env, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def size(self):
        return sum(path.lstat().st_blocks * 512 for path in (self.home / ".local").rglob("*"))


@pytest.fixture(scope="module")
def server(new_server):
    with new_server(RULE) as server:
        yield server


@pytest.fixture(scope="module")
def laptop(tmp_path_factory, server):
    laptop = ThinMachine(tmp_path_factory.mktemp("thin") / "home dir", with_uv=True)
    installed = laptop.install(server)
    assert (installed.returncode, installed.stderr) == (0, "")
    yield laptop
    laptop.stop_relays()


def test_it_signs_in_records_reads_and_denies_offline_within_its_size(laptop, server, workspace):
    with (
        httpx.Client(trust_env=False) as browser,
        laptop.signing_in("claude-code", "--url", server.url, "--tap", program=[laptop.program]) as (connect, address),
    ):
        browser.get(server.sign_in_link(workspace))
        browser.post(f"{address}&approve=yes")
        assert f"in the workspace {workspace}" in connect.stdout.read()
    reader = ["--token", server.token(role="reviewer", workspace=workspace)]
    saved = laptop.setting(".toolledger/connection.json")
    locked = shell_call("c2", "PreToolUse", tool_input={"command": "echo a > /srv/locked.txt"})

    assert laptop.installed_hook(shell_call("c1", "PreToolUse")) == {}
    laptop.write(".toolledger/connection.json", saved | {"url": NOWHERE})
    assert laptop.installed_hook(locked)["hookSpecificOutput"]["permissionDecision"] == "deny"
    laptop.write(".toolledger/connection.json", saved)

    eventually(lambda: "locked.txt" in laptop.run("calls", *reader))
    assert f"{server.url} needs a --token with the role reviewer" in laptop.run("usage", status=1)
    assert len(laptop.run("export", *reader).splitlines()) >= 2
    assert "installed" in laptop.run("doctor")
    prompt = {"type": "user", "sessionId": "s", "uuid": "u", "timestamp": "2026-01-01T00:00:00Z"}
    laptop.write(
        ".claude/projects/p/s.jsonl", json.dumps(prompt | {"message": {"role": "user", "content": "Go."}}) + "\n"
    )
    laptop.run("import")
    assert laptop.run("mcp", "wrap", "--", "cat", input='{"jsonrpc":"2.0","method":"hello"}\n').count("hello") == 1
    laptop.run("disconnect", "claude-code")
    assert laptop.size() < MAX_BYTES


def test_each_client_command_has_its_libraries(laptop):
    modules = [*(f"cli.{COMMANDS[name][0]}" for name in CLIENT_COMMANDS), *LOADED_LATE, "sdk"]
    imports = f"import jsonschema, {', '.join(f'toolledger.{module}' for module in modules)}"

    subprocess.run([laptop.program.resolve().with_name("python"), "-I", "-c", imports], check=True)

    listed = laptop.run("--help")
    assert {name for name in COMMANDS if f"\n  {name} " in listed} == set(CLIENT_COMMANDS)
    assert laptop.size() < MAX_BYTES


@pytest.mark.parametrize("command", ["serve", "open", "token list", "verify", "doctor --store"])
def test_a_servers_command_says_where_it_runs(laptop, command):
    said = laptop.run(*command.split(), status=1)

    assert ("only its client side is installed here" in said, "Traceback" in said) == (True, False)


def test_installing_again_restores_the_servers_files(laptop, server):
    [module] = laptop.home.glob(".local/lib/toolledger-client/lib/*/site-packages/toolledger/cli/doctor.py")
    module.unlink()

    assert laptop.install(server).returncode == 0
    assert module.exists()


def test_another_installation_is_left_alone(tmp_path, server):
    laptop = ThinMachine(tmp_path, with_uv=False)
    laptop.write(".local/bin/toolledger", "mine")

    assert "is another installation" in laptop.install(server).stderr
    assert laptop.program.read_text() == "mine"


@pytest.mark.slow
def test_it_installs_without_uv(tmp_path, server):
    laptop = ThinMachine(tmp_path / "home dir", with_uv=False)

    installed = laptop.install(server)

    assert installed.returncode == 0, installed.stderr
    assert "none is connected" in laptop.run("doctor")
    assert laptop.size() < MAX_BYTES
