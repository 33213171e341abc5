from hypothesis import given, settings

from tests.ledger.agent_runs import ALL_IDS, ALL_IDS_AND_STAMP, STAMP_ONLY, runs
from toolledger.common.sightings import Kind
from toolledger.record.ledger.stored_sightings import encode_sightings, sightings_of
from toolledger.store.packing import unpacked

seeded = settings(max_examples=150, derandomize=True, deadline=None)
WITH_IDS = (ALL_IDS, ALL_IDS_AND_STAMP)


def calls_in(run, row):
    return {run.truth[sighting.at] for sighting in row["stored"]}


def assert_one_row_a_call(run, rows):
    assert sorted(map(sorted, (calls_in(run, row) for row in rows))) == sorted([n] for n in run.calls_seen())


@seeded
@given(runs(same_inputs=False, dropped=True, reordered=True))
def test_calls_with_different_inputs_get_one_row_each_whatever_is_lost_repeated_or_late(ledger_of, run):
    assert_one_row_a_call(run, ledger_of(*run.sightings))


@seeded
@given(runs(WITH_IDS, same_inputs=True, dropped=True, reordered=True))
def test_ids_keep_identical_calls_apart(ledger_of, run):
    rows = ledger_of(*run.sightings)

    assert_one_row_a_call(run, rows)
    assert {row["correlation"] for row in rows} <= {"exact"}


@seeded
@given(runs((STAMP_ONLY,), same_inputs=True, dropped=False, reordered=True))
def test_late_stamps_put_every_wrong_guess_right(ledger_of, run):
    rows = ledger_of(*run.sightings)

    assert_one_row_a_call(run, rows)
    assert {row["correlation"] for row in rows} == {"exact"}


@seeded
@given(runs(same_inputs=True, dropped=False, reordered=True))
def test_identical_calls_are_counted_right_even_without_keys(ledger_of, run):
    rows = ledger_of(*run.sightings)

    assert len(rows) == len(run.calls_seen())
    assert {row["state"] for row in rows} == {"executed"}


@seeded
@given(runs(same_inputs=True, dropped=True, reordered=True))
def test_exact_is_never_claimed_falsely_and_no_sighting_is_lost_or_doubled(ledger_of, run):
    rows = ledger_of(*run.sightings)

    assert all(len(calls_in(run, row)) == 1 for row in rows if row["correlation"] == "exact")
    kept = [sighting.at for row in rows for sighting in row["stored"] if sighting.kind is not Kind.HISTORY]
    assert sorted(kept) == sorted({each.at for each in run.sightings if each.kind is not Kind.HISTORY})
    assert len(rows) <= len(run.calls_seen())


@seeded
@given(runs(same_inputs=True, dropped=False, reordered=False, reused_ids=True))
def test_reused_call_ids_still_give_one_row_a_call(ledger_of, run):
    rows = ledger_of(*run.sightings)

    assert len(rows) == len(run.calls_seen())
    assert all(len(calls_in(run, row)) == 1 for row in rows if row["correlation"] == "exact")


@seeded
@given(runs((*WITH_IDS, STAMP_ONLY), same_inputs=True, dropped=False, reordered=True))
def test_exact_joins_give_the_same_ledger_in_any_order(ledger_of, run):
    def content(rows):
        columns = ("tool_use_id", "state", "source", "correlation", "outcome", "artifact_digest", "input_digest")
        return sorted([row[column] for column in (*columns, "session_id", "request_id", "verdict")] for row in rows)

    assert content(ledger_of(*run.sightings)) == content(ledger_of(*sorted(run.sightings, key=lambda s: s.at)))


@seeded
@given(runs(WITH_IDS, same_inputs=True, dropped=True, reordered=True))
def test_history_reaches_its_call_in_any_order_whatever_else_is_lost(ledger_of, run):
    rows = ledger_of(*run.sightings)

    kept = {sighting.at for row in rows for sighting in row["stored"]}
    assert kept == {each.at for each in run.sightings if run.truth[each.at] in run.calls_seen()}
    assert all(row["artifact_digest"] for row in rows if any(sighting.result for sighting in row["stored"]))


@seeded
@given(runs(same_inputs=True, dropped=True, reordered=True))
def test_a_row_gives_its_sightings_back_and_holds_its_digest_once(ledger_of, run):
    for row in ledger_of(*run.sightings):
        row["sightings"] = encode_sightings(row["stored"], row)

        assert sightings_of(row) == row["stored"]
        assert row["input_digest"] not in unpacked(row["sightings"])
