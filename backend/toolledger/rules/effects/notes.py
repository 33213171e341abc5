"""Gathers one call's effects, and raises the risks that follow from a path or a host alone."""

import re
from typing import Literal

from toolledger.common.jsondoc import printable
from toolledger.rules.effects.gaps import FILE, GLOB, as_pattern, has_gap
from toolledger.rules.effects.hosts import host_in, is_this_machine
from toolledger.rules.effects.places import is_absolute, project_at, resolve
from toolledger.rules.effects.special_files import holds_credentials, is_agent_settings
from toolledger.rules.effects.vocabulary import RISKS, Doings, Effect, EffectKind, FileChange, RaisedRisk, Risk, Unknown

MAX_EFFECTS = 200
MAX_TARGET = 1024
MAX_WORDS = 200
MAX_WORK = 2_000_000
"""Counted in characters, with a fixed price for each step."""

STEP = 100

_NOT_A_FILE = re.compile(r"/dev/(?:null|zero|full|u?random|tty|std(?:in|out|err)|fd/\d+|pts/\d+)|/proc/self/fd/\d+")
_UNKNOWNS = list(Unknown)
_RISKS = list(RISKS)


class TooLarge(Exception):
    """Reading the input has taken all the work that it may."""


class Notes:
    def __init__(self, cwd: str | None, root: str | None) -> None:
        self.cwd = resolve(cwd, None) if cwd else None
        self.project = project_at(root or cwd)
        self.machine: Literal["here", "remote", "container"] = "here"
        """Where the command in hand runs. Paths elsewhere are not this machine's files."""
        self.words = ""
        """The part of the input that is being read."""
        self.sends_data = False
        self.changes: list[FileChange] = []
        self._effects: dict[Effect, None] = {}
        self._unlisted: dict[Effect, None] = {}
        self._risks: dict[Risk, str] = {}
        self._unknowns: set[Unknown] = set()
        self._work = 0

    def doings(self) -> Doings:
        return Doings(
            tuple(self._effects),
            tuple(RaisedRisk(risk, self._risks[risk]) for risk in sorted(self._risks, key=_RISKS.index)),
            min(self._unknowns, key=_UNKNOWNS.index, default=None),
            self.sends_data,
            tuple(self._unlisted),
        )

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise TooLarge

    def unknown(self, why: Unknown) -> None:
        self._unknowns.add(why)

    def risk(self, risk: Risk, words: str = "") -> None:
        if risk not in self._risks:
            words = self.words or words
            line = printable(" ".join(words[: 4 * MAX_WORDS].replace(GLOB, "").split()))
            self._risks[risk] = line if len(line) <= MAX_WORDS else line[: MAX_WORDS - 1] + "…"

    def effect(self, kind: EffectKind, target: str) -> None:
        effects = self._effects
        if has_gap(target) or len(target := printable(target)) > MAX_TARGET:
            self.unknown(Unknown.NOT_LITERAL)
            effects, target = self._unlisted, as_pattern(target[:MAX_TARGET])
        if len(effects) < MAX_EFFECTS:
            effects[Effect(kind, target)] = None
        elif (kind, target) not in effects:
            self.unknown(Unknown.TOO_MANY)

    def path(self, path: str) -> str:
        resolved = resolve(path, self.cwd)
        self.spend(STEP + len(resolved))
        return resolved

    def read(self, path: str) -> str:
        """Like `write` and `delete`, it gives the resolved path."""
        path = self.path(path)
        if self._is_file(path):
            self.effect(EffectKind.READ, path)
            if holds_credentials(self.project.from_home(path)[-MAX_TARGET:]):
                self.risk(Risk.CREDENTIAL_FILE, path)
        return path

    def write(self, path: str, *, is_folder: bool = False) -> str:
        return self._change(EffectKind.WRITE, path, may_be_settings=not is_folder)

    def delete(self, path: str, *, is_tree: bool = False) -> str:
        path = self._change(EffectKind.DELETE, path, may_be_settings=True)
        if is_tree and self._is_vital(path[:MAX_TARGET]):
            self.risk(Risk.MASS_DELETE, path)
        return path

    def _is_vital(self, tree: str) -> bool:
        if self.machine == "here":
            return self.project.is_vital(tree)
        return self.machine == "remote" and bool(is_absolute(tree)) and project_at(None).is_vital(tree)

    def _change(self, kind: EffectKind, path: str, *, may_be_settings: bool) -> str:
        path = self.path(path)
        if self._is_file(path):
            self.effect(kind, path)
            if self.project.is_outside(path):
                self.risk(Risk.OUTSIDE_PROJECT, path)
            if may_be_settings and is_agent_settings(path[-MAX_TARGET:]):
                self.risk(Risk.AGENT_SETTINGS, path)
        return path

    def _is_file(self, path: str) -> bool:
        return self.machine == "here" and not _NOT_A_FILE.fullmatch(path)

    def changed(self, change: FileChange) -> None:
        if self._is_file(change.path) and not has_gap(change.path):
            self.changes.append(change)

    def contact(self, address: str) -> str | None:
        """Gives the address's host."""
        self.spend(STEP)
        if host := host_in(address[:MAX_TARGET]):
            self.effect(EffectKind.HOST, host)
        return host

    def send(self, host: str | None, data: str) -> None:
        if data and host and not is_this_machine(host):
            self.sends_data = True
            if FILE in data and self.machine == "here":
                self.risk(Risk.UPLOAD)
