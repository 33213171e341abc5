"""The bounds on joining, at the limit and one past it."""

import pytest

from tests.ledger.agent_runs import history, hooked, intent, tapped
from tests.support.caps import within_the_cap_on_memory  # noqa: F401
from toolledger.common.sightings import Tool
from toolledger.record.ledger import Report, lookup, working_set, writer
from toolledger.record.ledger.join import MAX_SIGHTINGS

SCRIPT = Tool("exec", "await tools.echo()", runs_script=True)


def test_sightings_in_one_row(ledger_of):
    reports = [hooked(number, call_id="a", says=f"{number}") for number in range(MAX_SIGHTINGS + 1)]

    [row] = ledger_of(*reports)

    assert [sighting.at for sighting in row["stored"]] == [report.at for report in reports[:MAX_SIGHTINGS]]


@pytest.mark.parametrize("side", [1, -1], ids=["before", "after"])
@pytest.mark.parametrize(("place", "is_joined"), [(lookup._CANDIDATES, True), (lookup._CANDIDATES + 1, False)])
async def test_rows_considered_for_one_reused_id(ledger, principal, stored, side, place, is_joined):
    namesakes = [
        intent(side * number, call_id="a", text=f"{number}", session_id=f"{number}") for number in range(place)
    ]
    await ledger.record(principal, Report(namesakes))

    await ledger.record(principal, Report([hooked(side * place, call_id="a", text="0", session_id="0")]))

    assert len(await stored("tool_calls", "state = 'executed'")) == is_joined


async def test_inner_calls_that_a_script_adopts(ledger, principal, stored, monkeypatch):
    monkeypatch.setattr(writer, "BATCH_SECONDS", 120)  # other tests share the machine
    inner = [tapped(1 + number / 1000, text=f"{number}", says="ok") for number in range(lookup.MAX_ADOPTED + 1)]
    for start in range(0, len(inner), 250):
        await ledger.record(principal, Report(inner[start : start + 250]))

    script = {"tool": SCRIPT, "call_id": "outer"}
    await ledger.record(principal, Report([intent(**script), history(60, **script)]))

    assert [row["state"] for row in await stored("tool_calls", "tool = 'echo'")] == [
        *["executed"] * lookup.MAX_ADOPTED,
        "unattested",
    ]


def test_levels_of_inner_calls_that_a_late_script_attests(ledger_of):
    levels = [
        tapped(1 + level, text=f"{level}", parent_id=f"e{level}", execution_id=f"e{level + 1}", overflowed=True)
        for level in range(working_set._MAX_NESTING + 1)
    ]

    _, *inner = ledger_of(*levels, intent(tool=SCRIPT, call_id="e0"))

    assert [row["state"] for row in inner] == [*["executed"] * working_set._MAX_NESTING, "unattested"]
