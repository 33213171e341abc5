"""What a call's input says that it does, and the conditions that find calls by it."""

import re
from collections import defaultdict
from enum import Enum

import strawberry
from sqlalchemy import Boolean, ColumnElement, Text, case, func, literal
from sqlalchemy.dialects.postgresql import array
from sqlmodel import col
from strawberry import enum_value

from toolledger.api.graph.fields import optional
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import printable
from toolledger.rules import effects as rules
from toolledger.store import call_effects
from toolledger.store.call_effects import CHANGES, LETTERS, NAMED, NOT_KEPT, PARTIAL, SEPARATOR, effect_key, flag_key
from toolledger.store.tables.calls import CallRow
from toolledger.store.tables.effects import Flag

MAX_GLOB_CHARACTERS = 1_100
MAX_GLOB_WILDCARDS = 16

_FLAG_OF_KIND = {
    rules.EffectKind.HOST: Flag.HOST,
    rules.EffectKind.PACKAGE: Flag.PACKAGE,
    rules.EffectKind.DELETE: Flag.DELETION,
}
_WILDCARDS = {"*": f"[^{SEPARATOR}]*", "?": f"[^{SEPARATOR}]"}
_UNKNOWNS: dict[str, str] = {
    **{str(reason): sentence for reason, sentence in rules.UNKNOWNS.items()},
    NOT_KEPT: "Its input is not kept.",
    PARTIAL: "Only a part of its input was reported.",
}


@strawberry.enum(description="What a call does to a target.")
class EffectKind(Enum):
    READ = enum_value("read", description="Reads a file or folder.")
    WRITE = enum_value("write", description="Creates or changes a file.")
    DELETE = enum_value("delete", description="Deletes a file or folder.")
    PROGRAM = enum_value("program", description="Runs a program, named by its base name.")
    HOST = enum_value("host", description="Contacts a host, named in lower case without port or user.")
    PACKAGE = enum_value("package", description="Installs a package, such as npm/left-pad.")


@strawberry.type(description="One thing that a call's input says it does. This is no trace of what happened.")
class Effect:
    kind: EffectKind = strawberry.field(description="What it does.")
    target: str = strawberry.field(description="To what. A path is absolute wherever the working directory is known.")
    path: str | None = strawberry.field(description="For a file, its path in the project's tree; else null.")


def effects_of(call: CallRow) -> list[Effect]:
    return [
        Effect(kind=EffectKind(kind), target=target, path=None if kind in NAMED else call_effects.path_of(call, target))
        for kind, target in call_effects.effects_of(call)
    ]


def why_unknown(call: CallRow) -> str | None:
    if call.effect_flags is None:
        return "It was recorded by an earlier release, and its effects have yet to be worked out."
    return call.effects_unknown and _UNKNOWNS.get(call.effects_unknown, call.effects_unknown)


@strawberry.input(description="Calls with one effect that meets both conditions. Attempts are included.")
class EffectFilter:
    kind: EffectKind | None = optional("What it does.")
    target: str | None = optional("A glob for the whole target: `*` is any text, `/` too, and `?` one character.")

    @property
    def _kinds(self) -> list[rules.EffectKind]:
        return [rules.EffectKind(str(self.kind.value))] if self.kind else list(rules.EffectKind)

    def condition(self) -> ColumnElement[bool]:
        glob = printable("*" if self.target is None else self.target)
        if len(glob) > MAX_GLOB_CHARACTERS or glob.count("*") > MAX_GLOB_WILDCARDS:
            raise BadInput(f"a glob has at most {MAX_GLOB_CHARACTERS:,} characters and {MAX_GLOB_WILDCARDS} stars")
        letters: defaultdict[str, str] = defaultdict(str)
        for kind in self._kinds:
            letters[_as_stored(kind, glob)] += LETTERS[kind]
        wanted = "|".join(f"[{kinds}]{_pattern(spelling)}" for spelling, kinds in letters.items())
        return col(CallRow.effects).regexp_match(f"(^|{SEPARATOR})(?:{wanted})($|{SEPARATOR})")

    def keys(self, workspace: str) -> list[int]:
        """Each matching call has one of these. Empty where no key narrows the search."""
        if self.target is not None and _WILDCARDS.keys().isdisjoint(self.target):
            return [effect_key(workspace, kind, _as_stored(kind, printable(self.target))) for kind in self._kinds]
        flag = _FLAG_OF_KIND.get(self._kinds[0]) if self.kind else None
        return [flag_key(workspace, flag)] if flag else []


def _as_stored(kind: rules.EffectKind, target: str) -> str:
    return target.lower() if kind is rules.EffectKind.HOST else target


def _pattern(glob: str) -> str:
    return "".join(_WILDCARDS.get(character) or re.escape(character) for character in glob)


def names_changed_file(path: str) -> ColumnElement[bool]:
    """Whether the call writes or deletes what has this path in its project's tree."""
    root = func.coalesce(CallRow.root, CallRow.cwd)
    inside = root if path == "." else func.rtrim(root, "/", type_=Text) + f"/{path}"
    is_outside = ~func.starts_with(f"{path}/", func.rtrim(root, "/", type_=Text) + "/", type_=Boolean)
    as_given = case((root.is_(None) | is_outside, literal(path, Text)))
    spellings = [literal(LETTERS[kind], Text) + target for kind in CHANGES for target in (inside, as_given)]
    return func.string_to_array(CallRow.effects, SEPARATOR).bool_op("&&")(array(spellings))
