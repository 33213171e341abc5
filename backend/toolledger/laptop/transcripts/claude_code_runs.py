"""How a Claude Code transcript says that a call ended."""

import re

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, string_at
from toolledger.common.sightings import EXECUTION_STAMP, Refusal
from toolledger.laptop.transcripts.entries import Entry
from toolledger.rules.clients.claude_code_refusals import is_cut_off, is_rejection, refusal_in
from toolledger.rules.clients.fields import Fields, milliseconds
from toolledger.rules.clients.results import texts_of

_INTERRUPTION = "[Request interrupted by user"
_STOPS = ("interrupted", "cancelled")
_STOPPED_RUNNING = "stopped_during_run"
_ENDED_EARLY = {"target_unavailable": Refusal.UNKNOWN_TOOL, "stopped_before_run": Refusal.INCOMPLETE}
_COMMAND_ENDED = re.compile(r"Exit code -?\d|Command (?:timed out|failed|was aborted)|Error\Z")
_MINOR_VERSION = re.compile(r"(\d{1,4})\.(\d{1,4})\.")


def add_ending(entry: Entry, record: Fields, result: Json, *, had_begun: bool) -> None:
    """`had_begun` is whether other records show the call at work."""
    # Sub-agents' records hold only what the model saw.
    response = record.value("toolUseResult") or result.get("content")
    entry.execution_id = string_at(record.value("mcpMeta"), "_meta", EXECUTION_STAMP)
    entry.duration_ms = milliseconds(member(response, "totalDurationMs") or member(response, "durationMs"))
    if result.get("is_error") is not True:
        entry.hook |= {"hook_event_name": "PostToolUse", "tool_response": response}
        return
    seen = texts_of(result.get("content")) or ""
    decision, stop = string_at(record.value("permissionDecision"), "decision"), record.value("toolDenialKind")
    error = (string_at(record.value("toolUseResult")) or seen).removeprefix("Error: ")
    ended = string_at(record.value("toolCallEnded")) or ""
    if not (had_begun or decision == "accept" or ended == _STOPPED_RUNNING or record.value("toolDenialAfterRun")):
        if decision or (stop and stop not in _STOPS):
            entry.refusal = Refusal.DENIED
        elif refusal := _ENDED_EARLY.get(ended) or refusal_in(seen):
            entry.refusal = refusal
        elif is_cut_off(seen) or (stop and not _COMMAND_ENDED.match(seen)):
            entry.is_unfinished = True
        elif is_rejection(seen):
            entry.refusal = Refusal.DENIED
        elif entry.hook["tool_name"] == "Bash" and not _COMMAND_ENDED.match(seen):
            _doubt_command(entry, _version(record), seen)
    if entry.refusal or entry.is_unfinished:  # the other copy may be a mere label, without the user's words
        error = seen.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>") or error
    stopped = not entry.refusal and (bool(stop) or _INTERRUPTION in seen or is_rejection(seen) or is_cut_off(seen))
    entry.hook |= {"hook_event_name": "PostToolUseFailure", "error": error, "is_interrupt": stopped}


def _doubt_command(entry: Entry, version: tuple[int, ...], error: str) -> None:
    """Since 2.0, a user's or a hook's own reason may stand alone. Since 2.1, a command's error has its exit code."""
    if version >= (2, 1):
        entry.refusal = Refusal.DENIED
    elif version >= (2, 0):
        entry.is_unfinished = "\n" not in error.strip() and ": " not in error


def _version(record: Fields) -> tuple[int, ...]:
    found = _MINOR_VERSION.match(string_at(record.value("version")) or "")
    return tuple(map(int, found.groups())) if found else ()
