"""How a Codex transcript says that a call ended: in an event of its own, or only in the output that the model got."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, parsed, string_at
from toolledger.common.sightings import Outcome, Refusal
from toolledger.rules.artifacts.framing import codex_failed, of_codex
from toolledger.rules.clients.codex_refusals import refusal_in
from toolledger.rules.clients.fields import Fields, milliseconds
from toolledger.rules.clients.results import media_block, text_block

_ABORTED = re.compile(r"(Wall time: .*\n)?aborted( by user|$)")
_FAILED = re.compile(r"failed in sandbox|execution error: |(exec_command|write_stdin|unified exec) failed|err: ")
_WRAPPED = re.compile(r'\{\s*"output"\s*:')
_WALL_TIME = re.compile(r"Wall time:? (\d{1,9}(?:\.\d{1,9})?) seconds")
_DATA_URL = re.compile(r"data:([^;,]+);base64,")


class CodexCall(NamedTuple):
    name: str
    input: Json
    item_id: str | None = None


class CodexEnding(NamedTuple):
    response: Json
    outcome: Outcome | None
    duration_ms: float | None = None
    refusal: Refusal | None = None
    is_event: bool = False
    is_doubtful: bool = False
    """It does not say whether the call ran."""


def ending_of(endings: Sequence[tuple[float, CodexEnding]], *, may_ask: bool) -> tuple[float, CodexEnding]:
    """The one that tells most: an event, or else the output. `may_ask` is whether Codex may have awaited approval."""
    at, ending = next((one for one in endings if one[1].is_event), endings[0])
    if ending.refusal:  # only the output has the reason
        ending = ending._replace(response=next((one for _, one in endings if not one.is_event), ending).response)
    return at, ending._replace(is_doubtful=True) if may_ask and ending.outcome is Outcome.CANCELLED else ending


def ending_in_event(event: Fields) -> tuple[CodexCall, CodexEnding] | None:
    """For a completed item, or the `_end` event of older versions."""
    status, duration = event.value("status"), _duration(event.value("duration"))
    match event.value("type"):
        case "CommandExecution" | "exec_command_end":
            call = CodexCall("Bash", {"command": _command(event.items("command"))})
            ending = CodexEnding(
                event.text("aggregated_output") or "", _by_exit_code(event.value("exit_code")), duration
            )
        case "FileChange" | "patch_apply_end":
            call = CodexCall("apply_patch", {"changes": event.value("changes")})
            failed = status == "failed" or event.value("success") is False
            output = (event.text("stdout") or "") + (event.text("stderr") or "")
            ending = CodexEnding(output, Outcome.FAILED if failed else Outcome.SUCCEEDED)
        case "McpToolCall" | "mcp_tool_call_end":
            within = ("invocation",) if event.value("invocation") else ()
            name = f"mcp__{event.required_text(*within, 'server')}__{event.required_text(*within, 'tool')}"
            call = CodexCall(name, event.value(*within, "arguments"))
            error = event.text("error", "message") or event.text("result", "Err")
            result = error or event.value("result", "Ok") or event.value("result")
            ending = CodexEnding(result, Outcome.FAILED if error else None, duration, refusal_in(error or ""))
        case _:
            return None
    return call, ending._replace(is_event=True, refusal=Refusal.DENIED if status == "declined" else ending.refusal)


def ending_in_output(item: Fields) -> CodexEnding:
    if item.value("type") == "tool_search_output":
        return CodexEnding({"tools": item.value("tools")}, Outcome.SUCCEEDED)
    output = item.value("output")
    if isinstance(output, dict):  # some early versions
        return CodexEnding(output.get("content", output), Outcome.FAILED if output.get("success") is False else None)
    blocks = list(map(_block, output)) if isinstance(output, list) else [text_block(string_at(output) or "")]
    text = string_at(blocks[0], "text") or "" if blocks else ""
    if refusal := refusal_in(text):
        return CodexEnding(text, None, refusal=refusal)
    if _FAILED.match(text):
        return CodexEnding(text, Outcome.FAILED)
    if _ABORTED.match(text):
        return CodexEnding(
            text, Outcome.CANCELLED, is_doubtful=text == "aborted"
        )  # what Codex fills in for a lost output
    if _WRAPPED.match(text) and (facts := member(wrapped := parsed(text), "metadata")):
        seconds = milliseconds(member(facts, "duration_seconds"))
        return CodexEnding(wrapped["output"], _by_exit_code(member(facts, "exit_code")), seconds and seconds * 1000)
    rest, header, _ = framed = of_codex(text)
    if not header:
        return CodexEnding(blocks if isinstance(output, list) else output, Outcome.UNKNOWN)
    failed, wall_time = codex_failed(framed), _WALL_TIME.search(header)
    outcome = _by_exit_code(None if failed is None else int(failed))
    duration = float(wall_time[1]) * 1000 if wall_time and "running" not in header else None
    response = ([text_block(rest)] if rest else []) + blocks[1:] if isinstance(output, list) else rest
    return CodexEnding(response, outcome, duration)


def _block(item: Json) -> Json:
    url = string_at(item, "image_url") or ""
    if image := _DATA_URL.match(url):
        return media_block(image[1], url[image.end() :])
    return text_block(string_at(item, "text") or url)


def _by_exit_code(code: Json) -> Outcome:
    if type(code) not in (int, float):
        return Outcome.UNKNOWN
    return Outcome.FAILED if code else Outcome.SUCCEEDED


def _duration(value: Json) -> float | None:
    seconds, nanos = milliseconds(member(value, "secs")), milliseconds(member(value, "nanos"))
    return None if seconds is None or nanos is None else seconds * 1000 + nanos / 1e6


def _command(words: list[Json]) -> str:
    """What the model wrote, without the shell that Codex put around it."""
    is_wrapped = len(words) >= 3 and words[-2] in ("-lc", "-c", "-Command")
    return str(words[-1]) if is_wrapped else shlex.join(map(str, words))
