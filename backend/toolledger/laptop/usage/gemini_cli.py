"""Gemini CLI writes a message again whenever it changes. Older versions keep a session as one document."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from toolledger.common.jsonfields import array, member, string
from toolledger.laptop.transcripts.entries import is_random
from toolledger.laptop.usage.reader import Metered, milliseconds_of
from toolledger.laptop.usage.reports import RequestUsage
from toolledger.rules.clients.fields import Fields
from toolledger.wires.dialogue import Usage, count, has_count

CHATS = "chats"
"""The folder of a project's sessions. A sub-agent's file is in a folder below it, named after its parent's session."""


class GeminiCli:
    client = "gemini-cli"

    def __init__(self, path: Path) -> None:
        self._path, self._session_id = path, ""
        self._cwd: str | None = None

    def recognises(self, record: Fields) -> bool:
        return bool(record.value("sessionId") and record.value("projectHash"))

    def read(self, record: Fields) -> Iterator[Metered]:
        line = record.value()
        if not self._session_id:
            is_agent = record.value("kind") == "subagent" and self._path.parent.parent.name == CHATS
            self._session_id = self._path.parent.name if is_agent else record.required_text("sessionId")
            self._cwd = _project_root(self._path)
        for message in (line, *array(line, "messages"), *array(line.get("$set"), "messages")):
            # A message without counts is one that the client wrote by itself, or a later part of an answer.
            if member(message, "type") == "gemini" and has_count(tokens := message.get("tokens"), "input", "output"):
                cached, thoughts = count(tokens, "cached"), count(tokens, "thoughts")
                usage = Usage(
                    input=max(count(tokens, "input") - cached, 0) + count(tokens, "tool"),
                    output=count(tokens, "output") + thoughts,
                    cache_read=cached,
                    reasoning=thoughts,
                )
                at, id = milliseconds_of(Fields(message)), Fields(message).required_text("id")
                request = RequestUsage(
                    id=id if is_random(id) else f"{id} {at}",
                    at=at,
                    provider="google",
                    model=string(message, "model"),
                    usage=usage,
                )
                yield Metered(self._session_id, self._cwd, request)


def _project_root(path: Path) -> str | None:
    for chats in (folder for folder in path.parents if folder.name == CHATS):
        with suppress(OSError, ValueError):
            return (chats.parent / ".project_root").read_text().strip() or None
    return None
