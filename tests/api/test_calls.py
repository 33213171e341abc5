import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import event

from tests.api.agents import github_token, sighting, table_result
from toolledger.api.graph.context import Context
from toolledger.api.schema import build_schema
from toolledger.common.ids import new_id
from toolledger.common.principal import Principal, Role
from toolledger.common.sightings import Decision, Kind, Outcome, Vantage, Verdict

PAGE = """query($first: Int, $after: String) {
    toolCalls(first: $first, after: $after) { edges { node { id } } pageInfo { hasNextPage endCursor } } }"""
DENIAL = Decision(
    Verdict.DENY, "tool_blocklist", "it is blocked", (("secret_scan", "pass"), ("tool_blocklist", "fail"))
)


def intent(**fields):
    return sighting(kind=Kind.INTENT, request_id=new_id(datetime.now(UTC)), **fields)


async def test_a_call_shows_its_sightings_in_time_order_with_the_key_that_joined_each(here):
    same = {"tool": "query", "server": "orders", "input": {"sql": "select 1"}}
    [call_id, *_] = await here.record(
        intent(call_id="c1", **same),
        sighting(vantage=Vantage.PROXY, call_id=None, execution_id="e1", duration_ms=4.5, **same),
        sighting(call_id="c1", execution_id="e1", result="the client's copy", **same),
    )

    call = here.call(
        call_id,
        """state user input execution { id source correlation outcome durationMs }
           sightings { kind vantage joinedBy joinKey isArtifact result { missing } }""",
    )

    assert (call["state"], call["user"], call["input"]) == ("EXECUTED", "dev-1", {"sql": "select 1"})
    assert list(call["execution"].values()) == ["e1", "PROXY", "EXACT", "SUCCEEDED", 4.5]
    assert [tuple(seen.values()) for seen in call["sightings"]] == [
        ("INTENT", "GATEWAY", "FIRST", None, False, None),
        ("RUN", "PROXY", "EXECUTION_ID", "e1", True, {"missing": None}),
        ("RUN", "HOOK", "CALL_ID", "c1", False, {"missing": "SUPERSEDED"}),
    ]


async def test_a_result_seen_only_in_history_is_an_artifact_without_an_execution(here):
    [call_id, _] = await here.record(intent(call_id="c1"), sighting(kind=Kind.HISTORY, call_id="c1"))

    call = here.call(call_id, "state execution { id } artifact { kind provenance { source } }")

    assert call["state"] == "INTENDED"
    assert call["execution"] is None
    assert call["artifact"] == {"kind": None, "provenance": {"source": "GATEWAY_HISTORY"}}


async def test_a_run_after_a_deny_is_flagged_and_the_decision_shows_its_steps(here):
    [call_id, _] = await here.record(sighting(kind=Kind.START, call_id="c1", decision=DENIAL), sighting(call_id="c1"))

    call = here.call(call_id, "ranAfterDeny decision { verdict policy steps { policy result } }")

    assert call["ranAfterDeny"]
    assert call["decision"]["verdict"] == "DENY"
    assert [tuple(step.values()) for step in call["decision"]["steps"]] == list(DENIAL.steps)


def test_a_call_links_to_the_hook_events_that_reported_it(here):
    here.hook("PreToolUse", tool_use_id="c1")
    here.hook("PostToolUse", tool_use_id="c1")

    [call] = here.calls("id hookEvents { name callId toolUseId }")

    assert call["hookEvents"] == [
        {"name": name, "callId": call["id"], "toolUseId": "c1"} for name in ("PreToolUse", "PostToolUse")
    ]


async def test_the_id_of_a_merged_row_leads_to_the_row_that_it_became_part_of(here):
    [first] = await here.record(intent(call_id="c1"))
    [second] = await here.record(sighting("other", vantage=Vantage.PROXY, call_id=None, execution_id="e1"))
    await here.record(sighting(call_id="c1", execution_id="e1"))

    assert first != second
    assert here.ids() == [first]
    assert here.call(second, "id") == {"id": first}
    assert here.ask("query($id: ID!) { artifact(id: $id) { id } }", id=second) == {"artifact": {"id": first}}


@pytest.mark.parametrize("text", ["", "nothing", "0193a5e8-0000-7000-8000-000000000000", "\x00"])
def test_an_id_that_names_no_row_gives_null(here, text):
    assert here.call(text, "id") is None


async def test_nested_calls_and_sub_agents_link_both_ways_within_one_user(here):
    outer, inner, spawner, by_agent, spawner_of_session, by_session = await here.record(
        sighting(call_id="outer", overflowed=True),
        sighting(parent_id="outer"),
        sighting("Agent", spawned_agent_id="agent-7"),
        sighting(agent_id="agent-7"),
        sighting("task", spawned_agent_id="session-2"),
        sighting(session_id="session-2"),
    )
    [stranger] = await here.record(sighting(agent_id="agent-7"), user="dev-2")

    calls = {call["id"]: call for call in here.calls("id parent {id} children {id} spawnedBy {id} spawnedCalls {id}")}

    assert (calls[inner]["parent"], calls[outer]["children"]) == ({"id": outer}, [{"id": inner}])
    for parent, child in ((spawner, by_agent), (spawner_of_session, by_session)):
        assert (calls[child]["spawnedBy"], calls[parent]["spawnedCalls"]) == ({"id": parent}, [{"id": child}])
    assert calls[stranger]["spawnedBy"] is None


async def test_each_filter_keeps_just_its_rows(here):
    long_id = "x" * 3000
    rows = {
        "plain": [sighting()],
        "session": [sighting(session_id=long_id + "a")],
        "near_session": [sighting(session_id=long_id + "b")],
        "odd": [sighting("a\x00b", call_id="id\x00\ud83d")],
        "table": [sighting("query", server="orders", vantage=Vantage.PROXY, result=table_result([{"id": 1}]))],
        "failed": [sighting(outcome=Outcome.FAILED, client="codex")],
        "secret": [sighting(result=f"token {github_token()}")],
        "denied": [sighting(kind=Kind.START, decision=DENIAL)],
        "retained": [sighting(retained=True)],
        "inferred": [sighting("unique", call_id=None)],
        "file": [sighting("Read", {"file_path": "/a.txt"}, agent_id="agent-1")],
    }
    ids = {name: (await here.record(*sightings))[0] for name, sightings in rows.items()}
    [ids["other_user"]] = await here.record(sighting(), user="dev-2")
    table = here.call(ids["table"], "artifact { digest }")["artifact"]
    conversation = here.call(ids["session"], "conversationId")

    for name, where in [
        ("other_user", {"user": "dev-2"}),
        ("session", {"sessionId": long_id + "a"}),
        ("session", conversation),
        ("odd", {"tool": "a\x00b"}),
        ("odd", {"toolUseId": "id\x00\ud83d"}),
        ("table", {"server": "orders"}),
        ("table", {"builtin": False}),
        ("table", {"source": "PROXY"}),
        ("table", {"type": "table", "kind": "CARD"}),
        ("table", table),
        ("failed", {"failedOnly": True}),
        ("failed", {"client": "codex"}),
        ("secret", {"withSecrets": True}),
        ("denied", {"verdict": "DENY"}),
        ("denied", {"state": "INTENDED"}),
        ("retained", {"retainedOnly": True}),
        ("inferred", {"correlation": "INFERRED"}),
        ("file", {"kind": "FILE", "agentId": "agent-1"}),
    ]:
        assert here.ids(**where) == [ids[name]], where
    assert here.ids(user="dev-2", failedOnly=True) == []


async def test_a_time_range_is_half_open_in_the_viewers_zone(here):
    start = datetime(2026, 3, 9, 18, 30, tzinfo=UTC)
    moments = [start - timedelta(microseconds=1), start, start + timedelta(minutes=30), start + timedelta(days=1)]
    await here.record(*(sighting(at=at) for at in moments))

    day = here.calls("createdAt", since="2026-03-10T00:00:00+05:30", until="2026-03-11T00:00:00+05:30")

    assert [datetime.fromisoformat(call["createdAt"]) for call in day] == [moments[2], moments[1]]
    assert here.calls(until="0001-01-01T00:00:00+14:00") == here.calls(since="9999-12-31T23:59:59-12:00") == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ('filter: {since: "2026-03-10"}', "with an offset"),
        ('filter: {digest: "abc"}', "64 lower-case hex digits"),
        ('filter: {conversationId: "abc"}', "`conversationId`"),
        ('after: "abc"', "`after`"),
        ("first: -1", "from 0 to 500"),
        ("first: 501", "from 0 to 500"),
    ],
)
def test_a_bad_argument_is_refused_with_its_cause(here, arguments, cause):
    assert cause in here.error(f"{{ toolCalls({arguments}) {{ nodes {{ id }} }} }}")


async def test_paging_has_no_gap_or_repeat_while_calls_with_equal_times_arrive(here):
    at = datetime.now(UTC)
    known = await here.record(*(sighting(at=at) for _ in range(60)))
    seen, after = [], None

    while True:
        page = here.ask(PAGE, first=7, after=after)["toolCalls"]
        seen += [edge["node"]["id"] for edge in page["edges"]]
        await here.record(sighting(at=at), sighting())
        if not page["pageInfo"]["hasNextPage"]:
            break
        after = page["pageInfo"]["endCursor"]

    assert seen == known[::-1]


async def test_suggestions_start_with_what_was_typed_or_contain_it(here):
    await here.record(*(sighting(tool) for tool in ("Read", "Read", "Bash", "read_file", "NotebookRead", "50%_off")))

    def suggest(text, field="TOOL"):
        query = "query($field: SuggestedField!, $text: String!) { suggestions(field: $field, text: $text) }"
        return here.ask(query, field=field, text=text)["suggestions"]

    assert sorted(suggest("")) == ["50%_off", "Bash", "NotebookRead", "Read", "read_file"]
    assert suggest("Rea")[0] == "Read"
    assert sorted(suggest("Rea")) == ["NotebookRead", "Read", "read_file"]
    assert suggest("%") == ["50%_off"]
    assert (suggest("", "USER"), suggest("", "SKILL")) == (["dev-1"], [])


async def test_the_number_of_statements_does_not_grow_with_the_page(here):
    for n in range(40):
        ids = {"call_id": f"c{n}", "agent_id": f"agent-{n - 1}", "spawned_agent_id": f"agent-{n}"}
        secret = f"{n} {github_token()}"
        start = sighting(input=secret, kind=Kind.START, decision=DENIAL, **ids)
        await here.record(
            intent(input=secret, **ids), start, sighting(input=secret, result=secret, overflowed=True, **ids)
        )
        await here.record(sighting(input={"n": n}, result=secret, parent_id=f"c{n}"))
    statements, database = [], here.services.database
    for engine in (database.reader, database.engine):
        await engine.dispose()
        event.listen(engine.sync_engine, "before_cursor_execute", lambda *sent: statements.append(sent[2]))
        event.listen(
            engine.sync_engine, "connect", lambda made, _: made.driver_connection.add_query_logger(statements.append)
        )
    schema, viewer = build_schema(), Principal(here.name, "reviewer-1", Role.REVIEWER)

    async def count(selection, first):
        statements.clear()
        query = f"{{ toolCalls(first: {first}) {{ nodes {{ {selection} }} }} }}"
        result = await schema.execute(query, None, Context(here.services, viewer))
        await asyncio.sleep(0)  # the driver reports a statement just after its answer
        assert not result.errors
        assert len(result.data["toolCalls"]["nodes"]) == first
        return len(statements)

    await count("id", 1)
    assert await count("tool execution { id } decision { verdict } artifact { digest provenance { source } }", 80) == 1
    for selection in (
        "input artifact { body }",
        "inputMissing sightings { kind } decision { steps { policy } }",
        "inputFindings { rule } artifact { findings { call { tool } } }",
        "parent { children { tool } }",
        "spawnedBy { spawnedCalls { tool } }",
        "hookEvents { name }",
        "request { id } coverage { reported }",
    ):
        await count(selection, 80)  # a new connection sends statements of its own
        assert 1 < await count(selection, 4) == await count(selection, 80), selection


async def test_coverage_explains_each_vantage_point_that_is_missing(here):
    def coverage(call_id):
        rows = here.call(call_id, "coverage { vantage reported callCount isGap explanation }")["coverage"]
        return {row.pop("vantage"): row for row in rows}

    [gateway_only, *_] = await here.record(intent(), intent(), intent(tool="query", server="orders"))
    here.hook(session_id="hooked")
    [hooks_only] = here.ids(sessionId="hooked")
    [no_session] = await here.record(sighting(session_id=None))

    without_hooks, without_gateway = coverage(gateway_only), coverage(hooks_only)

    assert (without_hooks["GATEWAY"]["reported"], without_hooks["GATEWAY"]["callCount"]) == (True, 3)
    assert "builtin tools stay intended" in without_hooks["HOOK"]["explanation"]
    assert [name for name, row in without_hooks.items() if row["isGap"]] == ["HOOK", "PROXY"]
    assert [name for name, row in without_gateway.items() if row["isGap"]] == ["GATEWAY"]
    assert "No MCP tool was called" in without_gateway["PROXY"]["explanation"]
    assert coverage(no_session) == {}
