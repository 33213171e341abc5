"""The edits that are wanted in one client's settings, a user's or the system's."""

import json
import shlex
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

from toolledger.common.jsondoc import Json
from toolledger.laptop.connect.files import Action, Edit, Files, SettingsFile
from toolledger.laptop.connect.formats import WHOLE_FILE
from toolledger.laptop.connect.hook_entries import Hooks


@dataclass(slots=True, kw_only=True)
class Draft:
    client: str
    hook_program: str
    """What hooks run: the launcher, or `program` itself."""
    files: Files
    vantage: str = "hooks"
    """What the edits that are now being made serve."""
    edits: list[Edit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was left alone, and why."""
    former_edits: list[Edit] = field(default_factory=list)
    """Those of the last `connect`."""

    @property
    def hook_command(self) -> str:
        return shlex.join([self.hook_program, "hook", self.client])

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
