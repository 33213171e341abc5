import json
from pathlib import Path

import pytest
from google.genai import types

from toolledger.common.errors import BadInput
from toolledger.wires.gemini_rules import check_tools, tools_in
from toolledger.wires.translation import Translator

CAPTURES = sorted((Path(__file__).parents[2] / "data/captures/claude-code").glob("*.jsonl"))
HELLO = [{"role": "user", "content": "Hello"}]
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aGk="}}
INLINE = {"inlineData": {"mimeType": "image/png", "data": "aGk="}}
SEARCH = {"type": "web_search_20250305", "name": "web_search"}
SDK_TYPES = {
    "contents": types.Content,
    "systemInstruction": types.Content,
    "tools": types.Tool,
    "toolConfig": types.ToolConfig,
    "generationConfig": types.GenerationConfig,
}


def sent(provider="gemini", model="gemini-3-flash", **body):
    """What goes upstream, once Google's own types have taken it; they refuse unknown fields."""
    translated = Translator().translate({"messages": HELLO, **body}, provider, model=model, request_id="r").body
    for name, value in translated.items():
        for each in value if isinstance(value, list) else [value]:
            SDK_TYPES[name].model_validate_json(json.dumps(each))
    return translated


def tool(name, **more):
    return {"name": name, "input_schema": {"type": "object", "properties": {"q": {"type": "string"}}}, **more}


def exchange(*results, calls=("a",)):
    uses = [{"type": "tool_use", "id": each, "name": "look", "input": {"q": each}} for each in calls]
    return [*HELLO, {"role": "assistant", "content": uses}, {"role": "user", "content": list(results)}]


def result(content, use_id="a", **more):
    return {"type": "tool_result", "tool_use_id": use_id, "content": content, **more}


def declared(body):
    return [each["name"] for each in tools_in(body)]


@pytest.mark.parametrize("provider", ["gemini", "vertex"])
@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.stem)
def test_what_claude_code_sends_becomes_a_request_without_hits(capture, provider):
    records = map(json.loads, capture.read_text().splitlines())
    request = [record["body"] for record in records if record["path"].startswith("/v1/messages?")][-1]

    body = sent(provider, **request)

    assert "Bash" in declared(body)
    assert check_tools(tools_in(body), provider).hits == ()
    assert "billing-header" not in json.dumps(body)
    assert body["contents"][-1]["role"] == "user"


def test_opening_system_messages_are_instructions_and_later_ones_stay_in_place():
    messages = [
        *HELLO,
        {"role": "system", "content": "Early."},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm.", "signature": "another's"}]},
        {"role": "assistant", "content": [{"type": "text", "text": ""}, {"type": "text", "text": "Hi"}]},
        {"role": "system", "content": "Late."},
    ]

    assert sent(system="First.", messages=messages) == {
        "systemInstruction": {"parts": [{"text": "First."}, {"text": "Early."}]},
        "contents": [
            {"role": "user", "parts": [{"text": "Hello"}]},
            {"role": "model", "parts": [{"text": "Hi"}]},
            {"role": "user", "parts": [{"text": "<system-reminder>\nLate.\n</system-reminder>"}]},
        ],
    }


def test_images_documents_and_unknown_blocks_become_parts():
    content = [
        IMAGE,
        {"type": "document", "title": "Notes", "source": {"type": "text", "data": "Words"}},
        {"type": "document", "source": {"type": "url", "url": "https://example.test/a?b"}},
        {"type": "novel", "found": [{"title": "T", "encrypted_content": "x"}]},
    ]

    assert sent(messages=[{"role": "user", "content": content}])["contents"][0]["parts"] == [
        INLINE,
        {"text": "Notes"},
        {"text": "Words"},
        {"fileData": {"mimeType": "application/pdf", "fileUri": "https://example.test/a?b"}},
        {"text": '{"type":"novel","found":[{"title":"T"}]}'},
    ]


def test_responses_come_alone_by_name_and_in_the_order_of_their_calls():
    messages = exchange(result("no", "b", is_error=True), result("yes"), {"type": "text", "text": "Go on"}, calls="ab")

    assert [content["parts"] for content in sent(messages=messages)["contents"][2:]] == [
        [
            {"functionResponse": {"name": "look", "response": {"output": "yes"}}},
            {"functionResponse": {"name": "look", "response": {"error": "no"}}},
        ],
        [{"text": "Go on"}],
    ]


def test_a_result_may_fail_by_its_status():
    [part] = sent(messages=exchange(result("no", status="failed")))["contents"][-1]["parts"]

    assert part["functionResponse"]["response"] == {"error": "no"}


def test_a_running_call_gets_one_response_and_its_later_result_as_text():
    later = [{"role": "assistant", "content": "Waiting."}, {"role": "user", "content": [result("done")]}]

    *_, first, _, last = sent(messages=[*exchange(result("begun", status="running")), *later])["contents"]

    assert first["parts"][0]["functionResponse"]["response"] == {"output": "The call is still running.\nbegun"}
    assert last["parts"] == [{"text": "A later result of look:"}, {"text": "done"}]


def test_an_id_that_is_used_again_gets_a_response_each_time():
    contents = sent(messages=exchange(result("one")) + exchange(result("two")))["contents"]

    assert contents[-1]["parts"][0]["functionResponse"]["response"] == {"output": "two"}


def test_a_system_message_for_one_turn_is_gone_after_it():
    def note(text):
        return {"role": "system", "content": text, "clear_at": "next_user_message"}

    body = json.dumps(
        sent(messages=[*HELLO, note("Stale"), {"role": "assistant", "content": "Hi"}, *HELLO, note("New")])
    )

    assert "Stale" not in body
    assert "New" in body


BEGUN = [*HELLO, {"role": "assistant", "content": "Well,"}]
EMPTY = {"role": "user", "content": ""}


@pytest.mark.parametrize(
    ("model", "messages", "roles"),
    [
        ("gemini-3-flash", BEGUN, "user model"),
        ("gemini-3.6-flash", BEGUN, "user model user"),
        ("gemini-3-flash", [*BEGUN, EMPTY], "user model user"),
        ("gemini-3-flash", exchange(result("yes"))[1:], "user model user"),
        ("gemini-3-flash", [*BEGUN, EMPTY, *exchange(result("yes"))[1:]], "user model user model user"),
    ],
)
def test_a_user_turn_is_supplied_where_gemini_needs_one(model, messages, roles):
    assert [content["role"] for content in sent(model=model, messages=messages)["contents"]] == roles.split()


def test_a_gif_is_replaced_by_a_note():
    gif = {"type": "image", "source": IMAGE["source"] | {"media_type": "image/gif"}}

    [part] = sent(messages=exchange(result([gif])))["contents"][-1]["parts"]

    assert "GIF" in part["functionResponse"]["response"]["output"]
    assert "parts" not in part["functionResponse"]


def test_what_only_anthropic_reads_is_not_shown_to_the_model():
    blocks = [{"type": "fallback", "to": {"model": "m"}}, {"type": "compaction", "content": "So far", "signature": "x"}]

    contents = sent(messages=[*HELLO, {"role": "assistant", "content": blocks}, *HELLO])["contents"]

    assert contents[1]["parts"] == [{"text": '{"type":"compaction","content":"So far"}'}]


def test_a_results_image_is_nested_only_for_models_that_take_that():
    messages = exchange(result([IMAGE]))

    assert sent(messages=messages)["contents"][-1]["parts"][0]["functionResponse"]["parts"] == [INLINE]
    assert sent(model="gemini-2.5-pro", messages=messages)["contents"][-1]["parts"][-1] == INLINE


def test_a_deferred_tool_is_declared_once_it_is_loaded():
    tools = [tool("look"), tool("near", defer_loading=True), tool("far", defer_loading=True)]
    loaded = exchange(result([{"type": "tool_reference", "tool_name": "near"}]))
    hosted_search = {"type": "tool_search_tool_regex_20251119", "name": "tool_search_tool_regex"}

    assert declared(sent(tools=tools)) == ["look"]
    assert declared(sent(tools=tools, messages=loaded)) == ["look", "near"]
    assert declared(sent(tools=[*tools, hosted_search])) == ["look", "near", "far"]


def test_tools_can_be_added_and_removed_in_mid_conversation():
    changes = [
        {"type": "tool_removal", "tool": {"type": "tool_reference", "name": "old"}},
        {"type": "tool_addition", "tool": {"type": "tool_reference", "name": "near"}},
        {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": tool("new")}},
    ]
    messages = [*HELLO, {"role": "system", "content": changes}]

    assert declared(sent(tools=[tool("old"), tool("near", defer_loading=True)], messages=messages)) == ["near", "new"]


def test_anthropics_own_tools_are_left_out_beside_others():
    assert declared(sent(tools=[SEARCH, tool("look")])) == ["look"]


def test_a_forced_tool_is_named_by_its_alias():
    body = sent(tools=[tool("look up")], tool_choice={"type": "tool", "name": "look up"})

    assert body["toolConfig"] == {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": declared(body)}}


def test_sampling_and_structured_output_are_carried_over():
    output = {"format": {"type": "json_schema", "schema": {"$schema": "x", "type": "object"}}}

    body = sent(max_tokens=128_000, temperature=0, top_p=0.5, top_k=3, stop_sequences=["END"], output_config=output)

    assert body["generationConfig"] == {
        "maxOutputTokens": 65_535,
        "temperature": 0,
        "topP": 0.5,
        "topK": 3,
        "stopSequences": ["END"],
        "responseMimeType": "application/json",
        "responseJsonSchema": {"type": "object"},
    }


@pytest.mark.parametrize(
    ("model", "thinking", "config"),
    [
        ("gemini-3-pro", {"type": "adaptive"}, {"includeThoughts": True, "thinkingLevel": "HIGH"}),
        ("gemini-2.5-pro", {"type": "adaptive", "display": "omitted"}, None),
        (
            "gemini-2.5-pro",
            {"type": "enabled", "budget_tokens": 31_999},
            {"includeThoughts": True, "thinkingBudget": 24_576},
        ),
        ("gemini-2.5-flash", {"type": "disabled"}, {"thinkingBudget": 0}),
        ("gemini-flash-latest", {"type": "disabled"}, {"thinkingLevel": "LOW"}),
        ("gemini-2.0-flash", {"type": "adaptive"}, None),
        ("gemini-3-pro", {"type": "between_tools"}, {"thinkingLevel": "LOW"}),
        (
            "gemini-3.6-flash",
            {"type": "enabled", "budget_tokens": 4096},
            {"includeThoughts": True, "thinkingLevel": "MEDIUM"},
        ),
    ],
)
def test_thinking_is_asked_for_in_the_models_own_terms(model, thinking, config):
    body = sent(model=model, max_tokens=9, thinking=thinking, output_config={"effort": "max"})

    assert body["generationConfig"].get("thinkingConfig") == config


@pytest.mark.parametrize("model", ["gemini-3.5-flash-lite", "gemini-4-argon", "gemini-flash-latest"])
def test_sampling_is_kept_from_models_that_have_withdrawn_it(model):
    body = sent(model=model, max_tokens=9, temperature=1, top_p=0.5, top_k=3)

    assert body["generationConfig"] == {"maxOutputTokens": 9}


def test_a_request_that_only_warms_the_cache_asks_for_one_token():
    assert sent(max_tokens=0)["generationConfig"] == {"maxOutputTokens": 1}


def test_tokens_are_counted_with_the_system_prompt_and_tools():
    body = {"messages": HELLO, "system": "S", "tools": [tool("look")]}
    gemini, vertex = (
        Translator().translate(body, provider, model="m", request_id="r", count_tokens=True)
        for provider in ("gemini", "vertex")
    )

    assert vertex.body.keys() == {"contents", "systemInstruction", "tools"}
    assert gemini.body == {"generateContentRequest": {"model": "models/m", **vertex.body}}
    assert (gemini.action, gemini.answer(b'{"totalTokens": 31}').body) == ("countTokens", b'{"input_tokens":31}')


def test_the_same_tools_are_rewritten_once():
    translator = Translator()
    first, second = (
        tools_in(
            translator.translate({"messages": HELLO, "tools": [tool("f")]}, "gemini", model="m", request_id=n).body
        )
        for n in "12"
    )

    assert first[0]["parameters"] is second[0]["parameters"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"messages": "Hello"}, r"\$.messages"),
        ({"messages": []}, "nothing to send"),
        ({"messages": [{"role": "user", "content": [{"type": "text"}]}]}, "a text block is malformed"),
        ({"messages": exchange(result("", "z"))}, "follows no tool_use"),
        ({"messages": exchange({"type": "image", "source": {"type": "file", "file_id": "f"}})}, "send it as base64"),
        ({"tools": [SEARCH]}, "web_search_20250305"),
        ({"tools": [{"input_schema": {}}]}, "no name"),
        ({"tools": [tool("f")], "tool_choice": {"type": "tool", "name": "g"}}, "not among the tools"),
        ({"tools": [tool(f"t{n}") for n in range(513)]}, "512 tools at most"),
    ],
)
def test_what_cannot_be_translated_is_refused_with_the_cause(body, cause):
    with pytest.raises(BadInput, match=cause):
        sent(**body)
