"""How far the pages of a conversation look, at the limit and one past it."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.analysis.recorder import asks_for, event, result_of, said
from tests.api.agents import github_token, sighting
from tests.support.caps import within_the_cap_on_memory  # noqa: F401
from toolledger.api.analysis.overview import TOP
from toolledger.api.conversations.agents import MAX_NESTING
from toolledger.api.conversations.dialogue import REQUESTS_SEARCHED
from toolledger.api.conversations.steps import TURNS_SEARCHED
from toolledger.api.conversations.texts import MAX_TEXT
from toolledger.record.followers.rollup.conversations import ROWS_SEARCHED

# Each copy's id is the original's with other last digits, and so comes right after it.
COPIES = """INSERT INTO ai_requests SELECT (jsonb_populate_record(request, $4::text::jsonb || jsonb_build_object(
        'id', left(request.id::text, 19) || 'bfff-ffffffff' || lpad(to_hex(n), 4, '0')))).*
    FROM ai_requests AS request, generate_series($2::int, $3::int) AS n
    WHERE workspace = $1 AND id = (SELECT id FROM ai_requests WHERE workspace = $1 ORDER BY id DESC LIMIT 1)"""


def repeat_the_last_request(here, first, last, changes="{}"):
    here.server.sql(COPIES, here.name, first, last, changes)


async def test_the_top_tools_and_users(here):
    for number in range(TOP + 1):
        calls = 1 if number == 0 else 2
        await here.record(*(sighting(f"tool-{number}") for _ in range(calls)), user=f"dev-{number}")
    await here.roll_up()

    overview = here.overview("topTools { name } topUsers { name }")

    assert {share["name"] for share in overview["topTools"]} == {f"tool-{number}" for number in range(1, TOP + 1)}
    assert {share["name"] for share in overview["topUsers"]} == {f"dev-{number}" for number in range(1, TOP + 1)}


async def test_a_steps_text(here):
    text = "words. " * MAX_TEXT
    await here.report(event("prompt", text[:MAX_TEXT]))
    await here.report(event("prompt", text[: MAX_TEXT + 1]))

    assert here.conversation("steps { nodes { text textIsCut } }")["steps"]["nodes"] == [
        {"text": text[:MAX_TEXT], "textIsCut": is_cut} for is_cut in (False, True)
    ]


async def test_calls_followed_upwards_to_find_a_step(here):
    [outermost] = await here.record(sighting("Agent", spawned_agent_id="agent-1"))
    nested = [
        (await here.record(sighting("Agent", agent_id=f"agent-{level}", spawned_agent_id=f"agent-{level + 1}")))[0]
        for level in range(1, MAX_NESTING + 1)
    ]
    [later] = await here.record(sighting())

    def step_for(id):
        return here.conversation(f'steps(around: "{id}", first: 1) {{ nodes {{ id }} }}')["steps"]["nodes"][0]["id"]

    assert (step_for(nested[-2]), step_for(nested[-1])) == (outermost, later)


@pytest.mark.parametrize(("place", "title"), [(ROWS_SEARCHED, "Hello"), (ROWS_SEARCHED + 1, None)])
async def test_rows_searched_for_a_title(here, place, title):
    earlier = datetime.now(UTC) - timedelta(minutes=1)
    await here.report(
        *(event("reply", f"{number}", at=earlier) for number in range(place - 1)), event("prompt", "Hello")
    )

    assert here.conversation("title") == {"title": title}


@pytest.mark.parametrize(("place", "prompts"), [(REQUESTS_SEARCHED, 1), (REQUESTS_SEARCHED + 1, 2)])
def test_requests_searched_for_a_threads_previous_turn(here, place, prompts):
    here.turn("Hello", asks_for("c1"))
    repeat_the_last_request(here, 1, place - 1, '{"purpose": "side"}')
    here.turn(result_of("c1"), said("Done."))

    steps = here.conversation("steps { nodes { kind } }")["steps"]["nodes"]

    assert steps.count({"kind": "PROMPT"}) == prompts


async def test_turns_searched_for_a_calls_prompt(here):
    here.turn("Hello", asks_for("c1"))

    repeat_the_last_request(here, 1, TURNS_SEARCHED - 1)
    [id] = await here.record(sighting())
    assert here.call(id, "prompt { text }") == {"prompt": {"text": "Hello"}}
    repeat_the_last_request(here, TURNS_SEARCHED, TURNS_SEARCHED)
    assert here.call(id, "prompt { text }") == {"prompt": None}


async def test_a_conversation_does_not_wait_for_a_busy_job(here):
    def executed():
        return here.conversation("counts { executed }")["counts"]["executed"]

    await here.record(sighting())
    assert executed() == 1

    async with here.services.database.transaction() as job:
        await job.execute("SELECT pg_advisory_xact_lock(hashtext('toolledger rollup'), hashtext($1))", here.name)
        await here.record(sighting())
        assert executed() == 1

    assert executed() == 2


@pytest.mark.parametrize(("place", "findings"), [(100, 1), (101, 2)])
def test_requests_searched_for_the_one_whose_findings_are_not_repeated(here, place, findings):
    here.turn(f"Use {github_token()}", asks_for("c1"))
    repeat_the_last_request(here, 1, place - 1, '{"session_id": "another"}')
    here.turn(result_of("c1"), said("Done."))

    assert len(here.ask("{ findings { nodes { id } } }")["findings"]["nodes"]) == findings
