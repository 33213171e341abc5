"""What a client's planner works with: the user's files as they would be without toolledger, and the edits wanted."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

from toolledger.common.jsondoc import Json
from toolledger.laptop.connect.files import Action, Edit, Files, SettingsFile
from toolledger.laptop.connect.formats import WHOLE_FILE
from toolledger.laptop.connect.hook_entries import Hooks
from toolledger.laptop.connect.server import Server


def client_directory(environ: Mapping[str, str], variable: str, default: str) -> Path:
    """Where a client keeps its settings: named by its own variable, or else under the home directory."""
    return Path(environ.get(variable) or Path.home() / default).expanduser().absolute()


@dataclass(slots=True)
class Setup:
    client: str
    server: Server
    gateway: bool
    tap: bool
    program: str
    """The full path of `toolledger`, which need not be on the client's PATH."""
    hook_program: str
    """What hooks run: the launcher, or `program` itself."""
    environ: Mapping[str, str]
    files: Files
    vantage: str = "hooks"
    """What the edits that are now being made serve."""
    edits: list[Edit] = field(default_factory=list)
    added_servers: dict[str, str] = field(default_factory=dict)
    """The URLs, by name, that a local server's tap is to learn."""
    routed_providers: list[str] = field(default_factory=list)
    tapped_servers: list[str] = field(default_factory=list)
    wrapped_servers: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was left alone, and why."""
    to_do: dict[str, str] = field(default_factory=dict)
    """What the user must do before a vantage point works."""
    gaps: dict[str, list[str]] = field(default_factory=dict)
    """What undoes a vantage point in other projects."""
    former_edits: list[Edit] = field(default_factory=list)
    """Those of the last `connect`."""
    trusted_commands: dict[str, str] = field(default_factory=dict)
    """By the hash under which the client noted its trust, each hook command that has since been replaced."""
    proxy_obstacle: str | None = None
    """Why the client itself cannot reach the server. Hooks can, as they run our own program."""

    @property
    def url(self) -> str:
        return self.server.connection.url

    @property
    def token(self) -> str:
        return self.server.connection.token

    @property
    def hook_command(self) -> str:
        return shlex.join([self.hook_program, "hook", self.client])

    def directory(self, variable: str, default: str) -> Path:
        return client_directory(self.environ, variable, default)

    def ask_user(self, step: str) -> None:
        self.to_do[self.vantage] = f"{self.to_do.get(self.vantage, '')} {step}".lstrip()

    def set(self, file: SettingsFile, *path: str, to: Json) -> None:
        self.edits.append(Edit(str(file.path), path, to, Action.SET, self.vantage))

    def prepend(self, file: SettingsFile, *path: str, items: list[Json]) -> None:
        self.edits.append(Edit(str(file.path), path, items, Action.PREPEND, self.vantage))

    def add_hooks(self, file: SettingsFile, hooks: Hooks, *, version: int | None = None) -> None:
        """`version` is for a format whose files must name theirs."""
        if version and not file.get():
            self.edits.append(Edit(str(file.path), ("version",), version, Action.REQUIRE))
        covered = []
        for event, entry in hooks.items():
            existing = json.dumps(file.get("hooks", event))
            if f" hook {self.client}" in existing or f"/hooks/{self.client}" in existing:
                covered.append(event)
            else:
                self.edits.append(Edit(str(file.path), ("hooks", event), [entry], Action.APPEND))
        if covered:
            self.notes.append(
                f"Your own hooks in {file.path} already report {', '.join(covered)}. A second hook would report each "
                "call twice, so remove those and connect again to get hooks that outlast a stopped server."
            )

    def add_plugin(self, path: Path, source: str) -> None:
        """Install a script from `plugins/`, after the part that all of them share."""
        scripts = resources.files(__package__) / "plugins"
        command = f"const COMMAND = {json.dumps([self.hook_program, 'hook', self.client])};\n"
        head = f"// Written by `toolledger connect {self.client}`; `toolledger disconnect {self.client}` removes it.\n"
        parts = [head, command, (scripts / "report.js").read_text(), (scripts / source).read_text()]
        self.set(self.files[path], WHOLE_FILE, to="\n".join(parts))
