"""Claude Code writes a reply as a line for each block. Each repeats the usage, as far as the stream had told it."""

from collections.abc import Iterator

from toolledger.common.jsonfields import member, string
from toolledger.laptop.transcripts.entries import is_random
from toolledger.laptop.usage.reader import Metered, milliseconds_of
from toolledger.laptop.usage.reports import RequestUsage
from toolledger.rules.clients.fields import Fields
from toolledger.wires import anthropic
from toolledger.wires.dialogue import count, has_count


class ClaudeCode:
    client = "claude-code"

    def recognises(self, record: Fields) -> bool:
        return bool(record.value("sessionId") and record.value("type"))

    def read(self, record: Fields) -> Iterator[Metered]:
        message = record.value("message")
        if record.value("type") != "assistant" or (model := string(message, "model")) == "<synthetic>":
            return
        # A fork copies earlier records under its own session id.
        origin = record.text("requestSessionId") or record.text("forkedFrom", "sessionId")
        session_id, counts = origin or record.required_text("sessionId"), member(message, "usage")
        request_id = string(record.value(), "requestId", "requestRef") or ""
        id = string(message, "id") or request_id or record.required_text("uuid")
        is_response_id = is_random(id) and id == member(message, "id")
        if not is_random(id):  # some compatible servers number their responses, or give them all one id
            id = (
                request_id
                if is_random(request_id)
                else f"{session_id} {request_id} {id} {count(counts, 'input_tokens')}"
            )
        request = RequestUsage(
            id=id,
            is_response_id=is_response_id,
            at=milliseconds_of(record),
            provider="anthropic",
            model=model,
            usage=anthropic.usage_of(counts) if has_count(counts, "input_tokens", "output_tokens") else None,
            usage_of_others=tuple(anthropic.usage_of_others(counts)),
        )
        yield Metered(session_id, record.text("cwd"), request, record.value("version"))
