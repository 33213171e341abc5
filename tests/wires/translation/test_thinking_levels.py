import pytest

from toolledger.wires.translation import Translator

OFF, MEDIUM = {"thinking": {"type": "disabled"}}, {"output_config": {"effort": "medium"}}


@pytest.mark.parametrize(
    ("model", "asked", "level"),
    [
        ("gemini-3.1-pro-preview", MEDIUM, "MEDIUM"),
        ("gemini-3-pro-preview", MEDIUM, "HIGH"),
        ("gemini-3.1-flash-image-preview", OFF, "MINIMAL"),
        ("gemma-4-31b-it", OFF, "MINIMAL"),
        ("gemma-4-31b-it", {"thinking": {"type": "enabled", "budget_tokens": 4000}}, "HIGH"),
        ("gemma-3-27b-it", OFF, None),
    ],
)
def test_a_model_gets_only_a_level_that_it_takes(model, asked, level):
    body = {"max_tokens": 99, "messages": [{"role": "user", "content": "go"}], **asked}

    config = Translator().translate(body, "gemini", model=model, request_id="r").body["generationConfig"]

    assert config.get("thinkingConfig", {}).get("thinkingLevel") == level
