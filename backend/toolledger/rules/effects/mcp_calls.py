"""The effects of an MCP tool, as far as its annotations, its name and its arguments tell them."""

import re

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, string
from toolledger.common.sightings import Tool
from toolledger.rules.effects import tools
from toolledger.rules.effects.builtin_calls import note_command, note_url, strings_in
from toolledger.rules.effects.hosts import is_url
from toolledger.rules.effects.notes import STEP, Notes
from toolledger.rules.effects.places import is_absolute
from toolledger.rules.effects.sql import destroys_data
from toolledger.rules.effects.vocabulary import FileChange, Risk, Unknown

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_VERBS = {
    word: verb
    for verb, words in {
        "read": "read get view open load cat search grep find parse analyze",
        "list": "list stat info tree describe",
        "write": "write edit create save append replace update insert patch put set download export screenshot",
        "move": "move rename",
        "copy": "copy",
        "delete": "delete remove rm unlink drop truncate destroy purge flush",
        "send": "send post upload publish push share attach reply comment",
        "run": "run exec execute start shell bash terminal query sql apply",
    }.items()
    for word in words.split()
}
_STORES = {"table", "database", "db", "schema", "bucket", "cluster", "collection", "dataset", "namespace", "volume"}
_PATH_KEY = re.compile(r"(?:^|_)(?:paths?|files?|filename|filepath|directory|dir|source|src|destination|dest)$")
_OUTPUT_KEY = re.compile(r"dest|out|save|target|new")
_URL_KEY = re.compile(r"(?:^|_)(?:urls?|uri|endpoint)$")
_NAMES_ANOTHER_PLACE = {"owner", "repo", "repository", "project_id", "bucket", "method", "host", "container", "pod"}
"""Beside one of these, a path is not on this machine."""
_SERVES_FILES = re.compile(r"file|\bfs\b|desktop|serena", re.IGNORECASE)
_LONGEST_NAME = 200


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[:_LONGEST_NAME])]


def note_mcp_call(notes: Notes, tool: Tool, annotations: Json) -> None:
    notes.unknown(Unknown.TOOL)
    words = _words(tool.name)
    verb = next((_VERBS[word] for word in words if word in _VERBS), None)
    is_read_only = member(annotations, "readOnlyHint")
    if is_read_only is True:
        verb = "list" if verb == "list" else "read"
    elif verb is None and (is_read_only is False or member(annotations, "destructiveHint") is True):
        verb = "write"
    reaches_out = member(annotations, "openWorldHint")
    if (verb == "send" and reaches_out is not False) or (verb == "write" and reaches_out is True):
        notes.sends_data = True
    if verb == "delete" and words[-1].removesuffix("s") in _STORES:
        notes.risk(Risk.DESTROY_DATA, tool.name)
    if type(tool.input) is not dict:
        return
    if verb == "run" and (code := string(tool.input, "sql", "query", "statement")):
        notes.spend(len(code))
        if destroys_data(code):
            notes.risk(Risk.DESTROY_DATA, code)
    is_here = _NAMES_ANOTHER_PLACE.isdisjoint(tool.input)
    if verb == "run" and string(tool.input, "command", "cmd"):
        notes.machine = "here" if is_here else "remote"
        note_command(notes, tool.input)
        return
    serves_files = _SERVES_FILES.search(tool.server or "")
    for key in tool.input:
        notes.spend(STEP)
        name = "_".join(_words(key))
        for value in strings_in(tool.input, key):
            if _URL_KEY.search(name) and is_url(value):
                note_url(notes, value)
            elif is_here and _PATH_KEY.search(name) and "\n" not in value and (serves_files or is_absolute(value)):
                _note_path(notes, tool, verb, value, is_output=bool(_OUTPUT_KEY.match(name)), words=words)


def _note_path(notes: Notes, tool: Tool, verb: str | None, path: str, *, is_output: bool, words: list[str]) -> None:
    is_folder = "directory" in words or "folder" in words
    if verb in ("move", "copy") and is_output:
        notes.write(path)
    elif verb == "write":
        path = notes.write(path, is_folder=is_folder)
        if (content := tools.content_in(tool.input)) is not None:
            notes.changed(FileChange(path, new=content))
        for old, new in filter(any, map(tools.old_and_new, tools.edits_in(tool.input))):
            notes.spend(STEP)
            notes.changed(FileChange(path, old, new))
    elif verb in ("move", "delete"):
        notes.delete(path, is_tree=verb == "delete" and (is_folder or member(tool.input, "recursive") is True))
    elif verb in ("read", "copy", "send"):
        notes.read(path)
        if verb == "send":
            notes.risk(Risk.UPLOAD, path)
