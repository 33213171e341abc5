"""Silent sessions and devices in the inbox, and what must not be taken for them."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.api.agents import sighting
from tests.devices.conftest import FRIDAY, Fleet
from tests.support.replay import CAPTURES, Player, name_of, truth_of
from tests.upkeep.test_retention import rows
from toolledger.common import clock
from toolledger.common.places import Place
from toolledger.common.sightings import Kind, Vantage
from toolledger.record.followers.devices.silence import PAUSE, Watch
from toolledger.web.device_notes import DeviceStatus

DAY, HOUR = timedelta(days=1), timedelta(hours=1)
LATER = FRIDAY + 14 * DAY
DISCONNECT = {"vantage": None, "status": DeviceStatus("laptop", disconnected=("claude-code",))}
REPLAYED = [one for one in CAPTURES if re.search("no_|code_mode$|subagent$|tool_search", one.stem)]


async def test_a_device_is_missed_after_three_working_days(fleet):
    await fleet.worked_until(FRIDAY)

    await fleet.listen(FRIDAY, FRIDAY + 5 * DAY - HOUR)
    assert fleet.silent() == []

    await fleet.listen(FRIDAY + 5 * DAY - HOUR, FRIDAY + 5 * DAY)
    await fleet.listen(FRIDAY + 5 * DAY, LATER)
    evidence = {"user": "dev-1", "client": "claude-code", "source": "silence"}
    evidence["silence"] = {"machine": "laptop", "lastReportedAt": FRIDAY.isoformat(), "endedAt": None}
    fields = "title occurrenceCount latest { user client source silence { machine lastReportedAt endedAt } }"
    assert fleet.silent(fields) == [("A device fell silent", 1, evidence)]


async def test_its_item_is_alerted_resolved_by_a_report_and_opened_by_the_next_silence(fleet):
    now = datetime.now(UTC)
    await fleet.worked_until(FRIDAY)
    await fleet.listen(FRIDAY, now)
    assert fleet.events() == [("item.opened", "silent")]

    await fleet.heard(now)
    assert fleet.silent("status decisions { actor }") == [("RESOLVED", [{"actor": "toolledger"}])]
    assert fleet.device()["state"] == "ACTIVE"

    await fleet.listen(now, now + 7 * DAY)
    assert fleet.silent("status occurrenceCount") == [("OPEN", 2)]


async def test_an_accepted_device_stays_quiet(fleet):
    await fleet.worked_until(FRIDAY)
    await fleet.listen(FRIDAY, LATER)
    fleet.review(fleet.items()[0], "ACCEPTED")

    await fleet.heard(LATER)
    await fleet.listen(LATER, LATER + 14 * DAY)

    assert fleet.silent("status occurrenceCount") == [("ACCEPTED", 2)]


async def test_what_is_not_missed(fleet):
    await fleet.worked_until(FRIDAY, user="imported", vantage=Vantage.TRANSCRIPT, status=None)
    await fleet.worked_until(FRIDAY, user="without hooks", vantage=Vantage.GATEWAY, client=None, status=None)
    await fleet.heard(FRIDAY - HOUR, FRIDAY, user="container")
    await fleet.worked_until(FRIDAY, user="disconnected")
    await fleet.heard(FRIDAY + HOUR, user="disconnected", **DISCONNECT)
    await fleet.heard(FRIDAY + 2 * HOUR, user="disconnected")  # from a session that was still running
    await fleet.worked_until(FRIDAY, user="renamed")
    await fleet.heard(LATER, user="renamed", machine="laptop.lan")
    await fleet.worked_until(FRIDAY, user="changed client")
    await fleet.heard(LATER, user="changed client", client="codex")
    await fleet.worked_until(FRIDAY, user="upgraded", machine=None, client="codex")
    await fleet.heard(LATER, user="upgraded")
    await fleet.worked_until(FRIDAY, user="two machines")
    await fleet.heard(LATER, user="two machines", machine="desktop", installation=2)

    await fleet.listen(FRIDAY, LATER)

    assert fleet.silent("latest { user summary }") == [({"user": "two machines", "summary": "laptop"},)]


async def test_a_session_that_begins_after_a_disconnect_shows_that_hooks_are_back(fleet):
    await fleet.worked_until(FRIDAY)
    await fleet.heard(FRIDAY + HOUR, **DISCONNECT)

    fleet.hook("UserPromptSubmit", prompt="Hello", cwd="/work", toolledger_place={"machine": "laptop"})

    fleet.device(lambda one: one["state"] == "ACTIVE")


async def test_time_in_which_no_server_listened_does_not_count(services_with, monkeypatch):
    services = await services_with()
    fleet, watch = Fleet(None, services, "default"), Watch(services.database)
    await fleet.worked_until(FRIDAY)

    for now in (LATER - 7 * DAY, LATER - PAUSE, LATER):
        monkeypatch.setattr(clock, "now", lambda now=now: now)
        await watch.run()

    assert await rows(services, "SELECT state, quiet_for FROM devices") == [("active", 3 * PAUSE)]


@pytest.mark.parametrize("capture", REPLAYED, ids=name_of)
def test_a_real_session_is_an_item_only_if_it_had_no_hooks(fleet, upstreams, capture):
    Player([fleet.server], upstreams, fleet.server.token(workspace=fleet.name)).play(capture)

    has_hooks = any(call["hook_events"] for call in truth_of(capture)["calls"])
    assert fleet.silent("subject occurrenceCount") == ([] if has_hooks else [("session", 1)])


async def through_gateway(fleet, call_id, **fields):
    await fleet.record(*(sighting(kind=kind, call_id=call_id, **fields) for kind in (Kind.INTENT, Kind.HISTORY)))


async def test_each_session_counts_once_and_a_late_hook_withdraws_it(fleet):
    fleet.run(session_id="with hooks")
    for call_id, session in (("a", "one"), ("b", "one"), ("c", "two"), ("d", "with hooks")):
        await through_gateway(fleet, call_id, session_id=session)
    assert fleet.silent("title occurrenceCount") == [("A session reported no hooks", 2)]
    assert ("item.opened", "silent") in fleet.events()

    await fleet.record(sighting(call_id="a", session_id="one"), sighting(call_id="c", session_id="two"))

    assert fleet.silent() == []


async def test_sessions_that_are_no_items(fleet):
    await through_gateway(fleet, "own agent", client=None, session_id="1")
    await fleet.record(sighting(kind=Kind.INTENT, session_id="never ran"))
    await fleet.record(sighting(vantage=Vantage.TRANSCRIPT, session_id="imported", place=Place(cwd="/work")))
    await fleet.heard(datetime.now(UTC), client="gemini-cli")
    await through_gateway(fleet, "unnamed", client="gemini-cli", session_id=None, thread="2")
    await fleet.worked_until(FRIDAY)
    await fleet.heard(datetime.now(UTC), **DISCONNECT)
    await through_gateway(fleet, "disconnected", session_id="3")

    assert fleet.silent() == []
