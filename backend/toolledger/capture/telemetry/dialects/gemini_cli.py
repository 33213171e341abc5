"""Gemini CLI. Its log record of a call has the input and the outcome, and its span the output.

The span's call id is of its own making, and no other vantage point sees it. Its counts of tokens have other ids than
those in its chat files, so the two could not be told apart.
"""

import re

from toolledger.capture.telemetry.signals import Batch, Dialect, Fact, Input, Signal, input_in
from toolledger.common.jsonfields import array, member, member_at, parsed, string, string_at
from toolledger.common.sightings import HookEvent, Outcome, Refusal
from toolledger.rules.artifacts.framing import without_wrapper

_CLIENT = "gemini-cli"
_SERVER = re.compile(r" \((.{1,200}) MCP Server\)\Z")


def _recognises(signal: Signal) -> bool:
    return signal.name.startswith("gemini_cli.") or signal.text("gen_ai.agent.name") == _CLIENT


def _read(signal: Signal, batch: Batch) -> Fact | None:
    if signal.name == "gemini_cli.user_prompt" and (text := signal.text("prompt")):
        return batch.prompt(signal, _CLIENT, text)
    if signal.name == "gemini_cli.tool_call":
        return _logged_call(signal, batch)
    return _traced_call(signal, batch) if signal.text("gen_ai.operation.name") == "tool_call" else None


def _logged_call(record: Signal, batch: Batch) -> HookEvent:
    failed = not record.is_true("success") or member(parsed(record.text("metadata")), "isError") is True
    outcome = Outcome.FAILED if failed else Outcome.SUCCEEDED
    name, server = record.required_text("function_name"), record.text("mcp_server_name")
    return batch.call(
        record,
        name,
        input_in(record.text("function_args")),
        client=_CLIENT,
        server=server,
        outcome=Refusal.DENIED if record.text("decision") == "reject" else outcome,
        result=record.text("error"),
    )


def _traced_call(span: Signal, batch: Batch) -> HookEvent | None:
    """A span that is cut short, or has no content, adds nothing to the log record and could not be paired with it."""
    ending = parsed(span.text("gen_ai.output.messages"))
    arguments, parts = member_at(ending, "request", "args"), array(member(ending, "response"), "responseParts")
    if arguments is None or not parts:
        return None
    text = string(member_at(parts[0], "functionResponse", "response"), "output", "error")
    status, server = string(ending, "status") or "", _SERVER.search(string_at(ending, "tool", "displayName") or "")
    return batch.call(
        span,
        span.required_text("gen_ai.tool.name"),
        Input(arguments, False),
        client=_CLIENT,
        server=server and server[1],
        outcome={"success": Outcome.SUCCEEDED, "cancelled": Outcome.CANCELLED}.get(status, Outcome.FAILED),
        result=text and without_wrapper(text),
    )


DIALECT = Dialect(_recognises, _read)
