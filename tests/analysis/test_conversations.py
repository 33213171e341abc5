from datetime import UTC, datetime, timedelta

import pytest

from tests.analysis.recorder import asks_for, event, result_of, said
from tests.api.agents import github_token, sighting
from toolledger.api.conversations.queries import ConversationSort
from toolledger.api.conversations.texts import MAX_TEXT
from toolledger.common.sightings import Decision, Kind, Outcome, Vantage, Verdict

STEP = "kind text call { toolUseId }"


def told(page):
    return [(step["kind"], step["call"]["toolUseId"] if step["call"] else step["text"]) for step in page["nodes"]]


def steps(here, **whose):
    return told(here.conversation(f"steps {{ nodes {{ {STEP} }} }}", **whose)["steps"])


def paged(here, field, size, fields="id"):
    found, after = [], "null"
    while True:
        query = (
            f"{field}(first: {size}, after: {after}) {{ nodes {{ {fields} }} pageInfo {{ hasNextPage endCursor }} }}"
        )
        page = here.conversation(query)[field]
        found += page["nodes"]
        if not page["pageInfo"]["hasNextPage"]:
            return found
        assert len(page["nodes"]) == size
        after = f'"{page["pageInfo"]["endCursor"]}"'


def exchange(here, prompt, call_id, *, hooks, gateway):
    """A prompt, a call and a reply, as Claude Code reports them."""
    tool = {"tool_use_id": call_id, "tool_input": {"command": call_id}}
    if hooks:
        here.hook("UserPromptSubmit", prompt=prompt, prompt_id=call_id)
    if gateway:
        here.turn([said("<system-reminder>It is Monday.</system-reminder>"), said(prompt)], asks_for(call_id))
    if hooks:
        here.hook("PreToolUse", **tool)
        here.hook("PostToolUse", duration_ms=1, **tool)
    if gateway:
        here.turn(result_of(call_id), said("Done."))
    if hooks:
        here.hook("Stop", last_assistant_message="Done.", prompt_id=call_id)


HOOKS, GATEWAY, BOTH = ({"hooks": hooks, "gateway": gateway} for hooks, gateway in ((1, 0), (0, 1), (1, 1)))


@pytest.mark.parametrize(
    "seen",
    [[HOOKS] * 3, [GATEWAY] * 3, [BOTH] * 3, [HOOKS, BOTH, GATEWAY], [GATEWAY, HOOKS, BOTH], [BOTH, HOOKS, GATEWAY]],
    ids=str,
)
def test_each_prompt_call_and_reply_is_one_step_whoever_saw_it(here, seen):
    prompts = ["List the files.\nAll of them.", "again", "again"]
    for number, (prompt, by) in enumerate(zip(prompts, seen, strict=True)):
        if by is GATEWAY and any(earlier["hooks"] for earlier in seen[:number]):
            prompts[number] = prompt = "and once more"
        exchange(here, prompt, f"c{number}", **by)

    expected = [step for n, p in enumerate(prompts) for step in (("PROMPT", p), ("CALL", f"c{n}"), ("REPLY", "Done."))]
    assert steps(here) == expected
    assert told({"nodes": paged(here, "steps", 2, STEP)}) == expected
    assert [call["prompt"]["text"] for call in reversed(here.calls("prompt { text }"))] == prompts
    assert here.conversation("title")["title"].startswith("List the files.")


def test_a_retried_request_does_not_repeat_its_prompt(here):
    here.turn("Hello", status=529)
    here.turn("Hello", said("Hi"))

    assert steps(here) == [("PROMPT", "Hello"), ("FAILURE", None), ("REPLY", "Hi")]
    assert here.conversation("model counts { turns errors tokens }") == {
        "model": "claude-sonnet-4-5",
        "counts": {"turns": 2, "errors": 1, "tokens": 110},
    }


def test_a_notice_from_the_client_does_not_repeat_the_prompt(here):
    here.turn("Hello", said("Hi"))
    here.turn("<task-notification>It is done.</task-notification>", said("Good"))

    assert steps(here) == [
        *(("PROMPT", "Hello"), ("REPLY", "Hi")),
        *(("NOTICE", "<task-notification>It is done.</task-notification>"), ("REPLY", "Good")),
    ]


async def test_an_imported_prompt_that_a_hook_reported_is_shown_once(here):
    await here.report(event("prompt", "Hello"), event("prompt", "Hello", vantage=Vantage.TRANSCRIPT))
    await here.report(event("prompt", "Only on disk", vantage=Vantage.TRANSCRIPT))

    assert steps(here) == [("PROMPT", "Hello"), ("PROMPT", "Only on disk")]


def test_a_prompt_is_redacted_and_a_long_one_is_cut(here):
    secret = github_token()
    here.turn(f"Use {secret} " + "x" * MAX_TEXT, said("No"))

    conversation = here.conversation("title steps { nodes { text textIsCut excerpt } }")

    assert secret not in str(conversation)
    assert [(len(step["text"]), step["textIsCut"]) for step in conversation["steps"]["nodes"]] == [
        (MAX_TEXT, True),
        (2, False),
    ]


async def test_a_sub_agent_folds_under_the_call_that_started_it(here):
    here.turn("Look around", asks_for("spawn", "Agent"))
    here.turn("Find the tests", asks_for("inner"), agent="a1")
    here.turn(result_of("inner"), said("Found"), agent="a1")
    assert ("CALL", "inner") in steps(here), "until it is known who started it"

    await here.record(sighting("Agent", call_id="spawn", spawned_agent_id="a1"))

    [prompt, spawn] = here.conversation(f"steps {{ nodes {{ hasSteps steps {{ nodes {{ {STEP} }} }} }} }}")["steps"][
        "nodes"
    ]
    assert (prompt["hasSteps"], spawn["hasSteps"]) == (False, True)
    assert told(spawn["steps"]) == [("PROMPT", "Find the tests"), ("CALL", "inner"), ("REPLY", "Found")]
    assert here.calls("prompt { text }", toolUseId="inner") == [{"prompt": {"text": "Look around"}}]


async def test_a_sub_agent_with_its_own_session_and_inner_calls_fold_too(here):
    await here.report(event("prompt", "Look around"))
    [spawn] = await here.record(sighting("task", kind=Kind.START, call_id="spawn"))
    await here.report(event("prompt", "Find the tests", session_id="child"))
    [script, _] = await here.record(
        sighting("exec", call_id="script", session_id="child", overflowed=True),
        sighting(call_id="inner", parent_id="script", session_id="child"),
    )
    await here.record(sighting("task", call_id="spawn", spawned_agent_id="child"))

    nested = f"nestedSteps {{ nodes {{ {STEP} }} }}"
    assert steps(here) == [("PROMPT", "Look around"), ("CALL", "spawn")]
    assert here.call(script, "prompt { text }") == {"prompt": {"text": "Look around"}}
    assert told(here.call(spawn, nested)["nestedSteps"]) == [("PROMPT", "Find the tests"), ("CALL", "script")]
    assert told(here.call(script, nested)["nestedSteps"]) == [("CALL", "inner")]
    assert here.conversation("spawnedBy { id }", session="child") == {"spawnedBy": {"id": spawn}}


async def test_a_long_conversation_is_paged_and_opens_at_any_call(here):
    call_ids = await here.record(
        *(sighting(input={"n": n}, call_id=f"c{n}", overflowed=n == 700) for n in range(2_000))
    )
    [inner] = await here.record(sighting(call_id="inner", parent_id="c700"))

    assert [step["id"] for step in paged(here, "steps", 500)] == call_ids
    for target, shown in ((call_ids[1500], 1500), (inner, 700), (call_ids[2], 2)):
        page = here.conversation(f'steps(first: 20, around: "{target}") {{ nodes {{ id }} }}')["steps"]["nodes"]
        assert [step["id"] for step in page] == call_ids[max(shown - 5, 0) :][:20]


async def test_a_trace_has_requests_decisions_and_events_and_links_results(here):
    exchange(here, "List the files", "c1", **BOTH)
    denial = Decision(Verdict.DENY, "tool_blocklist", "blocked")
    await here.record(sighting("drop", kind=Kind.START, vantage=Vantage.PROXY, server="db", decision=denial))

    spans = paged(here, "spans", 3, "id kind name status durationMs parentId artifactId")

    assert [(span["kind"], span["name"], span["status"]) for span in spans] == [
        ("HOOK", "UserPromptSubmit", "OK"),
        ("MODEL", "claude-sonnet-4-5", "OK"),
        ("TOOL", "Bash", "OK"),
        ("GOVERNANCE", "PreToolUse Bash", "OK"),
        ("HOOK", "PostToolUse Bash", "OK"),
        ("MODEL", "claude-sonnet-4-5", "OK"),
        ("HOOK", "Stop", "OK"),
        ("TOOL", "drop", "DENY"),
        ("GOVERNANCE", "decision drop: tool_blocklist", "DENY"),
    ]
    _, request, call, decision, report, *_ = spans
    assert (call["parentId"], decision["parentId"], report["parentId"]) == (request["id"], call["id"], call["id"])
    assert report["artifactId"] == here.call(call["id"], "artifact { id }")["artifact"]["id"]
    assert (call["durationMs"], report["durationMs"]) == (1, None)
    assert request["durationMs"] > 0


def test_spans_of_a_call_that_only_hooks_saw_have_ids_of_their_own(here):
    exchange(here, "List the files", "c1", **HOOKS)

    spans = paged(here, "spans", 1, "id kind")

    assert [span["kind"] for span in spans] == ["HOOK", "TOOL", "GOVERNANCE", "HOOK", "HOOK"]
    assert len({span["id"] for span in spans}) == 5


async def test_a_conversation_is_current_without_waiting_for_the_job(here):
    for calls in (1, 2, 3):
        [call_id] = await here.record(sighting(input={"n": calls}))
        assert here.call(call_id, "conversation { sessionId }") == {"conversation": {"sessionId": "session-1"}}
        assert here.conversation("counts { executed }") == {"counts": {"executed": calls}}


SORTED = {
    "LAST_ACTIVITY": "lastActivityAt",
    "STARTED": "startedAt",
    "DURATION": "durationMs",
    "COST": "costMicrodollars",
    "ACTIVE_TIME": "activeMs",
    "TOOL_CALLS": "toolCalls",
}


async def test_every_sort_pages_through_all_conversations_in_order(here):
    for number in range(7):
        session, start = f"s{number}", datetime.now(UTC) - timedelta(minutes=number * 5 % 7)
        await here.record(
            *(sighting(session_id=session, at=start + timedelta(seconds=n)) for n in range(number % 3 + 1))
        )
        if number % 2:
            here.turn("Hello", asks_for(session), session=session)
    await here.roll_up()
    query = """query($sort: ConversationSort!, $up: Boolean!, $after: String) {
        conversations(sort: $sort, ascending: $up, first: 3, after: $after) {
            nodes { id lastActivityAt startedAt durationMs
                    counts { turns calls toolCalls executed artifacts errors tokens costMicrodollars activeMs } }
            pageInfo { endCursor } } }"""

    for number, sort in enumerate(ConversationSort):
        rows, after, up = [], None, bool(number % 2)
        for _ in range(3):
            page = here.ask(query, sort=sort.name, up=up, after=after)["conversations"]
            rows, after = rows + page["nodes"], page["pageInfo"]["endCursor"]
        keys = [((row | row["counts"])[SORTED.get(sort.name, sort.name.lower())] or 0, row["id"]) for row in rows]
        assert (len(set(keys)), keys) == (7, sorted(keys, reverse=not up))


async def test_conversations_are_filtered(here):
    yesterday = datetime.now(UTC) - timedelta(days=1)
    here.turn("Fix the user's src/login_form.py", said("Done"), session="relayed")
    await here.report(event("session", session_id="empty", at=yesterday, client="codex"))
    await here.report(event("prompt", "Zürich & 東京", session_id="hooked", skill="review", at=yesterday), user="dev-2")
    await here.record(sighting(session_id="hooked", outcome=Outcome.FAILED), user="dev-2")
    await here.record(sighting(kind=Kind.START, session_id="refused", decision=Decision(Verdict.DENY)))
    await here.roll_up()
    noon = (yesterday + timedelta(hours=12)).isoformat()

    for where, expected in (
        ({"user": "dev-2"}, "hooked"),
        ({"client": "codex"}, "empty"),
        ({"sessionId": "refused"}, "refused"),
        ({"model": "claude-sonnet-4-5"}, "relayed"),
        ({"skill": "review"}, "hooked"),
        ({"search": "LOGIN_for user's"}, "relayed"),
        ({"search": "zürich & 東"}, "hooked"),
        ({"search": "':* | !\\ \x00"}, ""),
        ({"hideEmpty": True}, "hooked refused relayed"),
        ({"withErrors": True}, "hooked"),
        ({"withDenials": True}, "refused"),
        ({"since": noon}, "hooked refused relayed"),
        ({"until": noon}, "empty hooked"),
        ({"since": "0001-01-01T00:00:00+14:00", "until": "9999-12-31T23:59:59-12:00", "client": "codex"}, "empty"),
    ):
        assert sorted(row["sessionId"] for row in here.conversations(**where)) == expected.split(), where


@pytest.mark.parametrize("after", ["", "x", f"{10**30}_{'0' * 32}", f"{2**62}_{'0' * 32}", "1_x"])
def test_a_cursor_that_is_not_ours_is_refused(here, after):
    query = "query($after: String) { conversations(after: $after) { nodes { id } } }"

    assert "`after` must be" in here.error(query, after=after)
