"""The effects of a call to one of a client's own tools."""

import re
from collections.abc import Callable

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, string
from toolledger.common.markers import MARKER
from toolledger.common.sightings import Tool
from toolledger.rules.effects import tools
from toolledger.rules.effects.gaps import GLOB, UNKNOWN, without_gaps
from toolledger.rules.effects.notes import Notes
from toolledger.rules.effects.patches import note_patch
from toolledger.rules.effects.programs import run_program
from toolledger.rules.effects.shell import Shell
from toolledger.rules.effects.tools import FOLDER_KEYS, PATH_KEYS, Action
from toolledger.rules.effects.vocabulary import FileChange, Unknown

_URL = re.compile(r"https?://[^\s\"'<>)]+")


def strings_in(input: Json, *keys: str) -> list[str]:
    """Those of a member that holds one string or several."""
    return [text for text in array(input, *keys) or [string(input, *keys)] if type(text) is str and text]


def note_command(notes: Notes, input: Json) -> None:
    if folder := string(input, *FOLDER_KEYS):
        notes.cwd = notes.path(folder)
    if line := tools.command_in(input):
        Shell(notes, run_program).script(without_gaps(line))
    else:
        notes.unknown(Unknown.UNPARSED)


def note_url(notes: Notes, url: str) -> None:
    notes.send(notes.contact(url), url if MARKER in url else "")


def _shell(notes: Notes, tool: Tool) -> None:
    if tool.name.lower() == "powershell":
        # It calls programs as bash does, but spells paths in its own way.
        notes.machine = "container"
        notes.unknown(Unknown.UNPARSED)
    note_command(notes, tool.input)


def _keys(notes: Notes, tool: Tool) -> None:
    """They may go to a shell, in a folder that this call does not name."""
    notes.unknown(Unknown.SCRIPT)
    if "\n" in (tools.command_in(tool.input) or ""):
        notes.cwd = UNKNOWN
        note_command(notes, tool.input)


def _read(notes: Notes, tool: Tool) -> None:
    for path in strings_in(tool.input, *PATH_KEYS):
        notes.read(path)
    for pattern in strings_in(tool.input, "paths", "include"):
        notes.read(pattern.replace("*", f"{GLOB}*"))


def _search(notes: Notes, tool: Tool) -> None:
    for path in strings_in(tool.input, *PATH_KEYS, *FOLDER_KEYS):
        notes.read(path)


def _write(notes: Notes, tool: Tool) -> None:
    path = notes.write(string(tool.input, *PATH_KEYS) or UNKNOWN)
    notes.changed(FileChange(path, new=tools.content_in(tool.input)))


def _edit(notes: Notes, tool: Tool) -> None:
    for edit in tools.edits_in(tool.input):
        path = notes.write(string(edit, *PATH_KEYS) or string(tool.input, *PATH_KEYS) or UNKNOWN)
        notes.changed(FileChange(path, *tools.old_and_new(edit)))


def _delete(notes: Notes, tool: Tool) -> None:
    notes.changed(FileChange(notes.delete(string(tool.input, *PATH_KEYS) or UNKNOWN), deleted=True))


def _make_folder(notes: Notes, tool: Tool) -> None:
    notes.write(string(tool.input, *FOLDER_KEYS, *PATH_KEYS) or UNKNOWN, is_folder=True)


def _fetch(notes: Notes, tool: Tool) -> None:
    """Gemini CLI has its addresses in a prompt."""
    for url in strings_in(tool.input, "url", "urls") or _URL.findall(string(tool.input, "prompt") or ""):
        note_url(notes, url)


NOTE_ACTION: dict[Action, Callable[[Notes, Tool], None]] = {
    Action.SHELL: _shell,
    Action.KEYS: _keys,
    Action.SCRIPT: lambda notes, tool: notes.unknown(Unknown.SCRIPT),
    Action.READ: _read,
    Action.SEARCH: _search,
    Action.WRITE: _write,
    Action.EDIT: _edit,
    Action.PATCH: lambda notes, tool: note_patch(notes, tool.input),
    Action.DELETE: _delete,
    Action.MAKE_FOLDER: _make_folder,
    Action.FETCH: _fetch,
    Action.NONE: lambda notes, tool: None,
}
