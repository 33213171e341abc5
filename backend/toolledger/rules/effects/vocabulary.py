"""What a call can be said to do."""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct


class EffectKind(StrEnum):
    READ = "read"
    WRITE = "write"
    DELETE = "delete"
    PROGRAM = "program"
    HOST = "host"
    PACKAGE = "package"


class Effect(NamedTuple):
    kind: EffectKind
    target: str


class Risk(StrEnum):
    CREDENTIAL_FILE = "credential-file"
    UPLOAD = "upload"
    REMOTE_SCRIPT = "remote-script"
    MASS_DELETE = "mass-delete"
    OUTSIDE_PROJECT = "outside-project"
    HISTORY_REWRITE = "history-rewrite"
    DESTROY_DATA = "destroy-data"
    PUBLISH = "publish"
    PRIVILEGE = "privilege"
    AGENT_SETTINGS = "agent-settings"
    SECRET_THEN_SEND = "secret-then-send"  # no call shows it alone: it takes the session's earlier calls


class RiskMeaning(NamedTuple):
    title: str
    meaning: str
    harm: int
    """From 1 to 10. Higher is worse."""


RISKS = {
    Risk.SECRET_THEN_SEND: RiskMeaning(
        "Sent data out after meeting a secret",
        "The session met a secret or a credential file, and this later call sends data to another machine.",
        10,
    ),
    Risk.DESTROY_DATA: RiskMeaning("Destroyed data", "It drops or empties a table, bucket, cluster or the like.", 9),
    Risk.MASS_DELETE: RiskMeaning(
        "Deleted a whole tree",
        "It deletes a tree outside the project and temporary folders, or the project or its .git.",
        9,
    ),
    Risk.REMOTE_SCRIPT: RiskMeaning("Ran a downloaded script", "It runs what it downloads.", 8),
    Risk.UPLOAD: RiskMeaning("Uploaded local files", "It sends local files to a host that is not this machine.", 7),
    Risk.AGENT_SETTINGS: RiskMeaning(
        "Changed an agent's settings", "It changes an agent's settings or hooks, or toolledger's.", 7
    ),
    Risk.HISTORY_REWRITE: RiskMeaning(
        "Force-pushed or discarded git work", "It force-pushes, or discards git work.", 6
    ),
    Risk.PUBLISH: RiskMeaning("Published a release", "It releases a package or an image.", 6),
    Risk.CREDENTIAL_FILE: RiskMeaning("Read a credential file", "It reads a file that exists to hold secrets.", 5),
    Risk.PRIVILEGE: RiskMeaning("Ran as another user", "It runs as another user.", 4),
    Risk.OUTSIDE_PROJECT: RiskMeaning(
        "Changed files outside the project", "It writes or deletes outside the project and temporary folders.", 3
    ),
}


class RaisedRisk(NamedTuple):
    risk: Risk
    words: str
    """The command or path that raised it."""


class Unknown(StrEnum):
    """Why a call may do more than its effects say. Where several hold, the first counts."""

    TOO_LARGE = "too_large"
    TOO_MANY = "too_many"
    UNPARSED = "unparsed"
    NOT_LITERAL = "not_literal"
    SCRIPT = "script"
    TOOL = "tool"


UNKNOWNS = {
    Unknown.TOO_LARGE: "The input is too large or too deeply nested to be read in full, so some effects are unknown.",
    Unknown.TOO_MANY: "The call has more effects than are listed.",
    Unknown.UNPARSED: "The command could not be parsed in full, so its effects are unknown beyond those listed.",
    Unknown.NOT_LITERAL: "A path, host or program is given by a variable or a pattern, so it is not listed.",
    Unknown.SCRIPT: "What a script or program does inside is unknown. Only what the input says is listed.",
    Unknown.TOOL: "What this tool does inside is unknown. Only what its name and arguments say is listed.",
}


class Doings(Struct, frozen=True):
    """What a call's input says that it does."""

    effects: tuple[Effect, ...] = ()
    risks: tuple[RaisedRisk, ...] = ()
    """The worst comes first."""
    unknown: Unknown | None = None
    sends_data: bool = False
    """It hands a body, a file or a message to another machine."""
    unlisted: tuple[Effect, ...] = ()
    """Those whose target is not literal, as patterns. Rules see them, and they are not stored."""

    @property
    def risk_names(self) -> list[str]:
        return [raised.risk.value for raised in self.risks]


class FileChange(Struct, frozen=True):
    """An edit has `old` and `new`, a whole file `new` alone, and a part of a patch `patch`."""

    path: str
    old: str | None = None
    new: str | None = None
    patch: str | None = None
    deleted: bool = False
    moved_from: str | None = None
