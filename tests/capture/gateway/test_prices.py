from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot

from tests.wires.test_response import whole
from toolledger.capture.prices import Prices
from toolledger.wires.dialogue import MediaTokens, Usage

AT = datetime(2027, 1, 1, tzinfo=UTC)
LOCAL = "http://127.0.0.1:9"


@pytest.mark.parametrize(("provider", "listed_as"), [("anthropic",) * 2, ("openai",) * 2, ("vertex", "google")])
async def test_every_listed_model_costs_what_the_library_says_on_both_sides_of_a_tier(provider, listed_as):
    prices, compared = Prices(), 0
    for model in next(one for one in get_snapshot().providers if one.id == listed_as).models:
        for total in (1500, 200_000, 200_001, 272_000, 272_001):
            usage = Usage(input=total - 1300, cache_read=1000, cache_write=300, long_cache_write=100, output=70)
            counts = {"cache_read_tokens": 1000, "cache_write_tokens": 300, "cache_write_1h_tokens": 100}
            used = genai_prices.Usage(input_tokens=total, output_tokens=70, **counts)
            if (cost := await prices.microdollars(provider, LOCAL, model.id, usage, AT)) is not None:
                listed = genai_prices.calc_price(used, model.id, provider_id=listed_as, genai_request_timestamp=AT)
                assert cost == round(listed.total_price * 1_000_000), model.id
                compared += 1
    assert compared > 50


async def test_a_service_tier_and_a_compatible_services_address_change_the_price():
    prices, usage, flex = Prices(), Usage(input=10_000), Usage(input=10_000, tier=(("service_tier", "flex"),))

    assert await prices.microdollars("openai", LOCAL, "gpt-5", usage, AT) == 12_500
    assert await prices.microdollars("openai", LOCAL, "gpt-5", flex, AT) == 6_250
    assert await prices.microdollars("openai", LOCAL, "deepseek-chat", usage, AT) is None
    assert await prices.microdollars("openai", "https://api.deepseek.com", "deepseek-chat", usage, AT) > 0


def by_modality(**counts):
    return [{"modality": modality, "tokenCount": count} for modality, count in counts.items()]


GEMINI_MEDIA = {
    "promptTokenCount": 9000,
    "promptTokensDetails": by_modality(TEXT=1000, AUDIO=5000, VIDEO=2000, DOCUMENT=1000),
    "cachedContentTokenCount": 4000,
    "cacheTokensDetails": by_modality(TEXT=500, AUDIO=3000, VIDEO=500),
    "candidatesTokenCount": 1200,
    "candidatesTokensDetails": by_modality(IMAGE=1120),
    "thoughtsTokenCount": 300,
}
CHAT_AUDIO = {
    "prompt_tokens": 1000,
    "prompt_tokens_details": {"audio_tokens": 900},
    "completion_tokens": 1000,
    "completion_tokens_details": {"audio_tokens": 800},
}


@pytest.mark.parametrize(
    "model", ["gemini-2.5-flash-lite", "gemini-3.1-flash-image-preview", "gemini-live-2.5-flash", "gpt-audio"]
)
async def test_media_cost_what_the_library_makes_of_the_same_response(model):
    wire, seller, flavor = ("chat", "openai", "chat") if model == "gpt-audio" else ("gemini", "google", "default")
    document = {"model": model, "modelVersion": model, "usage": CHAT_AUDIO, "usageMetadata": GEMINI_MEDIA}
    counts = genai_prices.extract_usage(document, provider_id=seller, api_flavor=flavor).usage
    listed = genai_prices.calc_price(counts, model, provider_id=seller, genai_request_timestamp=AT)

    cost = await Prices().microdollars(seller, LOCAL, model, whole(wire, document).reply.usage, AT)

    assert cost == round(listed.total_price * 1_000_000)


@pytest.mark.parametrize(
    ("provider", "model", "fields", "cost"),
    [
        ("openai", "gpt-5.5", {"file_searches": 2}, 55_000),
        ("anthropic", "claude-opus-5", {"is_us_only": True, "web_searches": 1}, 65_000),
        ("openai", "unlisted", {"charged_microdollars": 7}, 7),
        ("openai", "gpt-5.5", {"tier": (("service_tier", "scale"),)}, None),
        ("openai", "gpt-5.5", {"is_partial": True}, None),
        ("openai", "gpt-audio", {"web_searches": 1}, None),
        ("openai", "gpt-4o-audio-preview", {"media": (MediaTokens("audio", input=900),)}, None),
    ],
)
async def test_a_cost_holds_every_fee_or_is_unknown(provider, model, fields, cost):
    assert await Prices().microdollars(provider, LOCAL, model, Usage(input=10_000, **fields), AT) == cost
