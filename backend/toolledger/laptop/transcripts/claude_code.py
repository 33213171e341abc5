"""Claude Code's transcripts: `projects/<folder>/<session>.jsonl`, and one file for each sub-agent."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from math import inf
from pathlib import Path

from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, string_at
from toolledger.laptop.transcripts.claude_code_agents import Agents
from toolledger.laptop.transcripts.claude_code_runs import add_ending
from toolledger.laptop.transcripts.entries import ATTACHMENTS, PROVIDERS_CALLS, Entry, LeftOut, is_random, run_key
from toolledger.laptop.transcripts.history import Environment, History, folder_named
from toolledger.laptop.transcripts.places import recorded_place
from toolledger.laptop.transcripts.records import Answers, Record, blocks_of, time_of
from toolledger.rules.clients.fields import Fields
from toolledger.rules.clients.results import texts_of
from toolledger.wires.prompts import split

_NOT_TYPED = ("isMeta", "isCompactSummary", "isSidechain")
"""A sub-agent's prompts are written by a model."""


class ClaudeCode:
    def __init__(self, path: Path) -> None:
        self._agents = Agents(path)
        self._results: Answers[Json] = Answers()
        self._at_work: set[str] = set()
        """The calls that reported progress."""
        self._origins: list[tuple[float, int, str]] = []

    def recognises(self, record: Fields) -> bool:
        return any(record.value(name) for name in ("sessionId", "leafUuid", "snapshot", "agentId"))

    def note(self, number: int, fields: Fields) -> Record | None:
        kind = fields.value("type")
        if kind == "progress" and string_at(fields.value("data"), "type") != "hook_progress":
            self._at_work.add(fields.text("parentToolUseID") or "")
            self._agents.note_progress(fields)
        is_queued = kind == "attachment" and fields.value("attachment", "type") == "queued_command"
        if not (kind in ("user", "assistant") or is_queued):
            self._agents.note(Record(0, number, fields))  # any record may be a link of a chain
            return None
        record = Record(time_of(fields), number, fields)
        self._agents.note(record)
        for block in blocks_of(_content(fields), "tool_use"):
            self._results.note_call(Fields(block).required_text("id"), record)
        for block in blocks_of(_content(fields), "tool_result"):
            self._results.note_answer(Fields(block).required_text("tool_use_id"), record, block)
        if kind == "assistant" and not _is_synthetic(fields):
            insort(self._origins, (record.at, number, fields.text("requestSessionId") or ""))
        return record

    def read(self, record: Record) -> Iterator[Entry | LeftOut]:
        fields = record.fields
        content = _content(fields)
        attached = blocks_of(content, "image", "document")
        if (text := texts_of(content)) and self._agents.is_warm_up(fields):
            yield LeftOut("messages of the sub-agents that only warm up Claude Code's cache")
        elif text and fields.value("type") == "assistant" and not _is_synthetic(fields):
            yield self._entry(record, "assistant", hook_event_name="Stop", last_assistant_message=text)
        elif text:
            yield from self._message(record, text)
        elif attached and fields.value("type") != "assistant":
            # Without a prompt here, the calls that follow would be put down to the prompt before.
            yield from self._message(record, " ".join(f"[{block['type']}]" for block in attached))
        for block in blocks_of(content, "tool_use"):
            yield self._call(record, block)
        yield from (PROVIDERS_CALLS for _ in blocks_of(content, "server_tool_use", "mcp_tool_use"))
        yield from (ATTACHMENTS for _ in attached)
        if not all(self._results.is_asked(block["tool_use_id"]) for block in blocks_of(content, "tool_result")):
            raise BadInput("the call that this result answers is not in the file")

    def _message(self, record: Record, text: str) -> Iterator[Entry]:
        is_notice = _is_notice(record.fields)
        typed = "" if is_notice else split(text).typed
        is_command = typed.startswith("/") and text.lstrip().startswith("<command-message>")
        prompt = self._entry(record, "user", hook_event_name="UserPromptSubmit", prompt=typed if is_command else text)
        prompt.is_notice = not typed
        yield prompt
        name = typed[1:].partition(" ")[0]
        if is_command and ":" not in name and not name.startswith("mcp__"):
            skill = self._entry(record, "command", hook_event_name="UserPromptExpansion", command_name=name)
            skill.key += " command"
            yield skill

    def _call(self, asked: Record, call: Json) -> Entry:
        tool = {"tool_use_id": call["id"], "tool_name": call.get("name"), "tool_input": call.get("input")}
        entry = self._entry(asked, "tool_use", call["id"], hook_event_name="PreToolUse", **tool)
        results = self._results.to(call["id"], asked)
        until = results[-1][0].at if results and results[-1][1].get("is_error") is True else inf
        entry.is_unfinished, entry.spawned_agent_id = True, self._agents.started_by(call, asked.at, until)
        if results:
            # A resumed session may first have noted the result as missing.
            answered, result = next((one for one in results if one[1].get("is_error") is not True), results[0])
            entry.name, entry.at, entry.asked_at, entry.is_unfinished = "tool_result", answered.at, asked.at, False
            had_begun = bool(entry.spawned_agent_id) or (is_random(call["id"]) and call["id"] in self._at_work)
            add_ending(entry, answered.fields, result, had_begun=had_begun)
        entry.key = run_key(call["id"], entry.at)
        return entry

    def _entry(self, record: Record, name: str, key: str = "", **hook: Json) -> Entry:
        fields = record.fields
        # A fork copies earlier records under its own session id, and only the model's name the session that they are
        # from. So a prompt goes with its answer.
        answer = bisect_left(self._origins, record[:2])
        origin = self._origins[answer][2] if answer < len(self._origins) else None
        hook["session_id"] = origin or fields.text("forkedFrom", "sessionId") or fields.required_text("sessionId")
        hook |= recorded_place(fields.value("cwd"), fields.value("gitBranch"))
        if agent := self._agents.of(fields):
            hook["agent_id"] = agent
        return Entry(client="claude-code", name=name, at=record.at, key=key or fields.required_text("uuid"), hook=hook)


def _content(fields: Fields) -> Json:
    is_queued = fields.value("type") == "attachment"
    content = fields.value("attachment", "prompt") if is_queued else fields.value("message", "content")
    if not isinstance(content, str | list):
        raise BadInput("message.content must be a string or an array")
    return content


def _is_synthetic(fields: Fields) -> bool:
    return bool(fields.value("message", "model") == "<synthetic>")


def _is_notice(fields: Fields) -> bool:
    queued = fields.value("attachment")
    origin = string_at(fields.value("origin") or member(queued, "origin"), "kind")
    is_marked = any(fields.value(flag) or member(queued, flag) for flag in _NOT_TYPED) or _is_synthetic(fields)
    return is_marked or origin not in (None, "human") or member(queued, "commandMode") == "task-notification"


def _places(home: Path, environment: Environment) -> list[Path]:
    usual = home / ".claude", folder_named(environment, "XDG_CONFIG_HOME", home / ".config") / "claude"
    return [folder_named(environment, "CLAUDE_CONFIG_DIR", folder) / "projects" for folder in usual]


HISTORY = History(_places, ClaudeCode, side_folders=("tool-results",))
