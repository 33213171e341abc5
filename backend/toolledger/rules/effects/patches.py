"""The patch format of Codex, which OpenCode and Copilot use too."""

import re
from itertools import chain, pairwise

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, string
from toolledger.rules.effects.notes import Notes
from toolledger.rules.effects.vocabulary import FileChange

_FILE = re.compile(
    r"^\*\*\* (Add|Update|Delete) File: ([^\r\n]+)(?:\r?\n\*\*\* Move to: ([^\r\n]+))?(?:\r?\n)?", re.MULTILINE
)
_FRAME = re.compile(r"^\*\*\* End (?:Patch|of File)\r?$\n?", re.MULTILINE)
_ADDED_MARK = re.compile(r"^\+", re.MULTILINE)


def patch_text(input: Json) -> str:
    if type(input) is str:
        return input
    argv = array(input, "command")
    last = argv[-1] if argv and type(argv[-1]) is str else ""
    return string(input, "command", "input", "patch", "patchText") or last


def patched_file(input: Json) -> str | None:
    """The first file of a patch."""
    found = _FILE.search(patch_text(input))
    return found[2] if found else None


def note_patch(notes: Notes, input: Json) -> None:
    text = patch_text(input)
    for header, following in pairwise(chain(_FILE.finditer(text), [None])):
        assert header
        lines = _FRAME.sub("", text[header.end() : following.start() if following else None])
        verb = header[1].lower()
        _note(notes, verb, header[2].strip(), header[3], _ADDED_MARK.sub("", lines) if verb == "add" else lines)
    # Codex's transcripts have the patch taken apart already.
    if type(changes := member(input, "changes")) is dict:
        for path, change in changes.items():
            verb = string(change, "type") or next((key for key in ("add", "delete") if member(change, key)), "update")
            change = member(change, verb) or change
            _note(notes, verb, path, string(change, "move_path"), string(change, "unified_diff", "content") or "")


def _note(notes: Notes, verb: str, path: str, moved_to: str | None, text: str) -> None:
    if verb == "delete":
        notes.changed(FileChange(notes.delete(path), deleted=True))
    elif verb == "add":
        notes.changed(FileChange(notes.write(path), new=text))
    elif moved_to:
        moved_from = notes.delete(path)
        notes.changed(FileChange(notes.write(moved_to.strip()), patch=text, moved_from=moved_from))
    else:
        notes.changed(FileChange(notes.write(path), patch=text))
