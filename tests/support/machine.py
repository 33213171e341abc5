"""A developer's home directory, and the commands that they run in it."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager, suppress

import psutil
from click.testing import CliRunner

from tests.support.processes import eventually
from tests.support.server import TOOLLEDGER
from toolledger.cli.group import toolledger
from toolledger.laptop.connect.files import SettingsFile
from toolledger.laptop.spool import Connection


class Machine:
    """Nothing of the real user's environment or settings is visible from here."""

    def __init__(self, home):
        home.mkdir(parents=True, exist_ok=True)
        self.home, self.env = home, {"HOME": str(home), "PATH": os.environ["PATH"], "USER": "dev-1"}

    def run(self, *arguments, status=0):
        result = CliRunner().invoke(
            toolledger, [*map(str, arguments)], env=dict.fromkeys(os.environ) | self.env, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result.output

    def connect(self, client, server, token, *flags):
        return self.run("connect", client, "--url", server.url, "--token", token, *flags)

    @contextmanager
    def signing_in(self, *arguments, program=TOOLLEDGER):
        """A `connect` that waits for approval, and the address that it shows."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen([*program, "connect", *arguments], env=self.env, text=True, **pipes) as process:
            try:
                yield process, next(line.strip() for line in process.stdout if "/auth/device" in line)
            finally:
                process.kill()

    def start_hook(self, client, *arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*TOOLLEDGER, "hook", client, *arguments], env=self.env, text=True, **pipes)

    def hook(self, client, payload, *arguments):
        """The hook command's answer."""
        process = self.start_hook(client, *arguments)
        answer, errors = process.communicate(json.dumps(payload), timeout=60)
        assert process.returncode == 0, errors
        return json.loads(answer)

    def hook_command(self):
        """As `connect` wrote it for Claude Code."""
        return self.setting(".claude/settings.json", "hooks", "PreToolUse")[0]["hooks"][0]["command"]

    def installed_hook(self, payload):
        """Its answer. It starts a relay, which `stop_relays` ends."""
        body, command = json.dumps(payload).encode(), self.hook_command()
        return json.loads(subprocess.check_output(command, shell=True, input=body, env=self.env, timeout=60))

    def relays(self):
        """The processes of those that take hooks."""
        found = []
        for door in self.home.glob(".toolledger/relays/*/door"):
            with suppress(OSError, ValueError, psutil.Error):
                os.close(os.open(door, os.O_WRONLY | os.O_NONBLOCK))
                found.append(psutil.Process(int(door.with_name("pid").read_text())))
        return found

    def stop_relays(self):
        relays = self.relays()
        for relay in relays:
            with suppress(psutil.NoSuchProcess):
                relay.terminate()
        eventually(lambda: not any(map(self.is_alive, relays)))
        shutil.rmtree(self.home / ".toolledger/relays", ignore_errors=True)

    @staticmethod
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE
        return False

    @property
    def connection(self):
        return Connection.load(str(self.home / ".toolledger" / "connection.json"))

    def write(self, name, content):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")

    def setting(self, name, *path):
        return SettingsFile(self.home / name).get(*path)

    def settings(self):
        """Every file but toolledger's own."""
        files = (path for path in self.home.rglob("*") if path.is_file() and ".toolledger" not in path.parts)
        return {str(path.relative_to(self.home)): path.read_text() for path in files}
