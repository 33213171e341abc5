"""A developer's machine with one real client on it. The client sees a throw-away home, and nothing but loopback."""

import os
import re
import signal
import subprocess
from abc import ABC, abstractmethod
from contextlib import contextmanager, suppress
from pathlib import Path

from live.model import Call
from tests.support.machine import Machine

INSTALLED = Path(os.environ.get("CLIENTS_DIR", ".clients")).absolute()
NODE_BIN = INSTALLED / "node22/node_modules/.bin"
OWN_KEY = "the-developers-own-key"
SERVERS_KEY = "the-servers-key"
RUN_SECONDS = 90
_SESSION = re.compile(r'"(?:session_id|thread_id|sessionID|sessionId)":"([^"]+)"|"type":"session".*?"id":"([^"]+)"')


class Laptop(Machine, ABC):
    """A subclass says how its client is set up with a key of the developer's own, and what its tools are called."""

    client: str
    package: str
    program: str
    shell_tool: str
    mcp_tool = "mcp__{}__{}"
    wrapper = ()
    """The start of the command that runs the client."""

    def __init__(self, home, model, proxy):
        super().__init__(home)
        self.model, self.project = model, home / "project"
        self.project.mkdir()
        (home / "tmp").mkdir()
        self.env |= {
            "PATH": f"{NODE_BIN}:/usr/bin:/bin",
            "PWD": str(self.project),
            "TMPDIR": str(home / "tmp"),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "dumb",
            "HTTP_PROXY": proxy.url,
            "HTTPS_PROXY": proxy.url,
            "NO_PROXY": "127.0.0.1,localhost",
            "DO_NOT_TRACK": "1",
            "npm_config_offline": "true",
        }
        subprocess.run(["git", "init", "--quiet"], cwd=self.project, env=self.env, check=True)
        self.set_up()

    @abstractmethod
    def set_up(self): ...

    @abstractmethod
    def arguments(self, prompt, session):
        """For one prompt without a terminal, in a new session unless one is named."""

    @abstractmethod
    def file_calls(self, path, text, old, new):
        """Calls that write a file, edit it, read it and search it."""

    @abstractmethod
    def continue_arguments(self, prompt):
        """For one prompt in the session that the client itself lists first."""

    @abstractmethod
    def give_up_after(self, seconds):
        """Shorten the client's patience with a silent provider."""

    @abstractmethod
    def add_mcp_server(self, name, program, arguments): ...

    def mcp_call(self, server, tool, arguments):
        return Call(self.mcp_tool.format(server, tool), arguments)

    def shell(self, command):
        return Call(self.shell_tool, {"command": command, "description": "Run it"})

    def mark(self, word):
        """A call that leaves proof of its run."""
        return self.shell(f"echo {word} | tee -a .ran")

    def marks(self):
        path = self.project / ".ran"
        return path.read_text().split() if path.exists() else []

    def join(self, server, workspace, *flags):
        return self.connect(self.client, server, server.token(workspace=workspace), *flags)

    def leave(self):
        self.run("disconnect", self.client)

    def ask(self, *turns, prompt="Go.", session=None):
        """Play the turns to their end, and return the session's id."""
        self.model.play(*turns)
        return self.session_of(self.arguments(prompt, session))

    def session_of(self, arguments):
        status, output = self.finish(arguments)
        assert status == 0, output[-3000:]
        return "".join(_SESSION.search(output).groups(""))

    def finish(self, arguments):
        with self.start(arguments) as process:
            output, _ = process.communicate(timeout=RUN_SECONDS)
        return process.returncode, output

    @contextmanager
    def start(self, arguments, terminal=None):
        command = [*self.wrapper, INSTALLED / self.client / "node_modules/.bin" / self.program, *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        pipes = dict.fromkeys(pipes, terminal) if terminal else pipes
        with subprocess.Popen(
            command, cwd=self.project, env=self.env, text=True, start_new_session=True, **pipes
        ) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
