"""OpenCode notes usage on each answer. Our plugin hands on the same message that its database keeps."""

from collections.abc import Iterator

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, member_at, string, string_at
from toolledger.laptop.transcripts.records import blocks_of
from toolledger.laptop.usage.reader import Metered, microdollars
from toolledger.laptop.usage.reports import RequestUsage
from toolledger.rules.clients.fields import Fields
from toolledger.wires.dialogue import Usage, count, has_count


class OpenCode:
    client = "opencode"

    def recognises(self, record: Fields) -> bool:
        return bool(record.value("sessionID") and record.value("role"))

    def read(self, record: Fields) -> Iterator[Metered]:
        """In older versions an answer can take several requests, and keeps the tokens of the last alone."""
        steps = blocks_of(record.value("parts"), "step-finish")
        for step in steps if len(steps) > 1 else [record.value()]:
            yield from self._request(record, step)

    def _request(self, record: Fields, step: Json) -> Iterator[Metered]:
        message = record.value()
        at, tokens = member_at(message, "time", "completed"), member(step, "tokens")
        if not (type(at) is int and has_count(tokens, "input", "output")):
            return
        input, output, reasoning = (count(tokens, name) for name in ("input", "output", "reasoning"))
        read, written = count(tokens, "cache", "read"), count(tokens, "cache", "write")
        # Some versions count reasoning in the output, and some beside it. Only a total tells which.
        is_beside = count(tokens, "total") == input + output + reasoning + read + written or reasoning > output
        model = string(message, "modelID")
        request = RequestUsage(
            # A fork gives its copies new ids.
            id=f"{message['time'].get('created')} {at} {model} {input} {read}",
            at=at,
            provider=string(message, "providerID"),
            model=model,
            usage=Usage(
                input=input,
                output=output + reasoning * is_beside,
                cache_read=read,
                cache_write=written,
                reasoning=reasoning,
            ),
            stated_microdollars=microdollars(step.get("cost")),
        )
        if request.tokens or not message.get("error"):
            yield Metered(record.required_text("sessionID"), string_at(message, "path", "cwd"), request)
