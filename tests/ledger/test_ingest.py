import asyncio
import hashlib
import json
import random
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from unittest.mock import Mock

import pytest
from hypothesis import HealthCheck, given, settings
from msgspec import structs

from tests.ledger.agent_runs import ALL_IDS, STAMP_ONLY, T0, history, hooked, intent, runs, start, tapped
from tests.scanning.credentials import Maker
from toolledger.common.errors import ToolledgerError, Unavailable
from toolledger.common.sightings import EventKind, HookEvent, Kind, Tool
from toolledger.record.ledger import Report, writer
from toolledger.record.ledger.keys import keys_of
from toolledger.record.ledger.lookup import call_of
from toolledger.record.ledger.projection import digests_kept
from toolledger.record.ledger.screening import MAX_KEPT_BYTES
from toolledger.rules.scanning import MARKER, ScanFailed
from toolledger.store.bodies import CHUNK_BYTES, CorruptBody, read_bodies, read_range
from toolledger.store.packing import unpacked

SCRIPT = Tool("exec", "await tools.echo()", runs_script=True)
AWS_KEY = "AKIA" + "Q7ZP3XK2M5RWTB6D"
COMPARED = ("tool_use_id", "state", "source", "correlation", "artifact_digest", "input_digest", "session_id", "slots")


def sample(strategy, count):
    found = []

    @settings(max_examples=count, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(strategy)
    def collect(value):
        found.append(value)

    collect()
    return found


async def record(ledger, principal, *sightings):
    return [await ledger.record(principal, Report([sighting])) for sighting in sightings]


def event(seconds, **fields):
    at = T0 + timedelta(seconds=seconds)
    return HookEvent(
        **{"name": "Event", "kind": EventKind.OTHER, "at": at, "client": "pi", "session_id": "s1"} | fields
    )


def content(rows):
    return sorted([str(row.get(column)) for column in COMPARED] for row in rows)


async def assert_references_are_true(stored):
    rows = await stored("tool_calls")
    wanted = Counter(digest for row in rows for digest in digests_kept(call_of(row)))
    assert {row["digest"]: row["ref_count"] for row in await stored("artifact_payloads")} == wanted
    keys = {(key, row["id"]) for row in rows for key in keys_of(call_of(row))}
    assert {(row["key"], row["target"]) for row in await stored("call_keys")} == keys


async def test_the_store_finds_every_call_that_the_rules_would_see(ledger, ledger_of, principal, stored):
    async def play(number, run):
        await record(ledger, replace(principal, user=f"dev-{number}"), *run.sightings)

    played = sample(runs(same_inputs=True, dropped=True, reordered=True), 60)
    played += sample(runs(same_inputs=True, dropped=False, reordered=True), 40)
    played += sample(runs(same_inputs=True, dropped=True, reordered=False, reused_ids=True), 30)
    await asyncio.gather(*(play(number, run) for number, run in enumerate(played)))

    rows = await stored("tool_calls")
    for number, run in enumerate(played):
        own = [row for row in rows if row["user_name"] == f"dev-{number}"]
        assert content(own) == content(ledger_of(*run.sightings))
    await assert_references_are_true(stored)


async def test_two_nodes_at_the_same_moment_make_one_nodes_ledger(open_ledger, ledger_of, principal, stored):
    nodes = [await open_ledger(), await open_ledger()]
    played = sample(runs((ALL_IDS, STAMP_ONLY), same_inputs=True, dropped=False, reordered=True), 30)

    async def play(number, run):
        user = replace(principal, user=f"dev-{number}")
        await asyncio.gather(*(record(nodes[n % 2], user, each) for n, each in enumerate(run.sightings)))
        await record(nodes[0], user, *(each for each in run.sightings if each.kind == "history"))

    await asyncio.gather(*(play(number, run) for number, run in enumerate(played)))

    rows = await stored("tool_calls")
    for number, run in enumerate(played):
        in_time_order = sorted(run.sightings, key=lambda each: each.at)
        assert content(row for row in rows if row["user_name"] == f"dev-{number}") == content(ledger_of(*in_time_order))
    await assert_references_are_true(stored)


async def test_keys_hold_within_one_user(ledger, principal, stored):
    await record(ledger, principal, intent(call_id="a"))
    await record(ledger, replace(principal, user="dev-2"), hooked(call_id="a"), tapped(text="other"))

    assert [row["state"] for row in await stored("tool_calls")] == ["intended", "unattested", "unattested"]


async def test_an_equal_body_is_stored_once_and_each_artifact_has_its_findings(ledger, principal, stored):
    await record(ledger, principal, *(hooked(call_id=id, says=f"key {AWS_KEY}.") for id in "abc"))

    calls = await stored("tool_calls")
    [body] = [row for row in await stored("artifact_payloads") if b"REDACTED" in unpacked(row["body"])]
    assert body["ref_count"] == 3
    assert {call["artifact_digest"] for call in calls} == {hashlib.sha256(unpacked(body["body"])).digest()}
    assert [finding["owner_id"] for finding in await stored("findings")] == [c["artifact_sighting_id"] for c in calls]


async def test_a_batchs_sightings_share_a_pass_of_the_scanner_and_keep_their_own_findings(
    ledger, principal, stored, scanner, monkeypatch
):
    monkeypatch.setattr(scanner, "clear", clear := Mock(wraps=scanner.clear))
    texts = {"a": "the password is", "b": "Orbit-velvet42", "c": f"key {AWS_KEY}", "d": "plain"}

    await ledger.record(principal, Report([hooked(call_id=id, says=text) for id, text in texts.items()]))

    excerpts = {row["tool_use_id"]: row["artifact_excerpt"] for row in await stored("tool_calls")}
    assert excerpts == texts | {"c": f"key {MARKER}"}
    assert len(await stored("findings")) == clear.call_count == 1


async def judged_and_recorded(ledger, principal, command):
    start = structs.replace(
        hooked(), kind=Kind.START, result=None, tool=Tool("Bash", {"command": command}), session_id="s"
    )
    start.decision = await ledger.judge(principal, start)
    await record(ledger, principal, start)
    return start.tool.input


async def test_a_judged_input_is_scanned_once(ledger, principal, stored, scanner, monkeypatch):
    monkeypatch.setattr(scanner, "scan", scan := Mock(wraps=scanner.scan))

    given = await judged_and_recorded(ledger, principal, "ls -l")

    assert [call.args[0] for call in scan.call_args_list].count(given) == 1
    assert [row["input_summary"] for row in await stored("tool_calls")] == ["ls -l"]


async def test_a_judged_input_loses_a_secret_that_only_its_conversation_knows(ledger, principal, stored):
    await record(
        ledger, principal, structs.replace(hooked(call_id="a", says="password=Orbit-velvet42"), session_id="s")
    )

    await judged_and_recorded(ledger, principal, "echo Orbit-velvet42")

    assert f"echo {MARKER}" in [row["input_summary"] for row in await stored("tool_calls")]


def test_an_id_that_looks_like_an_option_changes_no_other(ledger):
    ids = ["--password", *(f"session-{number}" for number in range(200))]

    assert ledger.screen.labels(*ids) == {None: None, "": None} | {id: id for id in ids}


async def test_a_secret_is_stored_nowhere_whichever_field_holds_it(ledger, principal, stored):
    tool = Tool(f"run {AWS_KEY}", {f"{AWS_KEY} key": AWS_KEY}, AWS_KEY)
    leaky = hooked(tool=tool, call_id=AWS_KEY, session_id=AWS_KEY, says=AWS_KEY)

    await ledger.record(principal, Report(events=[event(1, name=AWS_KEY, text=AWS_KEY, skill=AWS_KEY, sighting=leaky)]))

    for table in ("tool_calls", "artifact_payloads", "plugin_usage_events", "findings", "call_keys"):
        rows = await stored(table)
        assert rows
        assert AWS_KEY not in str([dict(row) for row in rows])


async def test_a_merged_row_leaves_its_link_its_findings_and_its_events_to_the_survivor(ledger, principal, stored):
    await record(ledger, principal, intent(call_id="a", text="as asked"))
    await ledger.record(principal, Report(events=[event(2, sighting=hooked(2, execution_id="e", says=AWS_KEY))]))
    survivor, merged = (row["id"] for row in await stored("tool_calls"))

    await record(ledger, principal, tapped(call_id="a", execution_id="e"))

    assert [row["id"] for row in await stored("tool_calls")] == [survivor]
    assert [(row["id"], row["merged_into"]) for row in await stored("removed_calls")] == [(merged, survivor)]
    assert {row["call_id"] for row in await stored("findings") + await stored("plugin_usage_events")} == {survivor}
    await assert_references_are_true(stored)


async def test_a_script_recorded_late_attests_its_inner_calls_and_their_overflow(ledger, principal, stored):
    await record(
        ledger,
        principal,
        tapped(1.5, text="whole", parent_id="e"),
        tapped(1, text="by key", parent_id="item", execution_id="e", overflowed=True),
        tapped(2, text="by time"),
        intent(tool=SCRIPT, call_id="outer", item_id="item", session_id="s1"),
        tapped(3, text="later"),
    )

    script, *inner = await stored("tool_calls")
    assert {(row["state"], row["session_id"]) for row in inner} == {("executed", "s1")}
    assert [row["parent_id"] for row in inner] == [script["id"], inner[0]["id"], script["id"], script["id"]]


async def test_the_next_script_takes_over_calls_that_came_before_the_first_was_seen_to_end(ledger, principal, stored):
    first, second = ({"tool": SCRIPT, "call_id": id, "session_id": "s1"} for id in "ab")
    await record(ledger, principal, intent(0, **first), hooked(7, call_id="inner", session_id="s1"))

    await ledger.record(principal, Report([history(5, **first), intent(6, **second)]))

    _, script, inner = await stored("tool_calls")
    assert inner["parent_id"] == script["id"]


async def test_a_sighting_that_comes_a_day_late_still_joins(ledger, principal, stored):
    await record(ledger, principal, *(tapped(86400 + n) for n in range(80)), tapped(2), hooked(3, call_id="a"))

    rows = await stored("tool_calls")
    assert (len(rows), rows[0]["tool_use_id"]) == (81, "a")


async def test_many_identical_calls_do_not_hide_the_one_that_waits(ledger, principal, stored):
    await ledger.record(principal, Report([start(n / 1000, session_id=f"s{n}") for n in range(100)]))

    await record(ledger, principal, hooked(session_id="s99"))

    rows = await stored("tool_calls")
    assert (len(rows), rows[-1]["state"]) == (100, "unattested")


async def test_a_result_is_credited_to_the_last_skill_before_it_in_any_order(ledger, principal, stored):
    def result(seconds, session_id="s1"):
        return Report([hooked(seconds, call_id=f"c{seconds}", session_id=session_id)])

    first, second = Report(events=[event(2, skill="first")]), Report(events=[event(4, skill="second")])
    for report in (result(1), second, result(5), result(3), first, result(6, "s2"), result(7)):
        await ledger.record(principal, report)

    assert [row["skill"] for row in await stored("tool_calls")] == [None, "first", "second", None, "second"]


async def test_a_repeated_event_is_kept_once_only_where_it_can_be_told(ledger, principal, stored):
    for _ in range(2):
        await ledger.record(principal, Report(events=[event(1, name="with id", delivery=b"1"), event(2, name="bare")]))

    assert [row["name"] for row in await stored("plugin_usage_events")] == ["with id", "bare", "bare"]


async def test_a_call_keeps_its_row_when_the_scanner_fails(open_ledger, scanner, principal, stored):
    class Failing:
        clear, not_cleared = scanner.clear, scanner.not_cleared

        def scan(self, value, *_, **__):
            if "poison" in json.dumps(value):
                raise ScanFailed("the scanner failed")
            return scanner.scan(value)

    await record(await open_ledger(Failing()), principal, hooked(call_id="a", says="poison"))

    [row] = await stored("tool_calls")
    assert (row["state"], row["body_missing"], row["artifact_digest"]) == ("unattested", "scan_failed", None)
    assert not any(b"poison" in unpacked(row["body"]) for row in await stored("artifact_payloads"))


async def test_past_the_ceiling_only_a_retained_body_is_kept(ledger, principal, stored, database):
    text = "é " * (MAX_KEPT_BYTES // 3) + AWS_KEY

    await record(ledger, principal, hooked(1, call_id="a", says=text))
    assert not await stored("artifact_payload_chunks")
    await record(ledger, principal, tapped(2, call_id="b", says=text, retained=True))

    dropped, retained = await stored("tool_calls")
    assert (dropped["body_missing"], retained["body_missing"], dropped["secret_count"]) == ("too_large", None, 1)
    async with database.transaction() as connection:
        [body] = (await read_bodies(connection, principal.workspace, [retained["artifact_digest"]])).values()
    assert (dropped["artifact_digest"], dropped["artifact_bytes"]) == (hashlib.sha256(body).digest(), len(body))
    assert not await stored("artifact_payloads", "pins <> 0")


async def test_a_page_is_checked_against_its_own_chunks_alone(ledger, principal, stored, database):
    await record(ledger, principal, hooked(says="word " * CHUNK_BYTES))
    [row] = await stored("tool_calls")
    place = principal.workspace, row["artifact_digest"]

    async with database.transaction() as connection:
        [body] = (await read_bodies(connection, principal.workspace, [row["artifact_digest"]])).values()
        damage = "UPDATE artifact_payload_chunks SET data = set_byte(data, 0, 0) WHERE workspace = $1 AND number = 3"
        await connection.execute(damage, principal.workspace)

        for offset in (0, CHUNK_BYTES - 5, len(body) - 3, len(body)):
            assert await read_range(connection, *place, offset, 10) == (body[offset : offset + 10], len(body))
        with pytest.raises(CorruptBody):
            await read_range(connection, *place, 3 * CHUNK_BYTES + 100, 10)


async def test_a_compressed_body_reads_back_whole_and_its_damage_is_found(ledger, principal, stored, database):
    await record(ledger, principal, hooked(says="word " * 1000))
    [row] = await stored("artifact_payloads", "size > 5000")
    place = principal.workspace, row["digest"]

    async with database.transaction() as connection:
        data, size = await read_range(connection, *place, 0, 65536)
        assert (hashlib.sha256(data).digest(), size) == (row["digest"], len(data))
        assert len(row["body"]) < 200
        await connection.execute(
            "UPDATE artifact_payloads SET body = substr(body, 1, 15) WHERE workspace = $1", place[0]
        )
        with pytest.raises(CorruptBody):
            await read_range(connection, *place, 0, 10)


async def test_a_superseded_large_body_is_freed_with_its_chunks(ledger, principal, stored):
    await record(ledger, principal, hooked(call_id="a", says="word " * CHUNK_BYTES), tapped(call_id="a"))

    assert not await stored("artifact_payload_chunks")
    await assert_references_are_true(stored)


async def test_an_entry_that_the_database_refuses_harms_no_other_in_its_batch(ledger, principal, stored):
    reports = [Report([intent(call_id=f"c{n}", position=2**40 if n == 3 else 0)]) for n in range(8)]

    outcomes = await asyncio.gather(*(ledger.record(principal, report) for report in reports), return_exceptions=True)

    assert [n for n, outcome in enumerate(outcomes) if isinstance(outcome, ToolledgerError)] == [3]
    assert len(await stored("tool_calls")) == 7


async def test_in_an_outage_a_persistent_report_waits_and_any_other_is_refused(ledger, principal, stored, database):
    url, database.url = database.url, "postgresql://127.0.0.1:9/nothing"
    ledger._writer._connection.terminate()
    for id, persistent in (("resent later", False), ("never resent", True)):
        with pytest.raises(Unavailable):
            await ledger.record(principal, Report([hooked(call_id=id)]), persistent=persistent)
    assert not ledger.available

    database.url = url
    while not ledger.available:  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    await record(ledger, principal, hooked(9, call_id="afterwards"))

    assert [row["tool_use_id"] for row in await stored("tool_calls")] == ["never resent", "afterwards"]


async def test_a_report_that_takes_longer_than_a_batch_may_does_not_stop_recording_for_good(
    ledger, principal, stored, monkeypatch
):
    commit_batch = writer.commit_batch

    async def slowly(connection, entries):
        await connection.execute("SELECT pg_sleep(0.3)")
        return await commit_batch(connection, entries)

    monkeypatch.setattr(writer, "commit_batch", slowly)
    ledger._writer._patience = 0.1
    with pytest.raises(Unavailable):
        await ledger.record(principal, Report([hooked(call_id="slow")]), persistent=True)
    while not ledger.available:  # noqa: ASYNC110
        await asyncio.sleep(0.05)

    assert [row["tool_use_id"] for row in await stored("tool_calls")] == ["slow"]


async def test_a_stored_intent_with_a_bare_name_takes_the_taps_run_and_then_its_history(ledger, principal, stored):
    bare = Tool("echo", {"text": "ping"})

    await record(ledger, principal, intent(tool=bare), tapped(), history(tool=bare))

    [row] = await stored("tool_calls")
    assert (row["state"], row["server"], len(call_of(row).sightings)) == ("executed", "rig", 3)


async def test_a_secret_that_was_split_into_server_and_tool_is_not_stored(ledger, principal, stored):
    rest = Maker(random.Random(1)).alnum(36)

    await record(ledger, principal, hooked(call_id="a", tool=Tool(rest, {}, "ghp")))

    [row] = await stored("tool_calls")
    assert row["tool"].startswith(MARKER)
    bodies = [unpacked(payload["body"]) for payload in await stored("artifact_payloads")]
    assert rest not in str([dict(row), unpacked(row["sightings"]), *bodies])
