"""Pi notes usage on each answer, and on compactions and other requests of its own. A fork copies entries unchanged."""

from collections.abc import Iterator
from pathlib import Path

from toolledger.common.jsonfields import member, member_at, string
from toolledger.laptop.transcripts.entries import is_random
from toolledger.laptop.transcripts.pi_lineage import Lineage, is_pis
from toolledger.laptop.usage.reader import Metered, microdollars, milliseconds_of
from toolledger.laptop.usage.reports import RequestUsage
from toolledger.rules.clients.fields import Fields
from toolledger.wires.dialogue import Usage, count, has_count


class Pi:
    client = "pi"

    def __init__(self, path: Path) -> None:
        self._lineage = Lineage(path)
        self._provider: str | None = None
        self._model: str | None = None

    def recognises(self, record: Fields) -> bool:
        return is_pis(record)

    def read(self, record: Fields) -> Iterator[Metered]:
        entry = record.value()
        is_answer = member_at(entry, "message", "role") == "assistant"
        self._lineage.note(record)
        told = entry["message"] if is_answer else entry
        provider = string(told, "provider") or self._provider
        model = string(told, "responseModel", "model", "modelId") or self._model
        if is_answer or entry.get("type") == "model_change":
            self._provider, self._model = provider, model
        if not (counts := member(told, "usage")):
            return
        usage = Usage(
            input=count(counts, "input"),
            output=count(counts, "output"),
            cache_read=count(counts, "cacheRead"),
            cache_write=count(counts, "cacheWrite"),
            long_cache_write=count(counts, "cacheWrite1h"),
            reasoning=count(counts, "reasoning"),
        )
        at, response_id = milliseconds_of(record), string(told, "responseId") or ""
        request = RequestUsage(
            # The first format has no ids, and Pi makes up new ones as it upgrades a file.
            id=response_id if is_random(response_id) else f"{at} {model} {usage.input} {usage.cache_read}",
            is_response_id=is_random(response_id),
            at=at,
            provider=provider,
            model=model,
            usage=usage if has_count(counts, "input", "output") else None,
            stated_microdollars=microdollars(member_at(counts, "cost", "total")),
        )
        if request.tokens or told.get("stopReason") not in ("error", "aborted"):
            yield Metered(*self._lineage.origin_of(at / 1000), request)
