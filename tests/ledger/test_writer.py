import asyncio

import pytest

from tests.ledger.agent_runs import hooked
from toolledger.common.errors import Unavailable
from toolledger.record.ledger import Report, writer


async def test_past_the_bound_on_what_waits_only_persistent_reports_are_taken(ledger, principal, stored, monkeypatch):
    reports = {id: Report([hooked(call_id=id)]) for id in "abcde"}
    monkeypatch.setattr(writer, "MAX_WAITING_BYTES", 1.4 * ledger.screen.report(principal, reports["a"]).weight)

    recording = (ledger.record(principal, report, persistent=id in "de") for id, report in reports.items())
    outcomes = await asyncio.gather(*recording, return_exceptions=True)

    assert [isinstance(outcome, Unavailable) for outcome in outcomes] == [False, False, True, False, True]
    assert sorted(row["tool_use_id"] for row in await stored("tool_calls")) == ["a", "b", "d"]
    assert ledger.available


async def test_a_full_disk_shows_as_unavailable_until_a_commit_succeeds(ledger, principal, database):
    full = """CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
              CREATE TRIGGER no_room BEFORE INSERT ON tool_calls FOR EACH ROW
              WHEN (NEW.tool_use_id = 'no room') EXECUTE FUNCTION no_room()"""
    async with database.transaction() as connection:
        await connection.execute(full)

    with pytest.raises(Unavailable):
        await ledger.record(principal, Report([hooked(call_id="no room")]))
    while ledger._writer.refusal:  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    was_available = ledger.available
    await ledger.record(principal, Report([hooked(call_id="room")]))
    async with database.transaction() as connection:
        await connection.execute("DROP FUNCTION no_room CASCADE")

    assert (was_available, ledger.available) == (False, True)
