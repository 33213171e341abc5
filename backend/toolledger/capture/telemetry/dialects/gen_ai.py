"""OpenTelemetry's own conventions for generative AI and for MCP."""

import re

from toolledger.capture.telemetry.signals import Batch, Dialect, Fact, Signal, input_in, usage_of
from toolledger.common.sightings import Channel, HookEvent, Outcome
from toolledger.laptop.usage.reports import UsageReport

# An agent's span has counts too, which are the sums of these.
_MODEL_OPERATIONS = ("chat", "generate_content", "text_completion", "embeddings")
_TOOL_IN_NAME = re.compile("(?:execute_tool|tools/call) (.+)")
_PROVIDERS = {"gcp.gemini": "google", "gcp.gen_ai": "google", "gcp.vertex_ai": "google", "aws.bedrock": "aws"}


def _is_mcp_call(span: Signal) -> bool:
    return span.text("mcp.method.name") == "tools/call"


def _recognises(signal: Signal) -> bool:
    return not signal.is_log_record and ("gen_ai.operation.name" in signal.attributes or _is_mcp_call(signal))


def read(span: Signal, batch: Batch, client: str | None = None, server: str | None = None) -> Fact | None:
    operation = span.text("gen_ai.operation.name")
    if operation == "execute_tool" or _is_mcp_call(span):
        return _call(span, batch, client, server)
    return usage_in(span, batch, client) if operation in _MODEL_OPERATIONS else None


def _call(span: Signal, batch: Batch, client: str | None, server: str | None) -> HookEvent:
    failure, result = span.failure, span.attributes.get("gen_ai.tool.call.result")
    outcome: Outcome | None = Outcome.SUCCEEDED if failure is None else Outcome.FAILED
    if "pydantic_ai.tool.deferral.name" in span.attributes:  # it waits for an approval, or for another program
        outcome = None
    named = _TOOL_IN_NAME.search(span.name)
    mcp_side = Channel.MCP_SERVER if span.is_server else Channel.MCP_CLIENT
    return batch.call(
        span,
        span.text("gen_ai.tool.name") or (named[1] if named else span.required_text("gen_ai.tool.name")),
        input_in(span.attributes.get("gen_ai.tool.call.arguments")),
        client=client,
        server=server,
        call_id=span.text("gen_ai.tool.call.id"),
        outcome=outcome,
        result=(failure or None) if result is None else result,
        channel=mcp_side if _is_mcp_call(span) else Channel.SPAN,
    )


def usage_in(span: Signal, batch: Batch, client: str | None) -> UsageReport | None:
    def tokens(*names: str) -> int | None:
        return span.count(*(f"gen_ai.usage.{name}" for name in names))

    prompt, output = tokens("input_tokens", "prompt_tokens"), tokens("output_tokens", "completion_tokens")
    if prompt is None and output is None:
        return None
    counts = usage_of(
        prompt=prompt or 0,
        output=output or 0,
        cache_read=tokens("cache_read.input_tokens", "cache_read_input_tokens", "details.cache_read_tokens") or 0,
        cache_write=tokens("cache_write.input_tokens", "cache_creation.input_tokens", "cache_creation_input_tokens")
        or 0,
        is_long_lived=span.text("cache_ttl") == "1h",
    )
    provider = span.text("gen_ai.provider.name", "gen_ai.system")
    return batch.usage(
        span,
        counts,
        response_id=span.text("gen_ai.response.id"),
        provider=_PROVIDERS.get(provider or "", provider),
        model=span.text("gen_ai.response.model", "gen_ai.request.model"),
        client=client,
    )


DIALECT = Dialect(_recognises, read)
