"""The real `toolledger serve`, as a process."""

import os
import subprocess
import sys

import httpx

from tests.support.postgres import run, sql
from tests.support.processes import eventually
from toolledger.cli import local
from toolledger.common.locations import running_server_url
from toolledger.common.principal import Principal, Role
from toolledger.store.embedded import EmbeddedPostgres
from toolledger.store.packing import unpacked

TOOLLEDGER = [sys.executable, "-m", "toolledger"]
NOWHERE = "http://127.0.0.1:9"
PROVIDERS = ("anthropic", "openai", "gemini", "vertex")


def environment(**extra):
    """This process's environment, without the developer's own settings and provider keys."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("TOOLLEDGER_") and not k.endswith("_API_KEY")}
    return kept | {name: str(value) for name, value in extra.items()}


def toolledger(*arguments, env=None, **options):
    """Run a command to its end."""
    command = [*TOOLLEDGER, *map(str, arguments)]
    return subprocess.run(command, env=environment(**env or {}), capture_output=True, text=True, **options)


def bearer(token):
    return {"authorization": f"Bearer {token}"}


class Server:
    """`with Server(folder, database_url, config) as server:`. With no URL it runs a PostgreSQL of its own.

    A provider that `config` leaves out points at a closed port on loopback, never at its real address.
    """

    def __init__(self, folder, database_url=None, config="", *, arguments=(), env=None, port=0, program=TOOLLEDGER):
        folder.mkdir(parents=True, exist_ok=True)
        self.data_dir, self.config_file, self.log_file = folder / "data", folder / "config.toml", folder / "serve.log"
        self.database_url, self.port, self._program = database_url, port, program
        self._arguments, self._env, self._tokens = [*map(str, arguments)], env or {}, {}
        unnamed = [name for name in PROVIDERS if f"[providers.{name}]" not in config]
        self.config_file.write_text(config + "".join(f'\n[providers.{n}]\nbase_url = "{NOWHERE}"' for n in unnamed))

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self.http.close()
        if not self.database_url:
            with EmbeddedPostgres(self.data_dir):  # leaving stops a PostgreSQL that outlived a killed server
                pass

    def start(self):
        command = [*self._program, "serve", "--data-dir", self.data_dir, "--config", self.config_file]
        command += ["--port", str(self.port), *self._arguments]
        command += ["--database-url", self.database_url] if self.database_url else []
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(command, env=environment(**self._env), stdout=log, stderr=log)
        announced = eventually(lambda: self._alive() and running_server_url(self.data_dir), 150)
        self.port = self.port or httpx.URL(announced).port
        self.url = f"http://127.0.0.1:{self.port}"
        if not hasattr(self, "http"):
            self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        eventually(lambda: self._alive() and self.is_healthy(), 150)

    def stop(self):
        self.process.terminate()
        return self.process.wait(90)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        """Start again on the same port and data, after a stop unless it was killed."""
        self.stop()
        self.start()

    def is_healthy(self):
        try:
            return self.http.get("/healthz").status_code == 200
        except httpx.TransportError:
            return False

    @property
    def log(self):
        return self.log_file.read_text()

    def token(self, user="dev-1", role="client", workspace="default"):
        """The same token each time for the same three."""
        principal = Principal(workspace, user, Role(role))
        if principal not in self._tokens:
            self._tokens[principal] = self.issue(principal).token
        return self._tokens[principal]

    def issue(self, principal, **options):
        async def issue():
            async with local.open_auth(self.data_dir, self.database_url) as auth:
                return await auth.issue(principal, by="tests", **options)

        return run(issue())

    def headers(self, user="dev-1", role="client", workspace="default"):
        return bearer(self.token(user, role, workspace))

    def sign_in_link(self, workspace="default", user="admin-1"):
        return run(local.sign_in_link(self.data_dir, self.url, workspace, user=user))

    def graphql(self, query, variables=None, *, workspace="default", token=None):
        """The answer's data, asked as an admin of the workspace unless a token is given. Errors fail the test."""
        headers = bearer(token or self.token("admin-1", "admin", workspace))
        response = self.http.post("/graphql", json={"query": query, "variables": variables}, headers=headers)
        assert response.status_code == 200, response.text
        assert "errors" not in response.json(), response.text
        return response.json()["data"]

    def cli(self, *arguments, env=None, **options):
        """Run a command on this server's data directory."""
        own = {"TOOLLEDGER_DATA_DIR": self.data_dir, "HOME": self.data_dir.parent}
        return toolledger(*arguments, env=own | (env or {}), **options)

    def sql(self, statement, *arguments):
        with local.store_url(self.data_dir, self.database_url) as url:
            return sql(url, statement, *arguments)

    def stored_bodies(self, workspace=None):
        """The text of each body that is not in chunks. A search of the rows would miss those that are compressed."""
        query = "SELECT body FROM artifact_payloads WHERE body IS NOT NULL AND ($1::text IS NULL OR workspace = $1)"
        return [unpacked(body).decode() for (body,) in self.sql(query, workspace)]

    def _alive(self):
        assert self.process.poll() is None, f"the server ended:\n{self.log}"
        return True
