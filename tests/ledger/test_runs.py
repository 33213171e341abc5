"""Whether a call ran, and whether it was judged in time."""

from datetime import timedelta
from itertools import permutations

import pytest

from tests.ledger.agent_runs import T0, history, hooked, intent, sighting, start, tapped
from toolledger.api.calls.runs import RAN_BY_EVIDENCE
from toolledger.common.ids import new_id
from toolledger.common.principal import Principal
from toolledger.common.sightings import Decision, Kind, Outcome, Refusal, Tool, Vantage, Verdict
from toolledger.record.ledger import Report
from toolledger.record.ledger.early_results import drop_early
from toolledger.record.ledger.joined_call import JoinedCall
from toolledger.store.tables.calls import RAN, RUN_EVIDENCE, UNGUARDED, UNJUDGED

SCRIPT = Tool("exec", "await tools.echo()", runs_script=True)
SECRET = "AKIA" + "Q7ZP3XK2M5RWTB6D"
A = {"call_id": "a"}
FAILED = A | {"outcome": Outcome.FAILED}


def refused(ending, refusal=Refusal.DENIED):
    ending.refuse(refusal)
    return ending


def imported(kind=Kind.RUN, **fields):
    return sighting(kind, Vantage.TRANSCRIPT, 3, decision=None, delivery=b"line", **fields)


CASES = {
    "asked": ([intent(**A)], "asked", False),
    "cut off": ([intent(**A, incomplete=True)], "incomplete", False),
    "cut off, yet started": ([intent(**A, incomplete=True), start(**A)], "started", False),
    "interrupted": ([intent(**A), start(**A)], "started", False),
    "hooks off": ([intent(**A), history(**A)], "result", True),
    "failed without a word": ([start(**A), history(**A)], "result", False),
    "denied": ([start(**A, decision=Decision(Verdict.DENY)), hooked(**FAILED), history(**A)], "policy", False),
    "ran all the same": ([start(**A, decision=Decision(Verdict.DENY)), hooked(**A)], "run", False),
    "spooled": ([start(**A, decision=Decision(Verdict.ALLOW, late=True)), hooked(**A)], "run", True),
    "no such tool": ([intent(**A), refused(history(**A), Refusal.UNKNOWN_TOOL)], "unknown_tool", False),
    "refused": ([start(**A), hooked(**FAILED), refused(imported(**FAILED))], "denied", False),
    "printed a refusal": ([start(**A), hooked(**FAILED), refused(history(**A))], "run", False),
    "served": ([tapped(**A), refused(hooked(**FAILED))], "run", True),
    "imported twice": ([imported(Kind.START, **A), imported(**A)], "run", True),
    "script": ([intent(**A, tool=SCRIPT), hooked(call_id="inner", parent_id="a")], "inner_calls", True),
}


@pytest.mark.parametrize(("seen", "evidence", "unjudged"), CASES.values(), ids=CASES)
async def test_what_is_known_of_a_run_is_the_same_in_any_order(ledger, principal, database, seen, evidence, unjudged):
    filters = ", ".join(f'{condition} AS "{name}"' for name, condition in RAN.items())
    query = f"""SELECT {RUN_EVIDENCE} AS evidence, {UNJUDGED} AS unjudged, {filters} FROM tool_calls
                WHERE workspace = $1 AND user_name = $2 AND tool_use_id = 'a'"""
    for number, order in enumerate(permutations(seen)):
        user = Principal(principal.workspace, f"dev-{number}", principal.role)
        for one in order:
            await ledger.record(user, Report([one]))

        async with database.transaction() as connection:
            [row] = await connection.fetch(query, user.workspace, user.user)
        assert (row["evidence"], row["unjudged"]) == (evidence, unjudged)
        assert [name for name in RAN if row[name]] == [RAN_BY_EVIDENCE[evidence].value]


async def test_imported_history_is_unjudged_and_raises_no_alarm(ledger, principal, stored):
    await ledger.record(principal, Report([imported(call_id="old"), hooked(call_id="live")]))

    assert len(await stored("tool_calls", UNJUDGED)) == 2
    assert [row["tool_use_id"] for row in await stored("tool_calls", UNGUARDED)] == ["live"]


async def test_a_call_that_nobody_asked_about_is_warned_until_a_verdict_in_time_turns_up(ledger, principal, stored):
    await ledger.record(principal, Report([intent(**A, text=SECRET), intent(call_id="b")]))
    before = await stored("tool_calls", order="tool_use_id")
    await ledger.record(principal, Report([start(**A, text=SECRET)]))

    assert [(row["verdict"], row["policy"]) for row in before] == [("warn", "secret_scan"), (None, None)]
    assert [row["verdict"] for row in await stored("tool_calls", order="tool_use_id")] == ["allow", None]


@pytest.mark.parametrize("padding", [0, 300_000], ids=["small", "chunked"])
async def test_history_that_came_first_gives_its_call_its_body_and_findings(ledger, principal, stored, padding):
    early = history(**A, says=f"{SECRET} {'x ' * padding}")
    for _ in range(2):
        await ledger.record(principal, Report([early]))
    [waiting] = await stored("early_results")
    assert SECRET.encode() not in waiting["sighting"] + waiting["body"]
    assert await stored("tool_calls") == await stored("artifact_payloads") == []

    await ledger.record(principal, Report([start(5, **A)]))

    [call], [finding] = await stored("tool_calls"), await stored("findings")
    assert (call["artifact_source"], call["secret_count"], finding["call_id"]) == ("gateway", 1, call["id"])
    bodies = {row["digest"]: (row["ref_count"], row["pins"]) for row in await stored("artifact_payloads")}
    assert bodies[call["artifact_digest"]] == (1, 0)
    assert await stored("early_results") == []


async def test_history_that_waits_is_one_users_and_goes_with_its_request(ledger, principal, stored, database):
    request_id, other = new_id(T0), Principal(principal.workspace, "dev-2", principal.role)
    await ledger.record(principal, Report([history(**A, request_id=request_id)]))
    await ledger.record(other, Report([start(**A)]))
    assert len(await stored("early_results")) == 1

    async with database.transaction() as connection:
        await drop_early(connection, principal.workspace, [request_id])

    assert await stored("early_results") == []
    assert [row["artifact_digest"] for row in await stored("tool_calls")] == [None]


def test_an_old_result_does_not_answer_a_new_call_with_its_id(ledger_of):
    request_id = new_id(T0)
    old = history(0, **A, request_id=request_id)

    for new in (intent(1, **A, request_id=request_id), start(1, **A, text="other"), start(600, **A)):
        assert [row.get("artifact_digest") for row in ledger_of(old, new)] == [None]


@pytest.mark.parametrize("said", [Outcome.FAILED, Outcome.SUCCEEDED])
def test_history_gives_the_status_that_a_hook_lacks_and_overrules_none(ledger_of, said):
    [silent] = ledger_of(hooked(**A, outcome=Outcome.UNKNOWN), history(**A, outcome=said, is_framed=True))
    [sure] = ledger_of(hooked(**A, outcome=Outcome.CANCELLED), history(**A, outcome=said, is_framed=True))

    assert (silent["outcome"], sure["outcome"]) == (said, Outcome.CANCELLED)


def test_a_refusals_reason_is_its_result_and_no_artifact_to_count(ledger_of):
    [row] = ledger_of(intent(**A), refused(hooked(**FAILED, says="Not today", tool=Tool("echo"))))

    assert (row["state"], row["artifact_excerpt"], row["artifact_kind"]) == ("intended", "Not today", None)
    assert "ping" in row["input_summary"]


@pytest.mark.parametrize(
    ("seen", "second"),
    [
        ([intent(**A), hooked(**A)], None),
        ([start(1, **A), hooked(3, **A)], 1),
        ([start(1, **A), hooked(3, **A, duration_ms=1000)], 2),
        ([imported(**A, started_at=T0)], 0),
        ([imported(**A, started_at=T0), start(1, **A)], 1),
    ],
)
def test_a_call_starts_when_its_timed_run_began_or_else_when_its_start_was_seen(ledger_of, seen, second):
    [row] = ledger_of(*seen)

    assert JoinedCall(row["id"], row["stored"]).started_at == (
        None if second is None else T0 + timedelta(seconds=second)
    )
