import base64
import hashlib
import json
import random
import string

import pytest

from tests.support import streams as s
from toolledger.config.added_servers import added_server_file
from toolledger.laptop.connect.files import save
from toolledger.rules.scanning import MARKER
from toolledger.wires.table import WIRES

READ = ("c1", "read", '{"path":"a"}')
SESSION = {"x-claude-code-session-id": "s-1", "user-agent": "claude-cli/2.1.0"}
MIB = 1 << 20


def github_token(seed=1):
    return "ghp_" + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=36))


def results_of(user):
    """The text of each call's artifact, in the order of the calls."""
    calls = [call for request in user.requests() for call in request["toolCalls"]]
    return [call["artifact"] and call["artifact"]["body"]["blocks"][0]["text"] for call in calls]


def converse(user, provider, wire, turns, **options):
    """One request before each of the turns' calls, and one after the last."""
    for done in range(len(turns) + 1):
        provider.answer(s.WHOLES[wire]("On it.", *(call for call, _ in turns[done : done + 1])))
        assert user.ask(wire, *turns[:done], **options).status_code == 200


@pytest.mark.parametrize(("wire", "call_id"), [*((wire, "reused") for wire in WIRES), ("gemini", None)])
def test_each_result_finds_its_call_though_ids_repeat_or_are_absent(wire, call_id, provider, user):
    turns = [((call_id, "read", '{"path":"a"}'), text) for text in ("first", "second", "first")]

    converse(user, provider, wire, turns)

    assert results_of(user) == ["first", "second", "first"]
    assert len({request["conversationId"] for request in user.requests()}) == 1
    assert [request["requestBody"]["body"] for request in user.requests()] == [
        s.request_to(wire, *turns[:n])[1] for n in range(4)
    ]


def test_a_result_that_missed_the_gateway_is_taken_from_a_later_request(provider, user):
    provider.answer(s.anthropic_whole("On it.", READ))
    provider.answer(s.anthropic_whole("Done."))

    user.ask("anthropic")
    user.ask("anthropic", (READ, "late"), (("unknown", "read", "{}"), "no row for this"))

    assert results_of(user) == ["late"]
    assert len(user.graphql("{ toolCalls { nodes { id } } }")["toolCalls"]["nodes"]) == 1


def test_an_error_seen_only_in_history_leaves_the_call_intended_and_failed(provider, user):
    provider.answer(s.anthropic_whole("On it.", READ))
    provider.answer(s.anthropic_whole("Done."))
    body = s.anthropic_history((READ, "no such file"))
    body["messages"][-1]["content"][0]["is_error"] = True

    user.ask("anthropic")
    user.post("/v1/messages", body)

    [call] = user.requests()[0]["toolCalls"]
    assert (call["state"], call["failed"]) == ("INTENDED", True)


def test_a_compacted_history_stays_in_its_session_and_repeats_nothing(provider, user):
    converse(user, provider, "anthropic", [(READ, "the file")], headers=SESSION)
    compacted = s.anthropic_history((READ, "[cleared]"))
    compacted["messages"][0]["content"] = "A summary of the talk so far."
    provider.answer(s.anthropic_whole("Done."))

    user.post("/v1/messages", compacted, SESSION)

    assert results_of(user) == ["the file"]
    first, _, last = user.requests("thread conversationId")
    assert (first["conversationId"] == last["conversationId"], first["thread"] == last["thread"]) == (True, False)


def test_a_tool_that_the_provider_runs_has_its_intent_and_its_result(provider, user):
    found = {"type": "web_search_tool_result", "tool_use_id": "srv1", "content": [{"title": "A page"}]}
    frames = [
        *s.anthropic_call(0, "srv1", "web_search", '{"query":"q"}', "server_tool_use"),
        *s.anthropic_block(1, found),
    ]
    provider.stream(*s.anthropic_around(*frames, server_tool_use={"web_search_requests": 1}))

    user.ask("anthropic", stream=True)

    [request] = user.requests()
    [call] = request["toolCalls"]
    assert (call["tool"], call["artifact"]["body"]["structured_content"]) == ("web_search", [{"title": "A page"}])
    assert request["costMicrodollars"] == 900 + 10_000


def test_a_history_that_the_provider_holds_is_followed_by_response_id(provider, user):
    provider.answer(s.responses_whole("On it.", READ, id="resp_a"))
    provider.answer(s.responses_whole("Done.", id="resp_b"))
    output = {"type": "function_call_output", "call_id": "c1", "output": "the file"}

    user.ask("responses")
    user.ask("responses", input=[output], previous_response_id="resp_a")

    assert results_of(user) == ["the file"]
    assert len({request["conversationId"] for request in user.requests()}) == 1


def test_requests_without_a_session_join_the_one_that_hooks_reveal(provider, user):
    agent, call = {"user-agent": "GeminiCLI/0.72.0"}, (None, "glob", '{"pattern":"*"}')
    hook = {"hook_event_name": "BeforeTool", "session_id": "s-9", "tool_name": "glob", "tool_input": {"pattern": "*"}}
    for _ in range(3):
        provider.answer(s.gemini_whole("Hi.", *[call] * provider.answers.empty()))

    user.ask("gemini", headers=agent)
    user.post("/hooks/gemini-cli", hook)
    user.ask("gemini", (call, "a.txt"), headers=agent)
    later = [*s.gemini_history((call, "a.txt"))["contents"], {"role": "model"}, {"parts": [{"text": "Thanks."}]}]
    user.ask("gemini", headers=agent, contents=later)

    assert user.requests("sessionId prompt") == [
        {"sessionId": "s-9", "prompt": text} for text in ("Go.", "Go.", "Thanks.")
    ]


def test_a_request_is_recorded_with_who_sent_it_and_why(provider, user):
    trace = "4bf92f3577b34da6a3ce929d0e0e4736"
    text = "<system-reminder>Context.</system-reminder>\nFix   the build."
    provider.answer(s.anthropic_whole("Hi.") | {"model": "not-on-any-list"})

    headers = SESSION | {"traceparent": f"00-{trace}-00f067aa0ba902b7-01"}
    user.ask("anthropic", headers=headers, messages=[{"role": "user", "content": text}], tools=[{"name": "read"}])

    [request] = user.requests()
    expected = {"client": "claude-code", "sessionId": "s-1", "traceId": trace, "model": s.CLAUDE, "purpose": "TURN"}
    assert request | expected | {"prompt": "Fix the build.", "costMicrodollars": None} == request
    assert 0 < request["firstByteMs"] <= request["latencyMs"]


def test_a_lone_question_without_tools_is_a_side_call_until_its_thread_goes_on(provider, user):
    for _ in range(3):
        provider.answer(s.anthropic_whole("Hi."))

    user.ask("anthropic", headers=SESSION, system="Write a title.")
    user.ask("anthropic", headers=SESSION)
    user.ask("anthropic", (READ, "x"), headers=SESSION)

    assert [request["purpose"] for request in user.requests()] == ["SIDE", "TURN", "TURN"]


def test_a_secret_goes_upstream_untouched_is_stored_nowhere_and_is_found_once(provider, user):
    token = github_token()
    turns = [(READ, f"key: {token}"), (("c2", "read", "{}"), "clean"), (("c3", "read", "{}"), "clean too")]

    converse(user, provider, "anthropic", turns, system=f"Use {github_token(2)}.")

    assert token.encode() in provider.received[-1].body
    assert "ghp_" not in user.stored_text()
    found = [[(f["pointer"], f["vantage"]) for f in one["requestBody"]["findings"]] for one in user.requests()]
    assert found == [[("/system", "GATEWAY")], [("/messages/2/content/0/content", "GATEWAY")], [], []]


@pytest.mark.parametrize("wire", WIRES)
def test_a_secret_that_two_events_share_is_redacted(wire, provider, user):
    token = github_token()
    provider.stream(*s.STREAMS[wire](token, ("c1", "run", json.dumps({"command": token}))))

    user.ask(wire, stream=True)

    [request] = user.requests()
    assert not any(half in user.stored_text() for half in s.halves(token))
    assert (request["toolCalls"][0]["input"], request["secretCount"]) == ({"command": MARKER}, 1)


def test_media_is_relayed_but_stored_nowhere_and_counts_towards_no_cap(provider, user):
    image = base64.b64encode(b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(600_000)).decode()
    block = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": image}}
    converse(user, provider, "anthropic", [(READ, [block]), (("c2", "read", "{}"), [block])])
    provider.answer({"error": {"message": f"cannot read data:image/png;base64,{image}"}}, 400)

    refusal = user.ask("anthropic", (READ, [block]))

    assert image.encode() in provider.received[-1].body
    assert image in refusal.text
    assert image[:40] not in user.stored_text()
    assert len(user.stored_text()) < 20_000
    assert [request["requestBody"]["missing"] for request in user.requests()] == [None] * 4
    assert "image/png, 600008 bytes" in user.requests()[-1]["error"]


def test_characters_that_postgres_cannot_hold_are_kept(provider, user):
    odd = "a\x00b \ud83d \\u0000"
    converse(user, provider, "anthropic", [(("c\x00", "re\x00ad", json.dumps({odd: odd})), odd)], model=odd, system=odd)

    first, last = user.requests()
    assert (first["toolCalls"][0]["input"], results_of(user)) == ({odd: odd}, [odd])
    assert (last["requestBody"]["body"]["system"], last["model"]) == (odd, "a\\u0000b \\ud83d \\u0000")


def test_bodies_over_the_cap_keep_a_digest_and_a_scanned_excerpt_and_tools_stay_whole(provider, user):
    tools = [{"name": "read", "description": "é" * MIB, "input_schema": {"type": "object"}}]
    body = json.dumps({"tools": tools} | s.anthropic_history((READ, "word " * 9000 + github_token()))).encode()
    answer = json.dumps(s.anthropic_whole("word " * MIB, READ)).encode()
    provider.answer(answer)

    user.post("/v1/messages", body)

    [request] = user.requests()
    for payload, sent in ((request["requestBody"], body), (request["responseBody"], answer)):
        assert (payload["missing"], payload["body"]) == ("TOO_LARGE", None)
        assert (payload["sizeBytes"], payload["sha256"]) == (len(sent), hashlib.sha256(sent).hexdigest())
        assert 8180 < len("".join(payload["excerpt"].values()).encode()) <= 8192
    assert request["toolCallCount"] == request["secretCount"] == 1
    assert "ghp_" not in user.stored_text()
    assert user.requests("toolSchemas { description }") == [{"toolSchemas": [{"description": "é" * MIB}]}]


@pytest.mark.parametrize(("extra", "missing"), [(0, None), (1, "TOO_LARGE")])
def test_the_cap_is_exact(extra, missing, provider, user):
    empty = json.dumps(s.anthropic_history((READ, "")))
    body = s.anthropic_history((READ, "x" * (MIB - len(empty) + extra)))
    provider.answer(s.anthropic_whole("Hi."))

    user.post("/v1/messages", body)

    payload = user.requests()[0]["requestBody"]
    assert (payload["missing"], payload["body"]) == (missing, None if missing else body)
    assert not missing or payload["excerpt"]["head"].startswith('{"max_tokens":100,"messages":[{"content":"Go."')


def test_a_message_that_cannot_be_scanned_is_relayed_but_not_kept(provider, user):
    deep = json.loads("[" * 250 + json.dumps(github_token()) + "]" * 250)
    provider.answer(s.anthropic_whole("On it.", READ))

    assert user.ask("anthropic", messages=[{"role": "user", "content": deep}]).status_code == 200

    [request] = user.requests()
    assert (request["requestBody"]["missing"], request["toolCallCount"]) == ("SCAN_FAILED", 1)
    assert "ghp_" not in user.stored_text()


def test_opencodes_tool_names_are_split_at_a_server_added_since_the_start(gateway, provider, user):
    def server_of_a_call(call_id):
        provider.answer(s.chat_whole("On it.", (call_id, "team_wiki_find", "{}")))
        user.ask("chat", headers={"user-agent": "opencode/1.19.5"})
        return user.requests("toolCalls { server tool }")[-1]["toolCalls"]

    assert server_of_a_call("c1") == [{"server": None, "tool": "team_wiki_find"}]
    save([(added_server_file(gateway.data_dir, "team_wiki"), b"http://127.0.0.1:9/wiki")])
    assert server_of_a_call("c2") == [{"server": "team_wiki", "tool": "find"}]
