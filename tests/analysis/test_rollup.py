import asyncio
import random
from datetime import UTC, datetime, timedelta

import pytest
from strawberry.utils.str_converters import to_camel_case

from tests.analysis.recorder import asks_for, event, result_of, said
from tests.api.agents import github_token, sighting, table_result
from tests.support.processes import eventually
from toolledger.api.analysis.counts import CallCount
from toolledger.common.ids import new_id
from toolledger.common.places import Place
from toolledger.common.sightings import Decision, Kind, Outcome, Vantage, Verdict
from toolledger.record.followers.rollup import windows
from toolledger.record.followers.rollup.checking import faults_in_rollup
from toolledger.record.ledger.revision import TABLES, Selection
from toolledger.record.upkeep.erasure import erase
from toolledger.record.upkeep.removal import DELETE, EXPIRE

FIELDS = {count.name: to_camel_case(count.value) for count in CallCount}
COUNTS = f"counts {{ {' '.join(FIELDS.values())} }}"
FACTS = (
    "slice_facts",
    "conversation_facts",
    "conversation_skill_facts",
    "period_facts",
    "bypassed_calls",
    "written_files",
)


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def listed(here, **where):
    """The rows that each count's link opens."""
    lists = (f"{field}: toolCalls(filter: ${name}, first: 500) {{ nodes {{ id }} }}" for name, field in FIELDS.items())
    query = f"query({' '.join(f'${name}: ToolCallFilter' for name in FIELDS)}) {{ {' '.join(lists)} }}"
    found = here.ask(query, **{name: where | {"counted": name} for name in FIELDS})
    return {field: len(page["nodes"]) for field, page in found.items()}


async def faults(here):
    return [fault async for fault in faults_in_rollup(here.services.database) if fault.startswith(here.name)]


async def assert_agreement(here):
    await here.roll_up()
    assert here.overview(COUNTS)["counts"] == listed(here)
    for conversation in here.conversations(f"id {COUNTS}"):
        assert conversation["counts"] == listed(here, conversationId=conversation["id"])
    for name, skill in here.skills(COUNTS).items():
        assert skill["counts"] == listed(here, skill=name)
    for project in here.overview(f"projects {{ name {COUNTS} }}")["projects"]:
        assert project["counts"] == listed(here, project=project["name"])
    assert await faults(here) == []


def mixed_traffic(seed, calls=60):
    """Sightings of every sort of call over three days, in any order."""
    chance, seen = random.Random(seed), []
    for number in range(calls):
        at = ago(seconds=chance.choice((100, 4_000, 260_000)) * (1 + chance.random()))
        same = {"call_id": f"call-{seed}-{number}", "session_id": chance.choice(("a", "b", "c", None))}
        same |= chance.choice(
            (
                {"input": {"command": f"echo {number}"}},
                {"input": {"command": f"echo {github_token()}"}},
                {"input": {"command": f"sudo pip install -i https://pypi.example/simple tool-{number}"}},
                {"tool": "Write", "input": {"file_path": f"/src/{number}.py"}},
                {"tool": "orders", "server": "shop", "input": {"n": number}, "result": table_result([{"n": number}])},
            )
        )
        same["place"] = chance.choice(
            (None, Place(cwd="/src"), Place(cwd=f"/src/{number % 3}", root="/src", remote="h/o/n"))
        )
        decision = Decision(chance.choice(list(Verdict)))
        views = [
            sighting(kind=Kind.INTENT, at=at, request_id=new_id(at), **same),
            sighting(kind=Kind.START, at=at + timedelta(seconds=4), decision=decision, **same),
            sighting(at=at + timedelta(seconds=11), outcome=chance.choice(list(Outcome)), **same),
            sighting(
                at=at + timedelta(seconds=9), vantage=Vantage.PROXY, **same | {"call_id": None, "session_id": None}
            ),
        ]
        seen += chance.sample(views, chance.randint(1, 4))
    chance.shuffle(seen)
    return seen


async def test_rollup_and_ledger_agree_through_late_arrivals_and_erasure(here):
    here.turn("Hello", said("Hi"), session="a")
    for user, seed in (("dev-1", 1), ("dev-2", 2)):
        seen = mixed_traffic(seed)
        await here.record(*seen[::2], user=user)
        await assert_agreement(here)
        await here.report(event("other", skill="review", session_id="a", at=ago(hours=3)), user=user)
        await here.record(*seen[1::2], user=user)
        await assert_agreement(here)
    assert [name for name, count in listed(here).items() if not count] == ["overflowed"]

    await erase(here.services, here.name, user="dev-1", session_id="a", by="admin-1", dry_run=False)
    await assert_agreement(here)

    for user in ("dev-1", "dev-2"):
        await erase(here.services, here.name, user=user, session_id=None, by="admin-1", dry_run=False)
    await here.roll_up()
    assert [
        name
        for name in (*FACTS, "effect_targets")
        if here.server.sql(f"SELECT FROM {name} WHERE workspace = $1", here.name)
    ] == []


async def test_rows_that_merge_are_counted_once(here):
    await here.record(sighting(kind=Kind.INTENT, call_id="c1", at=ago(hours=1), request_id=new_id(ago(hours=1))))
    await here.record(sighting(input={"n": 1}, call_id=None, session_id=None, vantage=Vantage.PROXY, execution_id="e1"))
    await here.roll_up()
    assert here.overview("counts { calls executed }")["counts"] == {"calls": 2, "executed": 1}

    await here.record(sighting(call_id="c1", execution_id="e1"))

    await assert_agreement(here)
    assert here.overview("counts { calls attested }")["counts"] == {"calls": 1, "attested": 1}


async def test_counts_hold_while_writers_the_job_and_pages_run_at_once(here):
    async def write(user, seed):
        for one in mixed_traffic(seed, calls=25):
            await here.record(one, user=user)

    async def keep_rolling_up():
        for _ in range(15):
            await here.roll_up()

    await asyncio.gather(write("dev-1", 3), write("dev-2", 4), keep_rolling_up(), keep_rolling_up())

    await assert_agreement(here)


@pytest.mark.parametrize(("zone", "minutes"), [("Asia/Kathmandu", 150), ("America/St_Johns", 60 * 24 * 30)])
async def test_each_bucket_equals_the_rows_that_it_opens(here, zone, minutes):
    await here.record(*mixed_traffic(5))
    await here.roll_up()

    fields = (
        f"since until {COUNTS} topTools {{ name calls }} topUsers {{ name calls }} buckets {{ start end {COUNTS} }}"
    )
    overview = here.overview(fields, since=ago(minutes=minutes).isoformat(), zone=zone)

    during = {"since": overview["since"], "until": overview["until"]}
    assert overview["counts"] == listed(here, **during)
    assert overview["topUsers"] == [{"name": "dev-1", "calls": overview["counts"]["calls"]}]
    assert len(overview["topTools"]) == 3
    for tool in overview["topTools"]:
        assert tool["calls"] == len(here.ids(tool=tool["name"], **during))
    for bucket in overview["buckets"]:
        if bucket["counts"]["calls"]:
            assert bucket["counts"] == listed(here, since=bucket["start"], until=bucket["end"])


async def test_a_change_recounts_only_its_own_slice(here):
    await here.record(*(sighting(at=ago(minutes=minutes)) for minutes in range(5, 25)))
    await here.roll_up()
    versions = "SELECT slice, xmin::text FROM slice_facts WHERE workspace = $1"
    before = set(map(tuple, here.server.sql(versions, here.name)))

    await here.record(sighting(at=ago(days=1)), sighting())
    await here.roll_up()

    after = set(map(tuple, here.server.sql(versions, here.name)))
    assert (len(before - after), len(after - before)) == (0, 2)


async def test_only_a_session_that_used_the_gateway_can_bypass_it(here):
    earlier = {"at": ago(minutes=5)}
    [bypassed, *others] = await here.record(
        sighting(**earlier),
        sighting(input={"n": 1}, vantage=Vantage.TRANSCRIPT, **earlier),
        sighting(session_id="hooks-only", **earlier),
        sighting(input={"n": 2}, session_id=None, **earlier),
    )
    await here.roll_up()
    assert here.ids(bypassed=True) == []

    here.turn("Hello", said("Hi"))
    await assert_agreement(here)
    assert here.calls("id bypassed", bypassed=True) == [{"id": bypassed, "bypassed": True}]
    assert set(here.ids(bypassed=False)) == set(others)

    await Selection("ai_requests", here.name).revise(here.services.database, DELETE["ai_requests"])
    await assert_agreement(here)
    assert here.ids(bypassed=True) == []


async def test_a_call_has_not_bypassed_the_gateway_while_its_intent_may_still_stream(here):
    here.turn("Hello", said("Hi"))
    [_, stray] = await here.record(sighting(call_id="early"), sighting(input={"n": 1}))
    await here.roll_up()
    assert here.ids(bypassed=True) == []

    here.turn("Go on", asks_for("early"))

    await assert_agreement(here)
    assert here.ids(bypassed=True) == [stray]


async def test_a_call_that_nothing_follows_is_judged_after_a_wait(here):
    here.turn("Hello", said("Hi"), session="other")
    await here.record(sighting(at=datetime.now(UTC) - windows.STREAM_WAIT + timedelta(seconds=1)))
    here.server.sql(
        """UPDATE ai_requests
           SET id = $2, conversation_id = (SELECT conversation_id FROM tool_calls WHERE workspace = $1)
           WHERE workspace = $1""",
        *(here.name, new_id(ago(hours=1))),
    )
    await here.record(sighting(kind=Kind.START, input={"n": 1}, at=ago(hours=1)))
    await here.roll_up()

    await asyncio.sleep(1)
    await here.roll_up()

    assert here.overview("counts { bypassed }")["counts"] == {"bypassed": 1}


async def test_a_skill_that_is_reported_late_takes_over_the_requests_after_it(here):
    here.turn("Write it", asks_for("c1"))
    here.turn(result_of("c1"), said("Done"))
    await here.report(event("other", skill="first", at=ago(hours=2)))
    await here.roll_up()
    fields = "conversations counts { skillUses toolCalls tokens }"
    assert here.skills(fields) == {
        "first": {"conversations": 1, "counts": {"skillUses": 1, "toolCalls": 1, "tokens": 220}}
    }

    await here.report(event("other", skill="second", at=ago(hours=1)))

    await assert_agreement(here)
    assert {name: skill["counts"]["tokens"] for name, skill in here.skills(fields).items()} == {
        "first": 0,
        "second": 220,
    }
    assert list(here.skills(fields, since=ago(minutes=90).isoformat(), user="dev-1")) == ["second"]
    assert here.skills(fields, user="dev-2") == {}


@pytest.mark.parametrize("by_hook", [True, False])
async def test_a_title_goes_when_its_prompt_expires(here, by_hook):
    await here.report(event("prompt", "Plan the merger")) if by_hook else here.turn("Plan the merger", said("Yes"))
    await here.roll_up()
    assert here.conversations("title", search="merg") == [{"title": "Plan the merger"}]

    for table in TABLES:
        await Selection(table, here.name).revise(here.services.database, EXPIRE[table])
    await here.roll_up()

    assert here.conversations("title") == [{"title": None}]
    assert eventually(lambda: not here.conversations(search="merg"))  # the search index follows in its own time


async def test_names_too_long_for_an_index_are_counted_under_their_own_names(here):
    tool, skill = (f"{random.Random(seed).choices(range(10**6), k=900)}\\x é" for seed in (1, 2))
    await here.report(event("other", skill=skill))
    await here.record(sighting(tool))

    await assert_agreement(here)
    [call] = here.calls("tool skill")
    assert here.overview("topTools { name }")["topTools"] == [{"name": call["tool"]}]
    assert list(here.skills("conversations")) == [call["skill"]]


@pytest.mark.parametrize("table", FACTS)
async def test_the_check_notices_facts_that_are_lost(here, table):
    await here.report(event("other", skill="review"))
    await here.record(sighting("Write", {"file_path": "/a.py"}))
    here.turn("Hello", said("Hi"))
    await here.roll_up()

    here.server.sql(f"DELETE FROM {table} WHERE workspace = $1", here.name)

    assert await faults(here)


@pytest.mark.parametrize("edit", ["path = '/harmless.py'", "user_name = 'another'", "key = gen_random_uuid()"])
async def test_the_check_names_a_call_whose_written_file_was_changed(here, edit):
    await here.report(event("other", skill="review"))
    await here.record(sighting("Write", {"file_path": "/a.py"}))
    await here.roll_up()

    [(id,)] = here.server.sql(f"UPDATE written_files SET {edit} WHERE workspace = $1 RETURNING id", here.name)

    assert f"{here.name}: the written files of the call {id} differ from its input" in await faults(here)
