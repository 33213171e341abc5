"""Which sub-agent a Claude Code record belongs to, and which call started it."""

from contextlib import suppress
from pathlib import Path

from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import string_at
from toolledger.laptop.transcripts.history import document_at
from toolledger.laptop.transcripts.records import Record
from toolledger.rules.clients.fields import Fields
from toolledger.rules.clients.results import texts_of

_UNKNOWN_AGENT = "sidechain"
_WARM_UP = "Warmup"


class Agents:
    """Early versions kept sub-agents in the session's own file, without ids. There the first record names each."""

    def __init__(self, transcript: Path) -> None:
        self._started_by = _noted_beside(transcript)
        self._parents: dict[str, str] = {}
        self._firsts: dict[str, list[Record]] = {}
        self._warm_ups: set[str] = set()

    def note(self, record: Record) -> None:
        fields = record.fields
        if not (fields.value("isSidechain") and (uuid := fields.text("uuid"))):
            return
        if parent := fields.text("parentUuid") or fields.text("logicalParentUuid"):
            self._parents[uuid] = parent
            return
        self._parents[uuid] = uuid
        if task := texts_of(fields.value("message", "content")):
            self._firsts.setdefault(task, []).append(record)
        if task == _WARM_UP:
            self._warm_ups.add(fields.text("agentId") or uuid)

    def note_progress(self, fields: Fields) -> None:
        if (agent := string_at(fields.value("data"), "agentId")) and (call_id := fields.text("parentToolUseID")):
            self._started_by[call_id] = agent

    def of(self, fields: Fields) -> str | None:
        if not fields.value("isSidechain"):
            return None
        return fields.text("agentId") or self._first_of(fields.text("uuid") or "")

    def is_warm_up(self, fields: Fields) -> bool:
        return self.of(fields) in self._warm_ups

    def started_by(self, call: Json, asked_at: float, failed_at: float) -> str | None:
        """Call this in the order of time, as calls with one task take their sub-agents in turn."""
        if call.get("name") not in ("Task", "Agent"):
            return None
        waiting = self._firsts.get(string_at(call, "input", "prompt") or "", [])
        first = min((one for one in waiting if asked_at <= one.at <= failed_at), key=lambda one: one[:2], default=None)
        if first and call["id"] not in self._started_by:
            waiting.remove(first)
            return self.of(first.fields)
        return self._started_by.get(call["id"])

    def _first_of(self, uuid: str) -> str:
        path: dict[str, None] = {}
        while uuid in self._parents and uuid not in path:
            path[uuid] = None
            uuid = self._parents[uuid]
        first = next(reversed(path), _UNKNOWN_AGENT)
        self._parents.update(dict.fromkeys(path, first))
        return first


def _noted_beside(transcript: Path) -> dict[str, str]:
    """Sub-agents by the call that started each, as the notes beside their own transcripts give them."""
    agents = {}
    for note in (transcript.parent / transcript.name.partition(".")[0] / "subagents").glob("agent-*.meta.json"):
        with suppress(OSError, BadInput):  # the call's result usually names the sub-agent too
            agents[document_at(note).required_text("toolUseId")] = note.name.removeprefix("agent-").partition(".")[0]
    return agents
