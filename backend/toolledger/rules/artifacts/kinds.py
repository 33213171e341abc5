"""Which results count as files, and which as cards."""

import re
from typing import Literal

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, string
from toolledger.common.sightings import Tool
from toolledger.rules.artifacts.results import TOOL_RESULT, Normalised

ArtifactKind = Literal["file", "ui", "card", "body"]

READ_TOOLS = frozenset({"read", "read_file", "view_image"})
WRITE_TOOLS = frozenset({"write", "write_file"})
EDIT_TOOLS = frozenset({"edit", "multiedit", "notebookedit", "replace"})
PATCH_TOOLS = frozenset({"apply_patch", "patch"})

_PATH_TOOLS = READ_TOOLS | WRITE_TOOLS | EDIT_TOOLS
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: ([^\r\n]+)", re.MULTILINE)
_FILE_LEFT_BY_PATCH = re.compile(
    r"^\*\*\* (?:Add|Update) File: ([^\r\n]+)(?:\r?\n\*\*\* Move to: ([^\r\n]+))?", re.MULTILINE
)


def file_path(tool: Tool) -> str | None:
    """The file that a builtin tool read or changed; for a patch, the first."""
    if tool.server is not None:
        return None
    name = tool.name.lower()
    if name in _PATH_TOOLS:
        return string(tool.input, "file_path", "filePath", "notebook_path", "absolute_path", "path")
    return patched_file(tool.input) if name in PATCH_TOOLS else None


def written_paths(tool: Tool) -> list[str]:
    """The files that a tool which writes, edits or patches leaves behind."""
    if tool.name.lower() in PATCH_TOOLS:
        return [(moved or path).strip() for path, moved in _FILE_LEFT_BY_PATCH.findall(patch_text(tool.input))]
    return list(filter(None, [file_path(tool)]))


def patch_text(input: Json) -> str:
    if type(input) is str:
        return input
    argv = array(input, "command")
    last = argv[-1] if argv and type(argv[-1]) is str else ""
    return string(input, "command", "input", "patch", "patchText") or last


def patched_file(input: Json) -> str | None:
    found = _PATCHED_FILE.search(patch_text(input))
    return found[1] if found else None


def artifact_kind(tool: Tool, normalised: Normalised) -> ArtifactKind | None:
    """`file` counts in files, the other kinds in cards, and None in neither."""
    if tool.server is None:
        return "file" if file_path(tool) else None
    if normalised.has_ui_resource:
        return "ui"
    if normalised.type != TOOL_RESULT:
        return "card"
    return "body" if normalised.is_structured else None
