"""What a request cost, from the price list that ships inside genai-prices. Nothing is fetched."""

import asyncio
from bisect import bisect_left
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from importlib import import_module
from operator import mul
from typing import TYPE_CHECKING

from toolledger.wires.dialogue import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

_PROVIDER_IDS = {"gemini": "google", "vertex": "google"}
_LONGEST_MODEL = 200
# One of each thing that is counted, in the library's terms, where a count includes those that are a kind of it.
_UNITS = (
    ("input_tokens",),
    ("input_tokens", "cache_read_tokens"),
    ("input_tokens", "cache_write_tokens"),
    ("input_tokens", "cache_write_tokens", "cache_write_1h_tokens"),
    ("output_tokens",),
    ("web_searches",),
)


class Prices:
    def __init__(self) -> None:
        self._loading: asyncio.Future[object] | None = None
        self._tariff = lru_cache(1024)(_tariff)

    def prepare(self) -> "asyncio.Future[object]":
        """The list takes a moment to load and tens of megabytes, so a server that relays nothing never does."""
        self._loading = self._loading or asyncio.ensure_future(asyncio.to_thread(_load))
        return self._loading

    async def microdollars(self, provider: str, url: str, model: str | None, usage: Usage, at: datetime) -> int | None:
        if not (loading := self.prepare()).done():
            await asyncio.shield(loading)
        if not model or len(model) > _LONGEST_MODEL:
            return None
        # Prices change by date, and some by the time of day.
        tariff = self._tariff(provider, url, model, usage.tier, at.replace(second=0, microsecond=0))
        return round(tariff.dollars(usage) * 1_000_000) if tariff else None


class _Tariff:
    """A price is linear within a tier. Asking the library for each rate once is far quicker than asking each time."""

    def __init__(self, price: "ModelPrice") -> None:
        self._price = price
        self._tier_starts = sorted({tier.start for rate in vars(price).values() for tier in getattr(rate, "tiers", ())})
        self._rates = [self._rates_above(start) for start in (0, *self._tier_starts)]

    def _rates_above(self, start: int) -> list[Decimal]:
        """The rate for each unit, and last what a request costs by itself."""
        base = self._total(start + 1)
        rates = [self._total(start + 1, *unit) - base for unit in _UNITS]
        return [*rates, base - rates[0] * (start + 1)]

    def _total(self, input_tokens: int, *one_more: str) -> Decimal:
        from genai_prices import Usage as Counts

        counts = dict.fromkeys(one_more, 1) | {"input_tokens": input_tokens + ("input_tokens" in one_more)}
        return self._price.calc_price(Counts(**counts))["total_price"]

    def dollars(self, usage: Usage) -> Decimal:
        long_writes = min(usage.long_cache_write, usage.cache_write)
        inputs = (usage.input, usage.cache_read, usage.cache_write - long_writes, long_writes)
        rates = self._rates[bisect_left(self._tier_starts, sum(inputs))]
        counts = (*inputs, usage.output, usage.web_searches, 1)
        return sum(map(mul, rates, counts), Decimal())


def _load() -> object:
    return import_module("genai_prices.data_snapshot").get_snapshot()


def _tariff(provider: str, url: str, model: str, tier: tuple[tuple[str, str], ...], at: datetime) -> _Tariff | None:
    """The address comes first: it may be that of another company's compatible service."""
    from genai_prices.data_snapshot import get_snapshot

    for provider_id, api_url in ((None, url), (_PROVIDER_IDS.get(provider, provider), None)):
        try:
            _, listed = get_snapshot().find_provider_model(model, None, provider_id, api_url)
        except LookupError:
            continue
        return _Tariff(listed.get_prices(at, dict(tier)))
    return None
