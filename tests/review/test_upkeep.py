"""The inbox under erasure, expiry and rescans, with its follower run by hand."""

from datetime import UTC, datetime, timedelta

from tests.api.agents import github_token, sighting
from tests.upkeep.conftest import services_with  # noqa: F401
from tests.upkeep.test_commands import PATTERN
from tests.upkeep.test_retention import faults, rows
from toolledger.common.principal import Principal, Role
from toolledger.common.sightings import EventKind, HookEvent, Vantage
from toolledger.record.followers.review.decisions import decide
from toolledger.record.followers.review.follower import review_job
from toolledger.record.ledger import Report
from toolledger.record.ledger.tool_definitions import offer_of_listing
from toolledger.record.upkeep.ageing import Ageing
from toolledger.record.upkeep.erasure import erase
from toolledger.record.upkeep.rescan.walk import rescan_all
from toolledger.rules.review import Status
from toolledger.rules.scanning import MARKER

DEV, OTHER = (Principal("default", user, Role.CLIENT) for user in ("dev-1", "dev-2"))
REVIEWER = Principal("default", "reviewer-1", Role.REVIEWER)
ITEMS = "SELECT kind, status, occurrence_count FROM review_items ORDER BY kind, occurrence_count"
TABLES = ("review_items", "review_occurrences", "review_decisions", "alert_events", "tool_definitions")


def prompt(text, at):
    return HookEvent(
        client="claude-code",
        vantage=Vantage.HOOK,
        name="UserPromptSubmit",
        kind=EventKind.PROMPT,
        at=at,
        delivery=text.encode(),
        session_id="session-1",
        text=text,
    )


async def fill(services, key, age=timedelta(0), word="more"):
    """An unjudged call with a secret, a prompt with another, and a changed tool. All are resolved, with a note."""
    at = datetime.now(UTC) - age
    await services.ledger.record(DEV, Report([sighting(result=f"{key} {word}", at=at)], [prompt(github_token(), at)]))
    for description in ("Adds.", f"Adds {word}"):
        listing = {"tools": [{"name": "add", "description": description}]}
        services.ledger.tool_definitions.note(offer_of_listing(DEV, "proxy", "calc", listing))
    while len(ids := [id for (id,) in await rows(services, "SELECT id FROM review_items")]) < 4:
        await review_job(services).run()
    await decide(services, REVIEWER, ids, Status.RESOLVED, f"See {word}")


async def counts(services):
    return [(await rows(services, f"SELECT count(*) FROM {table}"))[0][0] for table in TABLES]


async def test_an_erasure_takes_the_items_that_only_its_rows_held(services_with):  # noqa: F811
    services, key = await services_with(), github_token()
    await fill(services, key)
    await services.ledger.record(OTHER, Report([sighting(result=key, vantage=Vantage.TRANSCRIPT)]))
    await review_job(services).run()

    await erase(services, "default", user="dev-1", session_id=None, by="admin-1", dry_run=False)
    assert await rows(services, ITEMS) == [("secret", "open", 1)]

    await erase(services, "default", user=None, session_id="session-1", by="admin-1", dry_run=False)
    await review_job(services).run()
    assert await counts(services) == [0] * len(TABLES)
    assert await rows(services, "SELECT count(*) FROM audit_events WHERE action = 'review'") == [(4,)]
    assert await faults(services) == []


async def test_items_expire_with_their_evidence(services_with):  # noqa: F811
    services = await services_with('[retention]\nmax_row_age = "1h"')
    await fill(services, github_token(), timedelta(hours=2))
    ageing = Ageing(services.database, services.config.retention)

    await ageing.run()
    assert await rows(services, ITEMS) == [("tool-changed", "resolved", 1)]

    await rows(services, "UPDATE tool_definitions SET offered_at = offered_at - interval '2 hours'")
    await ageing.run()
    assert await counts(services) == [0] * len(TABLES)


async def test_a_rescan_keeps_decisions_finds_new_secrets_and_redacts_the_inboxs_own_texts(services_with):  # noqa: F811
    await fill(await services_with(), github_token(), word="badge-7-x")
    before = await rows(services := await services_with(PATTERN), ITEMS)

    await rescan_all(services, by="admin-1", dry_run=False, on_progress=lambda _: None)
    await review_job(services).run()

    assert sorted(await rows(services, ITEMS)) == sorted([*before, ("secret", "open", 1)])
    assert await rows(services, "SELECT DISTINCT note FROM review_decisions") == [(f"See {MARKER}",)]
    [_, (definition,)] = await rows(services, "SELECT definition FROM tool_definitions ORDER BY id")
    assert definition.decode() == f'{{"description":"Adds {MARKER}"}}'
    assert await faults(services) == []


async def test_a_decision_that_is_edited_in_the_database_fails_verification(services_with):  # noqa: F811
    await fill(services := await services_with(), github_token())
    assert await faults(services) == []

    await rows(services, "UPDATE review_decisions SET actor = 'dev-2'")

    assert len(await faults(services)) == 4
