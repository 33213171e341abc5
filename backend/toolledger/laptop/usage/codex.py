"""Codex writes a record for each response. Older versions have only running totals, which they also repeat."""

from collections.abc import Iterator

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, string, string_at
from toolledger.laptop.transcripts.codex_threads import TURN_STARTS, Thread
from toolledger.laptop.transcripts.entries import is_random
from toolledger.laptop.usage.reader import Metered, milliseconds_of
from toolledger.laptop.usage.reports import RequestUsage
from toolledger.rules.clients.fields import Fields
from toolledger.wires.dialogue import Usage, count, has_count

_TOTALS = ("input_tokens", "cached_input_tokens", "output_tokens")


class Codex:
    client = "codex"

    def __init__(self) -> None:
        self._heads: list[Fields] = []
        self._thread: Thread | None = None
        self._turn_id = ""
        self._model: str | None = None
        self._tier: str | None = None
        self._totals: Json = None
        self._has_records = self._has_answered = False

    def recognises(self, record: Fields) -> bool:
        return isinstance(record.value("payload"), dict)

    def read(self, record: Fields) -> Iterator[Metered]:
        envelope, payload = record.value("type"), record.value("payload")
        kind = member(payload, "type")
        if envelope == "session_meta" and string(payload, "id"):
            self._heads.append(Fields(payload))
            self._thread = Thread.of(self._heads)
        elif envelope == "turn_context" or kind in TURN_STARTS:
            self._turn_id = string(payload, "turn_id") or self._turn_id
            self._model = string(payload, "model") or self._model
        elif kind == "thread_settings_applied":
            self._tier = string_at(payload, "thread_settings", "service_tier")
        elif envelope == "response_item":
            self._has_answered |= member(payload, "role") in (None, "assistant")
        elif envelope == "token_usage_record":
            self._has_records = True
            id = string(payload, "response_id")
            name = id if id and is_random(id) else None
            yield from self._request(record, member(payload, "usage"), member(payload, "thread_token_usage"), name)
        elif kind == "token_count" and not self._has_records:
            yield from self._step(record, member(payload, "info"))

    def _step(self, record: Fields, info: Json) -> Iterator[Metered]:
        totals, last, before = member(info, "total_token_usage"), member(info, "last_token_usage"), self._totals
        if not has_count(totals, *_TOTALS):
            return
        self._totals = totals
        is_inherited = before is None and totals != last and not self._has_answered
        if totals != before and not is_inherited and any(count(last, name) for name in _TOTALS):
            yield from self._request(record, last, totals, None)

    def _request(self, record: Fields, counts: Json, totals: Json, response_id: str | None) -> Iterator[Metered]:
        thread, payload = self._thread, record.value("payload")
        if not thread or thread.has_copied(self._turn_id, record.value("ordinal")):
            return
        turn = self._turn_id if is_random(self._turn_id) else thread.root_id
        request = RequestUsage(
            id=response_id or f"{turn} {[count(some, name) for some in (totals, counts) for name in _TOTALS]}",
            is_response_id=response_id is not None,
            at=milliseconds_of(record),
            provider=string(self._heads[0].value(), "model_provider") or "openai",
            model=string(payload, "model") or self._model,
            usage=_usage(counts, string(payload, "service_tier") or self._tier),
        )
        head = self._heads[0].value()
        yield Metered(thread.session_id, string(head, "cwd"), request, string(head, "cli_version"))


def _usage(counts: Json, tier: str | None) -> Usage | None:
    if not has_count(counts, *_TOTALS):
        return None
    read, written = count(counts, "cached_input_tokens"), count(counts, "cache_write_input_tokens")
    return Usage(
        input=max(count(counts, "input_tokens") - read - written, 0),
        output=count(counts, "output_tokens"),
        cache_read=read,
        cache_write=written,
        reasoning=count(counts, "reasoning_output_tokens"),
        tier=(("service_tier", "priority" if tier == "fast" else tier),) if tier else (),
    )
