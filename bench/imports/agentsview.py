"""agentsview, with a home folder of its own and no network."""

import json
import subprocess

from bench.peers.install import installed

_SETTINGS = {"AGENTSVIEW_TELEMETRY_ENABLED": "0", "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1", "AGENTSVIEW_NO_DAEMON": "1"}


class Agentsview:
    def __init__(self, home, history, program=None):
        # The package's script only starts this program, and would add Python's start to its time.
        self._program = program or next(installed("agentsview").glob("venv/lib/*/site-packages/agentsview/bin/*"))
        self._environment = _SETTINGS | {"HOME": str(home), "CLAUDE_PROJECTS_DIR": str(history)}
        home.mkdir()

    def sync(self):
        self._run("sync")

    def microdollars(self):
        return json.loads(self._run("usage", "daily", "--all", "--offline", "--json"))["totals"]["totalCost"][
            "microdollars"
        ]

    def _run(self, *arguments):
        command = ["/usr/bin/unshare", "--map-current-user", "--net", self._program, *arguments]
        return subprocess.run(command, env=self._environment, capture_output=True, check=True).stdout
