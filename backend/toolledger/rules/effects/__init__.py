"""What a call does, by what its input says: files, programs, hosts and packages, and the risks among them.

Nothing here touches a disk or a network, and no input raises an error. `tools` is the table of the clients' own tools,
`shell` follows a command line, and `programs` has the tables of what each program does with its arguments.
"""

from toolledger.common.jsondoc import Json
from toolledger.common.sightings import Tool
from toolledger.rules.effects.builtin_calls import NOTE_ACTION
from toolledger.rules.effects.mcp_calls import note_mcp_call
from toolledger.rules.effects.notes import Notes, TooLarge
from toolledger.rules.effects.tools import Action, action_of, command_line, file_path, tools_that
from toolledger.rules.effects.vocabulary import (
    RISKS,
    UNKNOWNS,
    Doings,
    Effect,
    EffectKind,
    FileChange,
    RaisedRisk,
    Risk,
    Unknown,
)

__all__ = [
    "EDITION",
    "RISKS",
    "UNKNOWNS",
    "Action",
    "Doings",
    "Effect",
    "EffectKind",
    "FileChange",
    "RaisedRisk",
    "Risk",
    "Unknown",
    "action_of",
    "command_line",
    "file_changes",
    "file_path",
    "of_call",
    "tools_that",
]

EDITION = "2"
"""Change it when the same call would get other effects or risks: stored calls are then read again."""


def of_call(tool: Tool, cwd: str | None = None, root: str | None = None, annotations: Json = None) -> Doings:
    """`root` is the project's folder, and defaults to `cwd`. `annotations` are an MCP tool's."""
    return _noted(tool, cwd, root, annotations).doings()


def file_changes(tool: Tool, cwd: str | None = None) -> list[FileChange]:
    """The changes whose text the input holds. Their paths are those of the call's effects."""
    return _noted(tool, cwd, None, None).changes


def _noted(tool: Tool, cwd: str | None, root: str | None, annotations: Json) -> Notes:
    notes = Notes(cwd, root)
    try:
        if action := action_of(tool):
            NOTE_ACTION[action](notes, tool)
        else:
            note_mcp_call(notes, tool, annotations)
    except TooLarge:
        notes.unknown(Unknown.TOO_LARGE)
    return notes
