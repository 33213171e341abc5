"""Copilot CLI writes a record for each request. Older versions write only each model's totals, as a session ends."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, string, string_at
from toolledger.laptop.transcripts.copilot_sessions import Session, is_event
from toolledger.laptop.transcripts.entries import is_random
from toolledger.laptop.usage.reader import Metered, milliseconds_of
from toolledger.laptop.usage.reports import RequestUsage
from toolledger.rules.clients.fields import Fields
from toolledger.wires.dialogue import Usage, count, has_count

_TOKENS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "reasoningTokens")
_MOST_REQUESTS = 100_000
"""To one model in one sitting."""


class Copilot:
    client = "copilot"

    def __init__(self, path: Path) -> None:
        self._session = Session(path)
        self._cwd: str | None = None
        self._has_records = False
        self._uncounted: dict[str, RequestUsage] = {}
        self._totals: dict[str, list[int]] = {}

    def recognises(self, record: Fields) -> bool:
        return is_event(record)

    def read(self, record: Fields) -> Iterator[Metered]:
        self._session.note(record)
        kind, data = record.value("type"), record.value("data")
        self._cwd = self._cwd or string_at(data, "context", "cwd")
        if kind == "session.usage_record":
            self._has_records, told = True, member(data, "usage")
            counts = [count(told, name) for name in _TOKENS]
            request = replace(_request(record, told), usage=_usage(counts) if has_count(told, *_TOKENS) else None)
            # A fork copies earlier records under its own session id.
            yield Metered(string_at(told, "accounting", "sourceSessionId") or self._session.id, self._cwd, request)
        elif self._has_records:
            return
        elif kind == "assistant.message" and not member(data, "chunkIndex"):
            request = _request(record, data)
            yield Metered(self._session.id, self._cwd, self._uncounted.setdefault(request.id, request))
        elif kind == "session.shutdown" and isinstance(by_model := member(data, "modelMetrics"), dict):
            for model, metrics in by_model.items():
                totals = [count(metrics, "requests", "count"), *(count(metrics, "usage", name) for name in _TOKENS)]
                # The versions that note their file's size also carry the totals on after a resume.
                before = self._totals.get(model) if "eventsFileSizeBytes" in data else None
                self._totals[model] = totals
                if before and all(now >= then for now, then in zip(totals, before, strict=True)):
                    totals = [now - then for now, then in zip(totals, before, strict=True)]
                yield from (Metered(self._session.id, self._cwd, one) for one in self._shares(record, model, *totals))

    def _shares(self, shutdown: Fields, model: str, requests: int, *tokens: int) -> Iterator[RequestUsage]:
        """The totals in equal shares: for the model's latest answers, and then for requests that left no answer."""
        if (requests := max(requests, any(tokens))) > _MOST_REQUESTS:
            raise ValueError(f"a count of requests must be from 0 to {_MOST_REQUESTS:,}")
        answers = [one for named in (None, model) for one in self._uncounted.values() if one.model == named]
        for number in range(requests):
            request = answers.pop() if answers else _request(shutdown, None, f" {model} {number}")
            self._uncounted.pop(request.id, None)
            share = [total // requests + (number < total % requests) for total in tokens]
            yield replace(request, model=model, usage=_usage(share))


def _request(event: Fields, told: Json, suffix: str = "") -> RequestUsage:
    at, response_id = milliseconds_of(event), string(told, "apiCallId") or ""
    return RequestUsage(
        id=response_id if is_random(response_id) else f"{event.required_text('id')} {at}{suffix}",
        is_response_id=is_random(response_id),
        at=at,
        provider=string(told, "modelProvider"),
        model=string(told, "model"),
    )


def _usage(counts: list[int]) -> Usage:
    input, output, read, written, reasoning = counts
    fresh = max(input - read - written, 0)
    return Usage(input=fresh, output=output, cache_read=read, cache_write=written, reasoning=reasoning)
