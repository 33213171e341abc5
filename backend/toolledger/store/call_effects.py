"""A call's place, effects and risks as its row holds them, and the keys and targets that follow from those. Pure."""

import posixpath
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

import msgspec

from toolledger.common.hashing import hash_of
from toolledger.common.places import path_in_project
from toolledger.rules.effects import Effect, EffectKind
from toolledger.store.tables.effects import Flag

SEPARATOR = "\x1f"
LETTERS = {
    EffectKind.READ: "r",
    EffectKind.WRITE: "w",
    EffectKind.DELETE: "d",
    EffectKind.PROGRAM: "x",
    EffectKind.HOST: "h",
    EffectKind.PACKAGE: "p",
}
_KINDS = {letter: kind for kind, letter in LETTERS.items()}
CHANGES = (EffectKind.WRITE, EffectKind.DELETE)
NAMED = (EffectKind.HOST, EffectKind.PACKAGE, EffectKind.PROGRAM)
RARE_FLAGS = (Flag.HOST, Flag.PACKAGE, Flag.DELETION, Flag.SENDS_DATA)
"""These have keys. A list of calls with another flag fills from the newest few hundred."""

NOT_KEPT = "not_kept"
"""Beside the rules' reasons in `effects_unknown`: the input was too large, could not be scanned or has expired."""
PARTIAL = "partial"
"""Likewise: telemetry shortened the input."""


class Derived(NamedTuple):
    """Columns of `tool_calls`."""

    project: str | None
    cwd: str | None
    root: str | None
    branch: str | None
    machine: str | None
    effects: str | None
    effects_unknown: str | None
    effect_flags: int
    risks: list[str] | None


class Target(NamedTuple):
    """Names a row of `effect_targets`."""

    project: str
    kind: str
    name: str

    @property
    def folder(self) -> "Target":
        """The top folder has no name. What lies outside the project's root is under its `/` and `~`."""
        parent = posixpath.dirname(self.name)
        return Target(self.project, "folder", "" if parent == self.name else parent)

    def key(self, workspace: str) -> int:
        return key_of(workspace, "target", *self)

    def scope(self, workspace: str) -> int:
        is_in_folder = self.kind in ("file", "folder") and self.name
        return self.folder.key(workspace) if is_in_folder else key_of(workspace, "list", self.project, self.kind)


class TargetChange(NamedTuple):
    project: str
    kind: str
    name: str
    call_id: UUID
    sign: int


encode_changes = msgspec.msgpack.Encoder(uuid_format="bytes").encode
decode_changes = msgspec.msgpack.Decoder(list[TargetChange]).decode


def packed(effects: Iterable[Effect]) -> str | None:
    """One text, which takes half the room of an array and which one pattern can search."""
    return SEPARATOR.join(LETTERS[kind] + target.replace(SEPARATOR, "\\x1f") for kind, target in effects) or None


def effects_of(call: Any) -> list[Effect]:
    """`call`, here and below, is anything with the columns of `Derived`."""
    return [Effect(_KINDS[one[0]], one[1:]) for one in call.effects.split(SEPARATOR)] if call.effects else []


def path_of(call: Any, target: str) -> str:
    return path_in_project(target, call.root or call.cwd)


def changed_paths(call: Any) -> set[str]:
    if not call.effect_flags & Flag.FILE_CHANGE:
        return set()
    return {path_of(call, target) for kind, target in effects_of(call) if kind in CHANGES}


@lru_cache(maxsize=4096)
def key_of(workspace: str, *parts: str) -> int:
    return int.from_bytes(hash_of(workspace, *parts)[:8], signed=True)


def effect_key(workspace: str, kind: str, target: str) -> int:
    return key_of(workspace, kind, target)


def file_key(workspace: str, project: str | None, path: str) -> int:
    return key_of(workspace, "file", project or "", path)


def risk_key(workspace: str, risk: str = "") -> int:
    """Without a name: any risk."""
    return key_of(workspace, "risk", risk)


def flag_key(workspace: str, flag: Flag) -> int:
    return key_of(workspace, "flag", str(flag.value))


def keys_of(workspace: str, call: Derived) -> set[int]:
    keys = {effect_key(workspace, *effect) for effect in effects_of(call)}
    keys.update(file_key(workspace, call.project, path) for path in changed_paths(call))
    keys.update(flag_key(workspace, flag) for flag in RARE_FLAGS if call.effect_flags & flag.value)
    if call.risks:
        keys.update(risk_key(workspace, risk) for risk in ("", *call.risks))
    return keys


def targets_of(call: Derived) -> set[tuple[str, str, str]]:
    """Each as its project, kind and name."""
    project = call.project or ""
    targets = {(project, kind.value, target) for kind, target in effects_of(call) if kind in NAMED}
    targets.update((project, "file", path) for path in changed_paths(call))
    return targets | {("", "project", project)} if project else targets
