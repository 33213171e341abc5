"""Claude Code. Its log record of a call has the input, and its span the output."""

from toolledger.capture.telemetry.dialects import gen_ai
from toolledger.capture.telemetry.signals import Batch, Dialect, Fact, Input, Signal, input_in
from toolledger.common import jsondoc
from toolledger.common.jsonfields import parsed, string
from toolledger.common.sightings import HookEvent, Outcome, Refusal

_CLIENT = "claude-code"


def _read(signal: Signal, batch: Batch) -> Fact | None:
    match signal.name:
        case "tool_result":
            outcome = Outcome.SUCCEEDED if signal.is_true("success") else Outcome.FAILED
            return _logged_call(signal, batch, outcome)
        case "tool_decision" if signal.text("decision") == "reject":
            return _logged_call(signal, batch, Refusal.DENIED)
        case "user_prompt" if (text := signal.text("prompt")) and text != "<REDACTED>":
            return batch.prompt(signal, _CLIENT, text)
        case "claude_code.tool":
            return _traced_call(signal, batch)
        case "claude_code.llm_request":  # its log record of a request does not name the response
            return gen_ai.usage_in(signal, batch, _CLIENT)
    return None


def _logged_call(record: Signal, batch: Batch, outcome: Outcome | Refusal) -> HookEvent:
    parameters, input = parsed(record.text("tool_parameters")), input_in(record.text("tool_input"))
    if input.value is None and (command := string(parameters, "full_command")):
        input = Input({"command": command})
    elif len(jsondoc.dumps(input.value)) < (record.count("tool_input_size_bytes") or 0):  # it shortens long strings
        input = Input(input.value)
    server, name = string(parameters, "mcp_server_name"), string(parameters, "mcp_tool_name")
    return batch.call(
        record,
        f"mcp__{server}__{name}" if server and name else record.required_text("tool_name"),
        input,
        client=_CLIENT,
        server=server,
        call_id=record.text("tool_use_id"),
        outcome=outcome,
        result=record.text("error"),
        result_is_partial=True,
    )


def _traced_call(span: Signal, batch: Batch) -> HookEvent:
    """A call that was turned down has this span too. Its children tell what became of it."""
    children = {child.name: child for child in batch.children_of(span)}
    asked, run = children.get("claude_code.tool.blocked_on_user"), children.get("claude_code.tool.execution")
    output = span.events.get("tool.output")
    outcome: Outcome | Refusal | None = None
    if asked and asked.text("decision") == "reject":
        outcome = Refusal.DENIED
    elif run or output:
        outcome = Outcome.FAILED if run and not run.is_true("success") else Outcome.SUCCEEDED
    input = {"command": span.text("full_command"), "file_path": span.text("file_path")}
    name = span.required_text("tool_name")
    event = batch.call(
        span,
        name,
        Input({key: value for key, value in input.items() if value} or None),
        client=_CLIENT,
        server=span.text("anthropic.mcp.server.name"),
        call_id=span.text("tool_use_id"),
        outcome=outcome,
        # The `content` of a write is a part of its input.
        result=string(output, "output", *(["content"] if name == "Read" else [])) or (run and run.text("error")),
        result_is_partial=outcome is not Outcome.SUCCEEDED or any(key.endswith("_truncated") for key in output or ()),
    )
    if event.sighting and run:  # the time of the run alone, and the span that an MCP server is told of
        event.sighting.duration_ms, event.sighting.span_id = run.count("duration_ms"), run.span_id
    return event


DIALECT = Dialect(lambda signal: signal.scope.startswith("com.anthropic.claude_code"), _read)
