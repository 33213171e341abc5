"""What a request cost, from the price list that ships inside genai-prices. Nothing is fetched."""

import asyncio
from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

from toolledger.wires.dialogue import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

_PROVIDER_IDS = {"gemini": "google", "vertex": "google"}
_LONGEST_MODEL = 200
_STANDARD_TIERS = ("default", "auto", "standard", "on_demand")
_US_ONLY = Decimal("1.1")
"""What Anthropic multiplies the prices of tokens by. The list does not have it."""

_Unit = tuple[str, ...]
"""A billed unit, as the library names it. Its count includes its narrower kinds, such as cached tokens."""
_INPUT, _OUTPUT = ("input_tokens",), ("output_tokens",)
_CACHE_READ, _CACHE_WRITE = (*_INPUT, "cache_read_tokens"), (*_INPUT, "cache_write_tokens")


class Prices:
    def __init__(self) -> None:
        self._loading: asyncio.Future[object] | None = None

    def prepare(self) -> "asyncio.Future[object]":
        """The list takes a moment to load and tens of megabytes, so a server that prices nothing never does."""
        self._loading = self._loading or asyncio.ensure_future(asyncio.to_thread(_load))
        return self._loading

    async def microdollars(self, provider: str, url: str, model: str | None, usage: Usage, at: datetime) -> int | None:
        if usage.charged_microdollars is not None:
            return usage.charged_microdollars
        if not (loading := self.prepare()).done():
            await asyncio.shield(loading)
        return list_price(provider, url, model, usage, at)


def list_price(provider: str | None, url: str | None, model: str | None, usage: Usage, at: datetime) -> int | None:
    """In microdollars; None where the price of anything that was used is unknown. It blocks while the list loads."""
    if usage.is_partial or not model or len(model) > _LONGEST_MODEL:
        return None
    if not (found := _listing(provider, url, model, usage.tier)):
        return None
    seller, listed = found
    # Prices change by date, and some by the time of day.
    price = listed.get_prices(at, dict(usage.tier))
    if (tariff := _tariffs.get(key := (seller, repr(vars(price))))) is None:
        tariff = _tariffs[key] = _Tariff(price, seller)
    return round(tariff.dollars(usage) * 1_000_000) if tariff.covers(usage) else None


class _Tariff:
    """A price is linear within a tier. Asking the library for each rate once is far quicker than asking each time."""

    def __init__(self, price: "ModelPrice", provider_id: str) -> None:
        self._price = price
        self._tier_starts = sorted({tier.start for rate in vars(price).values() for tier in getattr(rate, "tiers", ())})
        self._rate = cache(self._rate_above)
        # Elsewhere, audio without a price of its own costs what text does.
        self._lacks_audio = provider_id == "openai" and price.input_audio_mtok is None

    def _rate_above(self, start: int, unit: _Unit) -> Decimal:
        """The empty unit is the request itself."""
        base = self._total(start + 1)
        return self._total(start + 1, *unit) - base if unit else base - self._rate(start, _INPUT) * (start + 1)

    def _total(self, input_tokens: int, *one_more: str) -> Decimal:
        from genai_prices import Usage as Counts

        counts = dict.fromkeys(one_more, 1) | {"input_tokens": input_tokens + ("input_tokens" in one_more)}
        return self._price.calc_price(Counts(**counts))["total_price"]

    def covers(self, usage: Usage) -> bool:
        """The library takes a price that its list lacks for 0, or for that of text."""
        return not (
            (usage.web_searches and self._price.web_searches_kcount is None)
            or (usage.file_searches and self._price.storage_searches_kcount is None)
            or (self._lacks_audio and any(tokens.modality == "audio" for tokens in usage.media))
        )

    def dollars(self, usage: Usage) -> Decimal:
        tier = bisect_left(self._tier_starts, usage.input + usage.cache_read + usage.cache_write)
        start = self._tier_starts[tier - 1] if tier else 0
        fees = ((("web_searches",), usage.web_searches), (("storage_searches",), usage.file_searches), ((), 1))
        for_tokens, for_fees = (
            sum([self._rate(start, unit) * count for unit, count in counts if count], Decimal())
            for counts in (_tokens_by_unit(usage), fees)
        )
        return for_tokens * (_US_ONLY if usage.is_us_only else 1) + for_fees


def _tokens_by_unit(usage: Usage) -> Iterator[tuple[_Unit, int]]:
    """Count each token once, under the narrowest unit that is known for it."""
    left = {_INPUT: usage.input, _CACHE_READ: usage.cache_read, _CACHE_WRITE: usage.cache_write, _OUTPUT: usage.output}
    shares: list[tuple[_Unit, _Unit, int]] = [
        (_CACHE_WRITE, ("cache_write_1h_tokens",), usage.long_cache_write),
        (_OUTPUT, ("output_reasoning_tokens",), usage.reasoning),
    ]
    for tokens in usage.media:
        as_input = f"input_{tokens.modality}_tokens"
        shares += [
            (_INPUT, (as_input,), tokens.input),
            (_CACHE_READ, (as_input, f"cache_{tokens.modality}_read_tokens"), tokens.cache_read),
            (_OUTPUT, (f"output_{tokens.modality}_tokens",), tokens.output),
        ]
    for whole, narrower, count in shares:
        share = min(count, left[whole])
        left[whole] -= share
        yield whole + narrower, share
    yield from left.items()


def _load() -> object:
    return import_module("genai_prices.data_snapshot").get_snapshot()


_tariffs: dict[tuple[str, str], _Tariff] = {}
"""By seller and rates, of which the list has only so many."""


@lru_cache(1024)
def _listing(
    provider: str | None, url: str | None, model: str, tier: tuple[tuple[str, str], ...]
) -> "tuple[str, ModelInfo] | None":
    """The address comes first: it may be that of another company's compatible service.

    A client's record has no address, and its provider may be a name of the user's. The model's maker then comes last.
    """
    from genai_prices.data_snapshot import get_snapshot

    by_provider = _PROVIDER_IDS.get(provider or "", provider), None
    for provider_id, api_url in ((None, url), by_provider) if url else (by_provider, (None, None)):
        try:
            seller, listed = get_snapshot().find_provider_model(model, None, provider_id, api_url)
        except LookupError:
            continue
        variants = {condition for variant in listed.price_variants or () for condition in variant.when.items()}
        is_listed = all(way in variants or way[1] in _STANDARD_TIERS or way[1].endswith("unspecified") for way in tier)
        return (seller.id, listed) if is_listed else None
    return None
