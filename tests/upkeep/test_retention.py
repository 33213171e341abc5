import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.ledger.agent_runs import T0, hooked, tapped
from toolledger.common.errors import BadInput
from toolledger.common.principal import Principal, Role
from toolledger.common.sightings import EventKind, HookEvent
from toolledger.config import load_config
from toolledger.record.ledger import Report
from toolledger.record.proof.verification import verify
from toolledger.record.upkeep.ageing import Ageing, sweep_abandoned_bodies
from toolledger.record.upkeep.erasure import erase
from toolledger.store.bodies import Body, stage

DEV = Principal("default", "dev-1", Role.CLIENT)


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days) - T0).total_seconds()


def prompt(days, text):
    at = datetime.now(UTC) - timedelta(days=days)
    return HookEvent(name="Prompt", kind=EventKind.PROMPT, at=at, client="pi", text=text, delivery=text.encode())


async def rows(services, statement):
    async with services.database.transaction() as connection:
        return [tuple(row) for row in await connection.fetch(statement)]


async def faults(services):
    return (await verify(services.database)).faults


async def retain(services, days, text, principal=DEV):
    await services.ledger.record(principal, Report([tapped(days_ago(days), says=text, retained=True)]))


async def retained(services):
    return await rows(services, "SELECT left(artifact_excerpt, 1), body_missing FROM tool_calls ORDER BY id")


@pytest.mark.parametrize(
    "line", ["max_count = 0", "max_bytes = -1", 'max_age = "0h"', 'max_age = "-1h"', 'max_age = "soon"']
)
def test_a_bound_that_is_not_positive_is_refused_by_name(tmp_path, line):
    (tmp_path / "toolledger.toml").write_text(f"[tools.artifacts]\n{line}")

    with pytest.raises(BadInput, match=line.split()[0]):
        load_config(None, tmp_path)


async def test_nothing_is_removed_unasked(services_with):
    services = await services_with()
    await retain(services, 4000, "a")

    await Ageing(services.database, services.config.retention).run()
    await services.ledger.retained.enforce()

    assert await retained(services) == [("a", None)]


async def test_the_count_bound_evicts_the_oldest_across_workspaces_and_storing_again_renews_nothing(services_with):
    services = await services_with("[tools.artifacts]\nmax_count = 2")

    await retain(services, 4, "a")
    await retain(services, 3, "b", Principal("other", "dev-2", Role.CLIENT))
    await retain(services, 2, "a")
    await retain(services, 1, "c")

    assert await retained(services) == [("a", "evicted"), ("b", None), ("a", "evicted"), ("c", None)]
    assert await faults(services) == []


async def test_the_byte_bound_evicts_until_the_rest_fits(services_with):
    services = await services_with("[tools.artifacts]\nmax_bytes = 25000")

    for days, text in ((3, "a " * 5000), (2, "b " * 5000), (1, "c " * 10000)):
        await retain(services, days, text)

    assert await retained(services) == [("a", "evicted"), ("b", "evicted"), ("c", None)]


async def test_a_result_past_its_age_goes_before_a_read_and_spares_an_equal_newcomer(services_with):
    await retain(await services_with(), 31, "a")
    services = await services_with('[tools.artifacts]\nmax_age = "720h"')

    await retain(services, 0, "a")

    assert await retained(services) == [("a", "expired"), ("a", None)]
    assert await faults(services) == []


async def test_bodies_and_rows_have_separate_ages_and_a_shared_body_stays(services_with):
    services = await services_with('[retention]\nmax_body_age = "30d"\nmax_row_age = "90d"')
    for days, text in ((100, "gone"), (50, "old"), (40, "shared"), (1, "shared")):
        sighting = hooked(days_ago(days), text=text, says=text, call_id=f"c{days}")
        await services.ledger.record(DEV, Report([sighting], [prompt(days, f"prompt {days}")]))

    await Ageing(services.database, services.config.retention).run()

    calls = "SELECT tool_use_id, body_missing, input_summary, artifact_digest IS NULL FROM tool_calls ORDER BY id"
    assert await rows(services, calls) == [
        ("c50", "expired", None, False),
        ("c40", "expired", None, False),
        ("c1", None, "shared", False),
    ]
    events = await rows(services, "SELECT text_excerpt FROM plugin_usage_events ORDER BY id")
    assert events == [(None,), (None,), ("prompt 1",)]
    assert await rows(services, "SELECT count(*) FROM artifact_payloads") == [(3,)]
    assert await faults(services) == []


async def test_erasure_beside_live_ingest_never_frees_a_body_in_use(services_with):
    services, other = await services_with(), Principal("default", "dev-2", Role.CLIENT)

    async def keep_recording(principal):
        for number in range(150):
            says = f"{number % 3} " * (150_000 if number % 50 == 0 else 1)
            await services.ledger.record(principal, Report([hooked(number, call_id=f"c{number}", says=says)]))

    recording = asyncio.gather(keep_recording(DEV), keep_recording(other))
    while not recording.done():
        await erase(services, "default", user="dev-1", session_id=None, by="admin-1", dry_run=False)
    await recording

    assert await rows(services, "SELECT count(*) FROM tool_calls WHERE user_name = 'dev-2'") == [(150,)]
    assert await faults(services) == []


async def test_a_body_whose_report_never_followed_is_swept_after_a_day(services_with):
    services = await services_with()
    async with services.database.transaction() as connection:
        await stage(connection, "default", Body(b"1" * 300_000))
        await connection.execute("UPDATE artifact_payloads SET pinned_at = now() - interval '25 hours'")
        await stage(connection, "default", Body(b"2" * 300_000))

    await sweep_abandoned_bodies(services.database)

    assert await rows(services, "SELECT DISTINCT get_byte(data, 0) FROM artifact_payload_chunks") == [(ord("2"),)]


IS_RESULT = "digest IN (SELECT artifact_digest FROM tool_calls)"


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (
            "UPDATE artifact_payloads SET body = body || ' ' WHERE digest IN (SELECT artifact_digest FROM tool_calls)",
            "does not match its digest",
        ),
        (
            "UPDATE artifact_payloads SET ref_count = 2 WHERE digest IN (SELECT artifact_digest FROM tool_calls)",
            "is used 1 time(s), but its count of uses is 2",
        ),
        (f"DELETE FROM artifact_payloads WHERE {IS_RESULT}", "is missing"),
        ("UPDATE tool_calls SET state = 'executed'", "disagrees with its sightings on state"),
    ],
)
async def test_verification_names_each_kind_of_damage(services_with, damage, fault):
    services = await services_with()
    await services.ledger.record(DEV, Report([hooked(call_id="a")]))

    await rows(services, damage)

    [found] = await faults(services)
    assert fault in found
