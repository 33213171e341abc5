from decimal import Decimal
from itertools import permutations

import pytest

from tests.ledger.agent_runs import history, hooked, intent, sighting, start, tapped
from toolledger.common.sightings import Decision, Kind, Outcome, Tool, Vantage, Verdict
from toolledger.record.ledger.join import explain

DENY = Decision(Verdict.DENY, "tool_blocklist", "blocked")
SCRIPT = Tool("exec", "await tools.echo()", runs_script=True)


def states(rows):
    return [row["state"] for row in rows]


@pytest.mark.parametrize(
    ("seen", "state"),
    [
        ([intent(call_id="a")], "intended"),
        ([start(call_id="a")], "intended"),
        ([hooked(call_id="a")], "unattested"),
        ([intent(call_id="a"), history(call_id="a")], "intended"),
        ([intent(call_id="a"), tapped(call_id="a")], "executed"),
    ],
)
def test_only_a_run_is_an_execution_and_only_an_intent_attests_it(ledger_of, seen, state):
    assert states(ledger_of(*seen)) == [state]


def test_history_never_makes_a_row(ledger_of):
    assert ledger_of(history(call_id="a")) == []


def test_a_history_only_artifact_is_left_out_of_counts(ledger_of):
    table = {"content": [], "structuredContent": {"x-artifact-type": "table", "columns": [], "rows": []}}

    [row] = ledger_of(intent(call_id="a"), history(call_id="a", result=table, outcome=Outcome.FAILED))

    assert (row["artifact_source"], row["artifact_kind"], row["failed"]) == ("gateway", None, True)


def test_the_best_copy_is_the_artifact_in_every_order(ledger_of):
    copies = [
        tapped(call_id="a", says="server"),
        hooked(call_id="a", says="hook"),
        sighting(Kind.RUN, Vantage.TRANSCRIPT, 3, call_id="a", says="transcript"),
        history(call_id="a", says="history"),
    ]
    for best, name in enumerate(("server", "hook", "transcript", "history")):
        for order in permutations(copies[best:]):
            [row] = ledger_of(intent(call_id="a"), *order)
            assert row["artifact_excerpt"] == name


def test_an_equal_copy_does_not_replace_the_first_but_keeps_its_digest(ledger_of):
    [row] = ledger_of(hooked(call_id="a", says="first"), hooked(4, call_id="a", says="second"))

    assert row["artifact_excerpt"] == "first"
    assert len({sighting.result.digest for sighting in row["stored"]}) == 2


@pytest.mark.parametrize(
    ("first", "second", "rows"),
    [
        (tapped(0), hooked(120, call_id="a"), 1),
        (tapped(0), hooked(121, call_id="a"), 2),
        (intent(0, call_id="a"), tapped(3600), 1),
        (intent(0, call_id="a"), tapped(3601), 2),
        (start(0), intent(121, call_id="a"), 2),
        (intent(call_id="a"), tapped(text="other"), 2),
        (intent(call_id="a"), tapped(tool=Tool("echo", {"text": "ping"}, "other")), 2),
        (intent(call_id="a", session_id="s1"), hooked(session_id="s2"), 2),
        (intent(call_id="a"), hooked(call_id="b"), 2),
        (tapped(1), tapped(2), 2),
        (start(call_id="a", decision=DENY), tapped(), 2),
        (intent(call_id="a"), start(decision=DENY), 1),
    ],
)
def test_inference_holds_only_within_its_bounds(ledger_of, first, second, rows):
    assert len(ledger_of(first, second)) == len(ledger_of(second, first)) == rows


def test_an_answered_intent_waits_two_minutes_more(ledger_of):
    answered = intent(call_id="a"), history(10, call_id="a")

    assert states(ledger_of(*answered, tapped(130))) == ["executed"]
    assert states(ledger_of(*answered, tapped(131))) == ["intended", "unattested"]


def test_unanswered_calls_pair_before_older_answered_ones(ledger_of):
    rows = ledger_of(intent(0, call_id="a"), history(1, call_id="a"), intent(2, call_id="b"), tapped(3))

    assert states(rows) == ["intended", "executed"]


def test_numbers_match_as_a_javascript_client_respells_them(ledger_of):
    asked, sent = Tool("sum", {"n": [1.0, Decimal("2.50")]}, "rig"), Tool("sum", {"n": [1, 2.5]}, "rig")

    assert states(ledger_of(intent(call_id="a", tool=asked), tapped(tool=sent))) == ["executed"]


def test_a_stamp_undoes_a_wrong_pair_and_the_displaced_run_finds_its_own_call(ledger_of):
    first, second = ledger_of(
        intent(0, call_id="a"),
        intent(0.1, call_id="b"),
        tapped(2, execution_id="exec_b", says="for b"),
        tapped(2.1, execution_id="exec_a", says="for a"),
        hooked(call_id="a", execution_id="exec_a"),
    )

    assert (first["tool_use_id"], first["artifact_excerpt"], first["correlation"]) == ("a", "for a", "exact")
    assert (second["tool_use_id"], second["artifact_excerpt"], second["correlation"]) == ("b", "for b", "inferred")


def test_a_stamp_quoted_from_another_call_joins_nothing(ledger_of):
    rows = ledger_of(tapped(call_id="a", execution_id="exec_a"), hooked(call_id="b", execution_id="exec_a"))

    assert [row["tool_use_id"] for row in rows] == ["a", "b"]
    assert rows[1]["execution_id"] != "exec_a"


def test_history_with_an_invented_id_finds_intents_that_had_none_in_order(ledger_of):
    rows = ledger_of(intent(0), intent(0.1), history(call_id="x", says="one"), history(call_id="y", says="two"))

    assert [(row["tool_use_id"], row["artifact_excerpt"]) for row in rows] == [("x", "one"), ("y", "two")]


def test_a_reused_id_is_a_new_call_once_the_first_is_answered(ledger_of):
    first_turn = intent(call_id="a"), hooked(call_id="a"), history(call_id="a")

    rows = ledger_of(*first_turn, hooked(6, call_id="a", says="again"), intent(5, call_id="a"))

    assert states(rows) == ["executed", "executed"]


def test_reports_that_overtake_the_history_of_a_reused_id_move_to_their_own_call(ledger_of):
    def reports(seconds, says):
        return (
            start(seconds, call_id="a"),
            tapped(seconds + 1, call_id="a", says=says),
            hooked(seconds + 2, call_id="a"),
        )

    rows = ledger_of(
        *reports(1, "first"),
        intent(0, call_id="a"),
        *reports(6, "second"),
        history(4, call_id="a"),
        intent(5, call_id="a"),
    )

    assert [(row["state"], row["artifact_excerpt"], row["body_missing"]) for row in rows] == [
        ("executed", "first", None),
        ("executed", "second", None),
    ]


def test_a_reused_id_with_another_input_or_session_is_a_new_call(ledger_of):
    first = hooked(call_id="a", session_id="s1")

    assert len(ledger_of(first, hooked(9, call_id="a", session_id="s1", text="other"))) == 2
    assert len(ledger_of(first, hooked(9, call_id="a", session_id="s2"))) == 2


@pytest.mark.parametrize(
    ("report", "state"),
    [
        (hooked(call_id="a", outcome=Outcome.FAILED), "intended"),
        (hooked(call_id="a", outcome=Outcome.SUCCEEDED), "unattested"),
        (tapped(call_id="a", outcome=Outcome.FAILED), "unattested"),
    ],
)
def test_a_denied_call_ran_only_if_a_server_saw_it_or_it_succeeded(ledger_of, report, state):
    denied = start(call_id="a", decision=DENY)

    assert states(ledger_of(denied, report)) == states(ledger_of(report, denied)) == [state]


def test_a_denial_at_the_tap_takes_the_clients_error_report_without_an_id(ledger_of):
    [row] = ledger_of(start(), sighting(Kind.START, Vantage.PROXY, 2, decision=DENY), hooked(outcome=Outcome.FAILED))

    assert (row["state"], row["verdict"]) == ("intended", "deny")


def test_inner_calls_are_attested_by_their_script_in_every_order(ledger_of):
    seen = [
        intent(tool=SCRIPT, call_id="outer", item_id="item", session_id="s1"),
        tapped(1, text="by key", parent_id="item", execution_id="exec_1", overflowed=True),
        tapped(1.5, text="its whole result", parent_id="exec_1"),
        tapped(2, text="by time"),
    ]
    for order in permutations(seen):
        script, keyed, whole, timed = ledger_of(*order)
        assert states([keyed, whole, timed]) == ["executed"] * 3
        assert [row["parent_id"] for row in (keyed, whole, timed)] == [script["id"], keyed["id"], script["id"]]
        assert [row["parent_inferred"] for row in (keyed, whole, timed)] == [False, False, True]
        assert whole["session_id"] == "s1"


def test_a_script_adopts_only_calls_of_its_session_while_it_is_open(ledger_of):
    script = {"tool": SCRIPT, "call_id": "outer", "session_id": "s1"}

    rows = ledger_of(
        intent(**script),
        hooked(1, call_id="elsewhere", session_id="s2"),
        hooked(2, call_id="asked for", session_id="s1"),
        intent(2, call_id="asked for", session_id="s1"),
        hooked(9, call_id="afterwards", session_id="s1"),
        history(5, **script),
    )

    assert [row["parent_id"] for row in rows] == [None] * 4


def test_each_sighting_says_which_key_joined_it(ledger_of):
    [row] = ledger_of(intent(call_id="a"), start(), tapped(execution_id="e"), hooked(call_id="a", execution_id="e"))

    assert [(tie.by, tie.key) for tie in explain(row["stored"])] == [
        ("first", None),
        ("inferred", None),
        ("execution_id", "e"),
        ("call_id", "a"),
    ]


BARE = Tool("echo", {"text": "ping"})


@pytest.mark.parametrize("name", ["echo", "rig_echo", "mcp_rig_echo", "rig.echo"])
def test_an_unknown_client_may_name_a_tool_with_or_without_its_server(ledger_of, name):
    tool = Tool(name, BARE.input)

    [row] = ledger_of(intent(tool=tool), tapped(), history(tool=tool))

    assert (row["state"], row["correlation"], row["server"], row["tool"]) == ("executed", "inferred", "rig", "echo")
    assert len(row["stored"]) == 3


@pytest.mark.parametrize(
    "other",
    [
        intent(tool=BARE, client="claude-code"),
        intent(tool=Tool("echo", BARE.input, "other")),
        intent(tool=Tool("echo", {"text": "pong"})),
        tapped(tool=Tool("echo", BARE.input, "other")),
        hooked(tool=BARE),
    ],
)
def test_a_builtin_or_another_servers_namesake_is_another_call(ledger_of, other):
    assert len(ledger_of(other, tapped())) == 2
