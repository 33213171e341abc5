"""A figure is unknown where nothing measured it, and adds up to the rows that it opens."""

from datetime import timedelta

import pytest

from tests.analysis.recorder import event, said
from tests.analysis.test_rollup import COUNTS, ago, faults, listed, mixed_traffic
from tests.api.agents import sighting
from toolledger.common.ids import new_id
from toolledger.common.sightings import Kind, Outcome
from toolledger.record.ledger.revision import TABLES, Selection
from toolledger.record.upkeep.removal import EXPIRE

COST = "counts { costMicrodollars pricedRequests unpricedRequests }"
SUMMED = ("costMicrodollars", "tokens", "requests", "calls")


def backdate_requests(here, at):
    """The gateway takes its times from the clock. This moves the requests of the last minute."""
    for request in here.server.sql(
        "SELECT * FROM ai_requests WHERE workspace = $1 AND id > $2", here.name, new_id(ago(minutes=1))
    ):
        moved = new_id(at)
        here.server.sql("UPDATE ai_requests SET id = $2 WHERE id = $1", request["id"], moved)
        here.server.sql(
            "INSERT INTO stale_ranges VALUES ($1, gen_random_uuid(), $2, $3, $4, $5)",
            *(here.name, request["user_name"], request["conversation_id"], moved, request["id"]),
        )


async def test_a_cost_is_unknown_without_a_price_and_says_what_it_leaves_out(here):
    await here.record(sighting(session_id="hooks"))
    here.turn("Hello", said("Hi"), session="unpriced", model="our-own-model")
    here.turn("Hello", status=529, session="unpriced")
    await here.roll_up()

    unknown = {"costMicrodollars": None, "pricedRequests": 0}
    assert here.conversation(COST, session="hooks")["counts"] == unknown | {"unpricedRequests": 0}
    assert here.overview(COST)["counts"] == unknown | {"unpricedRequests": 1}

    here.turn("Hello", said("Hi"))
    await here.roll_up()

    assert here.overview(COST)["counts"] == {"costMicrodollars": 450, "pricedRequests": 1, "unpricedRequests": 1}


async def test_conversations_add_up_to_the_overview_in_any_range(here):
    for hours, sessions in ((70, "ab"), (30, "ac"), (2, "abd")):
        for session in sessions:
            here.turn("Hello", said("Hi"), session=session)
        backdate_requests(here, ago(hours=hours))
    await here.record(*(one for one in mixed_traffic(7) if one.session_id))
    await here.roll_up()

    for since, until in ((48, None), (48, 24), (None, 24), (3, 1), (None, None), (20, 10)):
        bounds = {"since": since and ago(hours=since).isoformat(), "until": until and ago(hours=until).isoformat()}
        overview = here.overview(f"since until counts {{ {' '.join(SUMMED)} }}", **bounds)
        rows = here.conversations(f"id {COUNTS} sums: counts {{ {' '.join(SUMMED)} }}", hideEmpty=True, **bounds)

        assert {name: sum(row["sums"][name] or 0 for row in rows) for name in SUMMED} == {
            name: figure or 0 for name, figure in overview["counts"].items()
        }
        for row in rows:
            during = {"since": overview["since"], "until": overview["until"]}
            assert row["counts"] == listed(here, conversationId=row["id"], **during)


async def test_a_conversation_that_crosses_the_start_is_sorted_and_filtered_by_its_share(here):
    earlier = {"session_id": "long", "at": ago(days=2), "outcome": Outcome.FAILED}
    await here.record(*(sighting(**earlier) for _ in range(5)))
    for session, calls in (("long", 2), ("short", 3), ("shorter", 1)):
        await here.record(*(sighting(session_id=session) for _ in range(calls)))
    await here.roll_up()
    since, found, after = ago(days=1).isoformat(), [], None
    query = """query($since: DateTime, $after: String) {
        conversations(filter: {since: $since}, sort: CALLS, first: 1, after: $after) {
            nodes { sessionId countsAreShare counts { calls } } pageInfo { endCursor } } }"""

    for _ in range(3):
        page = here.ask(query, since=since, after=after)["conversations"]
        found += [(row["sessionId"], row["counts"]["calls"], row["countsAreShare"]) for row in page["nodes"]]
        after = page["pageInfo"]["endCursor"]

    assert found == [("short", 3, False), ("long", 2, True), ("shorter", 1, False)]
    assert here.conversations(since=since, withErrors=True) == []


async def test_a_conversation_lasts_until_its_last_request_or_run_has_ended(here):
    here.turn("Hello", said("Hi"))
    here.server.sql("UPDATE ai_requests SET latency_ms = 8000 WHERE workspace = $1", here.name)
    backdate_requests(here, ago(hours=1))
    start, call = ago(hours=1), {"session_id": "tapped", "call_id": "c1"}
    await here.record(sighting(kind=Kind.START, at=start, **call))
    await here.record(sighting(at=start + timedelta(seconds=3), **call))

    assert here.conversation("durationMs") == {"durationMs": 8000}
    assert here.conversation("durationMs", session="tapped") == {"durationMs": 3000}


def files_written(here, **where):
    return {name: skill["filesWritten"] for name, skill in here.skills("filesWritten", **where).items()}


def paths(here, **where):
    query = "query($where: SkillFilter) { writtenFiles(filter: $where) { nodes { path writes } } }"
    return [(file["path"], file["writes"]) for file in here.ask(query, where=where)["writtenFiles"]["nodes"]]


async def test_a_skill_counts_the_distinct_files_that_were_really_written(here):
    def on(tool, *names, **fields):
        return [sighting(tool, {"file_path": name}, **fields) for name in names]

    for skill, calls in (
        ("reads", lambda: on("Read", *"abcdef")),
        ("fails", lambda: on("Write", "a", "b", outcome=Outcome.FAILED) + on("Write", "c", kind=Kind.START)),
        ("writes", lambda: on("Write", "/a", "/b", "/c") + on("Edit", "/src/../a", "/b")),
        ("writes", lambda: on("Edit", "/c")),
    ):
        await here.report(event("other", skill=skill))
        await here.record(*calls())
    await here.report(event("other", skill="writes", session_id="next-day"))
    await here.record(*on("Edit", "/c", session_id="next-day"))
    await here.roll_up()

    assert files_written(here) == {"reads": 0, "fails": 0, "writes": 3}
    assert sorted(writes for _, writes in paths(here, skill="writes")) == [2, 2, 3]
    assert here.conversation("skills { filesWritten }", session="next-day") == {"skills": [{"filesWritten": 1}]}
    assert await faults(here) == []


async def test_each_file_of_a_patch_counts_and_keeps_its_count_when_its_name_expires(here):
    long = "/" + "deep/" * 40
    lines = ["Add File: a.py", "Update File: b.py", "Move to: c.py", "Delete File: d.py"]
    await here.report(event("other", skill="patches"))
    await here.record(sighting("apply_patch", {"patchText": "".join(f"*** {line}\n" for line in lines)}))
    await here.record(*(sighting("write", {"filePath": long + name}) for name in "xyy"))
    await here.roll_up()
    assert sorted(paths(here)) == [(long + "x", 1), (long + "y", 2), ("a.py", 1), ("c.py", 1)]

    for table in TABLES:
        await Selection(table, here.name).revise(here.services.database, EXPIRE[table])
    await here.roll_up()

    assert [path for path, _ in paths(here)] == [None] * 4


async def test_a_file_counts_once_in_each_range_that_holds_a_write_of_it(here):
    await here.report(event("other", skill="docs", at=ago(days=9)))
    for days, path in ((6, "/often"), (1, "/often"), (8, "/often"), (5, "/once")):
        await here.record(sighting("Write", {"file_path": path}, at=ago(days=days)))
        await here.roll_up()

    assert [files_written(here, since=ago(days=days).isoformat())["docs"] for days in (10, 7, 4)] == [2, 2, 1]
    assert files_written(here, until=ago(days=7).isoformat()) == {"docs": 1}
    assert files_written(here, user="dev-1") == {"docs": 2}
    assert await faults(here) == []


async def test_a_skills_figures_equal_their_rows_in_a_range_that_it_outlasts(here):
    await here.report(event("other", skill="docs", at=ago(days=3)))
    await here.record(*(sighting("Write", {"file_path": f"/{days}"}, at=ago(days=days)) for days in (2, 1, 0)))
    await here.roll_up()
    busy = {"since": ago(hours=60).isoformat(), "until": ago(hours=12).isoformat()}
    idle = {"since": ago(hours=40).isoformat(), "until": ago(hours=30).isoformat()}

    assert here.skills("conversations filesWritten", **busy) == {"docs": {"conversations": 1, "filesWritten": 2}}
    assert (len(here.conversations(skill="docs", **busy)), paths(here, **busy)) == (1, [("/1", 1), ("/2", 1)])
    assert (here.skills("conversations", **idle), here.conversations(skill="docs", **idle)) == ({}, [])


@pytest.mark.parametrize(("ending", "skills"), [("PostToolUse", ["greet"]), ("PostToolUseFailure", [])])
async def test_a_skill_that_could_not_be_invoked_is_none(here, ending, skills):
    here.hook(ending, tool_name="Skill", tool_input={"skill": "greet"}, error="Unknown skill: greet")
    await here.roll_up()

    assert list(here.skills("filesWritten")) == skills


async def test_an_overflowed_call_ran_once(here):
    await here.record(sighting(call_id="c1", execution_id="e1", overflowed=True))
    await here.record(sighting(call_id=None, execution_id="e1_whole", parent_id="e1", retained=True, input={"n": 1}))
    await here.roll_up()

    assert here.overview("counts { executed ran overflowed }")["counts"] == {"executed": 1, "ran": 1, "overflowed": 1}
