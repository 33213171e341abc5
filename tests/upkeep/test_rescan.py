import asyncio
import re

from tests.ledger.agent_runs import hooked
from tests.upkeep.test_commands import BADGE, PATTERN
from tests.upkeep.test_retention import DEV, faults, rows
from toolledger.common.jsondoc import dumps
from toolledger.record.ledger import Report
from toolledger.record.upkeep.rescan import job, walk
from toolledger.record.upkeep.rescan.redacted_bodies import RedactedBody
from toolledger.record.upkeep.rescan.redaction import Redaction
from toolledger.rules.scanning import MARKER, Scanned, safety
from toolledger.store.bodies import Body

EXCERPTS = "SELECT artifact_excerpt FROM tool_calls ORDER BY id"


async def record(services, *texts, first=0):
    calls = [hooked(n, says=text, call_id=f"c{n}", session_id="s") for n, text in enumerate(texts, first)]
    await services.ledger.record(DEV, Report(calls))


async def test_a_rescan_goes_newest_first_and_is_taken_up_where_it_stopped(services_with, monkeypatch):
    monkeypatch.setattr(walk, "ROWS_A_STEP", 2)
    await record(await services_with(), *(f"badge-{n}-x" for n in range(5)))
    services = await services_with(PATTERN)

    async def crash(_seconds):
        raise asyncio.CancelledError

    async with job.with_edition(services):
        with monkeypatch.context() as crashing:
            crashing.setattr(job, "give_way", crash)
            await asyncio.gather(job.catch_up(services), return_exceptions=True)
    assert [text == MARKER for (text,) in await rows(services, EXCERPTS)] == [False] * 3 + [True] * 2

    async with job.with_edition(services):
        await job.catch_up(services)
    assert await rows(services, "SELECT total, done, changed, finished_at IS NULL FROM rescans") == [(5, 5, 5, False)]
    assert await rows(services, "SELECT count(*) FROM findings") == [(5,)]
    assert await faults(services) == []


async def test_what_a_node_with_the_old_rules_records_behind_a_rescan_is_rescanned_too(services_with):
    old, new = await services_with(), await services_with(PATTERN)
    async with job.with_edition(old):
        await record(old, "clean")
        async with job.with_edition(new):
            await job.catch_up(new)
        await record(old, BADGE, first=1)

    await job.catch_up(new)

    assert await rows(new, EXCERPTS) == [("clean",), (MARKER,)]


async def test_two_rescans_at_once_add_no_finding_twice(services_with):
    await record(await services_with(), *[BADGE] * 10)
    services = await services_with(PATTERN)

    await asyncio.gather(*(walk.rescan_all(services, by="a", dry_run=False, on_progress=id) for _ in range(2)))

    assert await rows(services, "SELECT count(*), count(DISTINCT call_id) FROM findings") == [(10, 10)]
    assert await faults(services) == []


async def test_a_secret_of_which_only_a_fingerprint_is_left_is_removed_where_it_has_no_name(services_with):
    password, services = "Tr4nq-uil9Heron", await services_with()
    await record(services, f"DB_PASSWORD={password}")
    await rows(services, "DELETE FROM known_secrets")  # earlier releases kept none
    await record(services := await services_with(), f"signed in with ({password}).", first=1)
    assert password in str(await rows(services, EXCERPTS))

    await walk.rescan_all(services, by="a", dry_run=False, on_progress=id)

    assert (await rows(services, EXCERPTS))[1] == (f"signed in with ({MARKER}).",)


async def test_such_a_secret_goes_from_all_of_its_conversation_and_from_others_of_that_day(services_with):
    password, services = "Tr4nq-uil9Heron", await services_with()
    await record(services, f"DB_PASSWORD={password}")
    await rows(services, "DELETE FROM known_secrets")
    services, later = await services_with(), {"other": 60, "s": 4 * 24 * 3600}
    calls = [hooked(at, says=password, call_id=f"c{at}", session_id=session) for session, at in later.items()]
    await services.ledger.record(DEV, Report(calls))
    assert (await rows(services, EXCERPTS))[1:] == [(password,)] * 2

    await walk.rescan_all(services, by="a", dry_run=False, on_progress=id)

    assert (await rows(services, EXCERPTS))[1:] == [(MARKER,)] * 2


def test_an_excerpt_loses_the_start_of_a_secret_and_nothing_that_is_like_it_by_chance():
    opening = "word " * 30
    redacted = RedactedBody(dumps(opening + BADGE), Body(dumps(opening + MARKER)), ())
    prose = Redaction(None, lambda value, _: Scanned(value), {}).prose

    assert prose(opening + BADGE[:4], [redacted]) == opening + MARKER
    assert [prose(text, [redacted]) for text in ("word 1", "show a badge-7741")] == ["word 1", "show a badge-7741"]


async def test_a_rescan_withdraws_findings_of_no_reply_addresses_alone(services_with, monkeypatch):
    with monkeypatch.context() as earlier_rules:
        earlier_rules.setattr(safety, "NO_REPLY", re.compile(b"(?!)"))
        await record(
            await services_with(), "noreply@anthropic.com", "dev@example.org", "noreply@a.org, dev@example.org"
        )
    services = await services_with(PATTERN)
    assert await rows(services, "SELECT count(*) FROM findings") == [(3,)]

    async with job.with_edition(services):
        await job.catch_up(services)

    flagged = "SELECT artifact_excerpt FROM findings JOIN tool_calls ON tool_calls.id = findings.call_id ORDER BY 1"
    assert await rows(services, flagged) == [("dev@example.org",), ("noreply@a.org, dev@example.org",)]
