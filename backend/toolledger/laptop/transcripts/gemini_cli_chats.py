"""Whose a file of Gemini CLI's is, and where it was written."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, string_at
from toolledger.rules.clients.fields import Fields

CHATS = "chats"
"""The folder of a project's sessions. A sub-agent's file is in a folder below it, named after its parent's session."""
_LONGEST_PATH = 4096


def is_head(record: Fields) -> bool:
    return bool(record.value("sessionId") and record.value("projectHash"))


class Chat:
    def __init__(self, path: Path) -> None:
        self._path, self._project_hash = path.absolute(), ""
        self.session_id, self.is_agent = "", False
        self.agent_id: str | None = None
        self.cwd: str | None = None

    def messages_in(self, record: Fields) -> list[Json]:
        """Call it for each line. A message is written again whenever it changes."""
        line = record.value()
        if not self.session_id and is_head(record):
            self._note_head(record)
        if not self.session_id:
            raise BadInput("no line names the session")
        messages = [*([line] if "type" in line else []), *array(line, "messages"), *array(line.get("$set"), "messages")]
        self.cwd = self.cwd or next(filter(self._is_project, _folders_named(messages)), None)
        return messages

    def _note_head(self, head: Fields) -> None:
        self.session_id, self._project_hash = head.required_text("sessionId"), head.required_text("projectHash")
        self.is_agent = head.value("kind") == "subagent"
        if self.is_agent and self._path.parent.parent.name == CHATS:
            self.session_id, self.agent_id = self._path.parent.name, self.session_id
        if chats := next((folder for folder in self._path.parents if folder.name == CHATS), None):
            with suppress(OSError, ValueError):
                self.cwd = (chats.parent / ".project_root").read_text().strip() or None

    def _is_project(self, folder: str) -> bool:
        """Older versions keep only a hash of the project's folder."""
        return hashlib.sha256(folder.encode(errors="replace")).hexdigest() == self._project_hash


def _folders_named(messages: list[Json]) -> Iterator[str]:
    for call in (call for message in messages for call in array(message, "toolCalls")):
        parts = (part for name in ("args", "resultDisplay") if isinstance(part := member(call, name), dict))
        for value in (value for part in parts for value in part.values()):
            if (text := string_at(value)) and text.startswith("/") and len(text) <= _LONGEST_PATH:
                yield from map(str, (PurePosixPath(text), *PurePosixPath(text).parents))
