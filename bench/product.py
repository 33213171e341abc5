"""toolledger as a user runs it: one worker, its own PostgreSQL and default settings, with the mock upstream."""

import shutil
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from bench import usage
from bench.load import MAX_SECONDS, WrongAnswer
from tests.support.server import PROVIDERS, Server
from toolledger.store.embedded import EmbeddedPostgres

STUCK_SECONDS = 60

_ROUTE = '[[routes]]\nmodel = "gemini-*"\nprovider = "gemini"\n'
_BACKLOG = """SELECT count(*), (SELECT count(*) FROM stale_ranges) + (SELECT count(*) FROM target_changes)
    FROM tool_calls WHERE workspace = 'default'
    AND change > COALESCE((SELECT max(change) FROM follower_places WHERE follower = 'search'), 0)"""


@contextmanager
def scratch(options):
    options.folder.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=options.folder, prefix="run-"))
    folder.chmod(0o755)  # under root, PostgreSQL runs as another user
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


class Product(Server):
    name = "toolledger"

    def __init__(self, folder, mock, config="", *, provider=None, **options):
        config += _ROUTE + f'[mcp.servers.mock]\nurl = "{mock}/mcp"\n'
        config += "".join(f'[providers.{name}]\nbase_url = "{provider or mock}"\n' for name in PROVIDERS)
        super().__init__(folder, None, config, env={f"{name.upper()}_API_KEY": "mock" for name in PROVIDERS}, **options)

    def client(self, user="dev-1"):
        return self.headers(user) | {"user-agent": "claude-cli/2.0.0"}

    @property
    def reviewer(self):
        return self.headers("reviewer-1", "reviewer")

    def processes(self):
        """The server's, and PostgreSQL's."""
        postmaster = EmbeddedPostgres(self.data_dir).pid
        return usage.family(self.process.pid, [postmaster]), usage.family(postmaster)

    def value(self, statement, *arguments):
        return self.sql(statement, *arguments)[0][0]

    def backlog(self):
        """The calls that the search index has yet to reach, and the ranges that the rollup has yet to count."""
        return tuple(self.sql(_BACKLOG)[0])

    def settle(self):
        """Wait until there is no backlog. Returns how long that took."""
        started = moved = time.perf_counter()
        last = None
        while any(backlog := self.backlog()):
            if backlog != last:
                last, moved = backlog, time.perf_counter()
            if time.perf_counter() > min(moved + STUCK_SECONDS, started + MAX_SECONDS):
                raise RuntimeError(f"the search index and the rollup are stuck at {backlog}: {self.log[-300:]}")
            time.sleep(0.5)
        return time.perf_counter() - started

    def check_holds(self, user, actors):
        """Returns the number of calls, if the ledger holds exactly those that the user's actors were answered for."""
        owed = sum(actor.calls for actor in actors)
        held = self.value("SELECT count(*) FROM tool_calls WHERE workspace = 'default' AND user_name = $1", user)
        if held != owed:
            raise WrongAnswer(f"{owed:,} calls of {user} were acknowledged, and the ledger holds {held:,}")
        return held
