import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.api.agents import github_token, sighting, table_result, text_result
from tests.support.postgres import sql
from tests.support.processes import eventually
from tests.support.search import index_holds, indexed_calls
from toolledger.api.search.finding import MAX_UNINDEXED
from toolledger.common.principal import Principal, Role
from toolledger.common.sightings import EventKind, HookEvent, Kind, Tool
from toolledger.config import Config
from toolledger.record.followers.search.calls import RESULT_CHARACTERS
from toolledger.record.followers.search.indexer import catch_up, forget_now
from toolledger.record.followers.search.reading import texts_in
from toolledger.record.followers.search.words import Search, document_of
from toolledger.record.ledger import Report
from toolledger.record.upkeep.erasure import erase
from toolledger.rules.artifacts import normalise
from toolledger.store.database import Database
from toolledger.web.services import open_services

TEXT = "Opened /srv/App/config_loader.py: \x1b[31mgetUserById\x1b[0m(41) in Zürich, 東京都. It's ORD-20931!"
COVERAGE = "{ searchCoverage { isCurrent explanation } }"


@pytest.mark.parametrize(
    "search",
    [
        *("opened", "OPEN", "/srv/App/config_loader.py", "app/config", "loader.py", "config_loader"),
        *("getUserById", "getuser", "UserById", "zürich", "Zu\u0308rich", "東京", "京都", "ord-20931", "20931", "it's"),
        *("zürich opened", '"in Zürich"', "41 →"),
    ],
)
def test_words_paths_and_identifiers_are_found(search):
    assert Search.of(search).matches(document_of([TEXT]))


@pytest.mark.parametrize(
    "search",
    ["closed", "opened closed", "srv/config", "pened", "東都", "4", '"open"', '"Zürich in"', "20931/next", "%"],
)
def test_other_text_is_not_found(search):
    assert not Search.of(search).matches(document_of([TEXT, "next"]))


NESTED = json.dumps({"body": "Steps:\n\nDeadlock in\nsrc/a.py", "customer_name": "José 𠮷"})


@pytest.mark.parametrize("search", ["deadlock", "src/a.py", "José", "𠮷", "customer_name"])
@pytest.mark.parametrize(
    "value",
    [json.loads(NESTED), NESTED, json.dumps([NESTED]), f"200 OK\n{NESTED}", NESTED[:-1], f"{NESTED}\n{NESTED}"],
    ids=["value", "text", "twice", "framed", "cut", "lines"],
)
def test_json_is_found_as_it_reads(value, search):
    assert Search.of(search).matches(document_of(texts_in(value, 1000)))


def test_search_covers_what_the_tool_said_up_to_a_limit_and_not_our_bookkeeping():
    body = normalise(text_result("a.txt") | {"structuredContent": {"order": 8841}}, Tool("orders", {}, "shop")).body

    assert texts_in(body, 100) == ["a.txt\n8841", "order"]
    assert texts_in(body, 7) == ["a.txt\n8", "order"]


def test_a_backslash_that_is_no_escape_hides_nothing():
    assert Search.of(r"new\table.txt").matches(document_of(texts_in(r"C:\new\table.txt", 1000)))


def wait_for_index(here):
    behind = """SELECT 1 FROM tool_calls AS call WHERE workspace = $1 AND NOT EXISTS (
                SELECT FROM follower_places AS done WHERE follower = 'search'
                AND done.workspace = $1 AND (done.change, done.id) >= (call.change, call.id)) LIMIT 1"""
    eventually(lambda: not here.server.sql(behind, here.name))


@pytest.fixture
async def stalled_index(here):
    """An open transaction holds the change feed back, and the index with it."""
    async with here.services.database.transaction() as connection:
        await connection.execute("SELECT pg_current_xact_id()")
        yield


async def test_a_search_finds_a_call_in_its_input_or_result_at_once(here, stalled_index):
    in_input, in_table, _ = await here.record(
        sighting(input={"file_path": "/src/needle.py"}),
        sighting("query", server="orders", result=table_result([{"name": "x"}] * 50 + [{"name": "Needle"}])),
        sighting(),
    )
    artifacts = here.ask('{ artifacts(filter: {search: "needle"}) { nodes { id } } }')["artifacts"]["nodes"]

    assert indexed_calls(here.server, here.name) == 0
    assert here.ids(search="needle") == [in_table, in_input]
    assert here.ids(search="needle", tool="Bash") == here.ids(search="src/needle.py") == [in_input]
    assert artifacts == [{"id": in_table}]


async def test_a_search_says_when_the_index_is_too_far_behind(here, stalled_index):
    assert here.ask(COVERAGE)["searchCoverage"]["isCurrent"]

    await here.record(*(sighting() for _ in range(MAX_UNINDEXED + 1)))

    coverage = here.ask(COVERAGE)["searchCoverage"]
    assert not coverage["isCurrent"]
    assert "catching up" in coverage["explanation"]


async def test_rare_and_common_terms_page_through_the_index_alike(here):
    def text(n):
        return f"line {'seldom/seen.txt' if n in (3, 4, 990) else 'seen seldom'} {'often' if n % 9 == 0 else ''}"

    ids = await here.record(*(sighting(result=text(n), session_id=f"s{n % 2}") for n in range(1000)))
    wait_for_index(here)

    def paged(first, **where):
        query = """query($where: ToolCallFilter, $first: Int, $after: String) { toolCalls(filter: $where, first: $first,
            after: $after) { nodes { id } pageInfo { hasNextPage endCursor } } }"""
        found, page = [], {"pageInfo": {"hasNextPage": True, "endCursor": None}}
        while page["pageInfo"]["hasNextPage"]:
            page = here.ask(query, where=where, first=first, after=page["pageInfo"]["endCursor"])["toolCalls"]
            found += [ids.index(node["id"]) for node in page["nodes"]]
        return found[::-1]

    assert paged(2, search="seldom/seen.txt") == [3, 4, 990]
    assert paged(2, search="seldom/seen.txt", sessionId="s1") == [3]
    assert paged(70, search="often") == list(range(0, 1000, 9))
    assert paged(500, search="absent") == paged(500, search="' & \\ \x00") == []


async def test_a_search_pages_across_segments_that_are_merged_and_overlap_in_time(here):
    ids, order, now = {}, [4, 5, 0, 9, 6, 2, 7, 1, 8, 3], datetime.now(UTC)
    for age in order:
        [ids[age]] = await here.record(sighting(result=f"needle {age}", at=now - timedelta(hours=1 + age)))
        wait_for_index(here)
    await here.record(*(sighting() for _ in range(500)))
    wait_for_index(here)

    assert 1 < len(here.server.sql("SELECT FROM search_segments WHERE workspace = $1", here.name)) < len(order)
    for first in (1, 3, 50):
        query = '{ toolCalls(filter: {search: "needle"}, first: %d) { nodes { id } } }'
        nodes = here.ask(query % first)["toolCalls"]["nodes"]
        assert [node["id"] for node in nodes] == [ids[age] for age in sorted(order)][:first]


async def test_the_index_follows_changes_and_removals_and_holds_no_secret(here):
    token = github_token()
    [call_id] = await here.record(sighting(kind=Kind.START, call_id="c1", input={"command": "alpha"}))
    wait_for_index(here)
    await here.record(sighting(call_id="c1", input={"command": "alpha"}, result=f"{token}{' filler' * 50} omega"))
    assert here.ids(search="alpha omega") == [call_id]
    wait_for_index(here)
    assert here.ids(search="alpha omega") == [call_id]
    assert index_holds(here.server, here.name, "omega")
    assert not index_holds(here.server, here.name, token[4:].lower())

    expire = "UPDATE tool_calls SET body_missing = 'expired', change = pg_current_xact_id()::text::bigint"
    here.server.sql(f"{expire} WHERE workspace = $1", here.name)
    assert here.ids(search="omega") == []
    wait_for_index(here)
    eventually(lambda: not index_holds(here.server, here.name, "omega"))

    here.erase(call_id)
    eventually(lambda: not index_holds(here.server, here.name, "alpha"))


async def test_an_erasure_takes_its_words_from_an_index_that_is_held_back(here):
    _, kept = await here.record(*(sighting(result=name, session_id=name) for name in ("aardvark", "bandicoot")))
    await say(here, "aardvark", "a capybara")
    wait_for_index(here)
    eventually(lambda: index_holds(here.server, here.name, "capybara"))

    async with here.services.database.transaction() as holding_back:
        await holding_back.execute("SELECT pg_current_xact_id()")
        await erase(here.services, here.name, user=None, session_id="aardvark", by="test", dry_run=False)
        await forget_now(here.services.database)

        assert not any(index_holds(here.server, here.name, word) for word in ("aardvark", "capybara"))
        assert here.ids(search="bandicoot") == [kept]


async def test_a_large_result_is_searched_up_to_the_cap(here):
    ids = await here.record(*(sighting(result=f"first\nsecond {'filler ' * n} last") for n in (10_000, 100_000)))
    wait_for_index(here)

    assert here.ids(search="second") == ids[::-1]
    assert here.ids(search="last") == []
    assert f"{RESULT_CHARACTERS:,}" in here.ask(COVERAGE)["searchCoverage"]["explanation"]


async def test_a_call_is_found_by_its_clients_name_for_it_and_its_keys_but_not_by_ours(here):
    found, _ = await here.record(sighting("orders", {"min_total": 5}, server="shop"), sighting("orders"))

    for search in ("mcp__shop__orders", "shop_orders", "min_total"):
        assert here.ids(search=search) == [found]
    assert here.ids(search="blocks") == here.ids(search="text") == []


async def say(here, session, *texts):
    at, kinds = datetime.now(UTC), (EventKind.PROMPT, EventKind.REPLY)
    events = [
        HookEvent(name="Said", kind=kinds[n % 2], at=at, client="pi", session_id=session, text=text)
        for n, text in enumerate(texts)
    ]
    await here.services.ledger.record(Principal(here.name, "dev-1", Role.CLIENT), Report(events=events))


def sessions(here, search):
    query = "query($search: String) { conversations(filter: {search: $search}) { nodes { sessionId } } }"
    return sorted(node["sessionId"] for node in here.ask(query, search=search)["conversations"]["nodes"])


async def test_a_conversation_is_found_by_rare_and_common_words_anywhere_in_its_prompts_and_replies(here):
    await say(here, "a", "Hello", *["often said"] * 5, f"{'filler ' * 100}walrus")
    await say(here, "b", "Hello", "often, a narwhal", "Thanks")
    await say(here, "c", "Hello", "a narwhal")

    eventually(lambda: sessions(here, "narwhal") == ["b", "c"] and sessions(here, "hello") == ["a", "b", "c"])
    assert sessions(here, "walr") == sessions(here, '"often said"') == ["a"]
    assert sessions(here, "often") == ["a", "b"]
    assert sessions(here, "narwhal often") == sessions(here, "narwhal thanks") == ["b"]
    assert sessions(here, "narwhal walrus") == sessions(here, "%") == []


async def test_conversations_page_alike_at_the_head_of_the_list_and_beyond_it(here):
    for number in range(450):
        phrase = "seldom/seen" if number in (3, 4, 440) else "seen seldom"
        await say(here, str(number), "Hello", f"{phrase} {'often' if number % 5 == 0 else ''}")
    eventually(lambda: sessions(here, "seldom/seen") == ["3", "4", "440"] and "445" in sessions(here, "often"))

    def paged(search, first):
        query = """query($search: String, $first: Int, $after: String) { conversations(filter: {search: $search},
            first: $first, after: $after) { nodes { sessionId } pageInfo { hasNextPage endCursor } } }"""
        found, page = [], {"pageInfo": {"hasNextPage": True, "endCursor": None}}
        while page["pageInfo"]["hasNextPage"]:
            page = here.ask(query, search=search, first=first, after=page["pageInfo"]["endCursor"])["conversations"]
            found += [int(node["sessionId"]) for node in page["nodes"]]
        return found[::-1]

    assert paged("seldom/seen", 1) == paged("seldom/seen", 2) == [3, 4, 440]
    assert paged("often", 7) == paged("often seen", 85) == list(range(0, 450, 5))


async def test_the_index_is_rebuilt_from_the_ledger(databases, tmp_path):
    async with Database(databases.migrated()) as database, open_services(Config(), database, tmp_path) as services:
        event = HookEvent(
            name="Said", kind=EventKind.PROMPT, at=datetime.now(UTC), client="pi", session_id="a", text="hi"
        )
        await services.ledger.record(Principal("default", "dev-1", Role.CLIENT), Report([sighting()], events=[event]))
        await catch_up(database)

        sql(database.url, "CALL rebuild_search()")
        assert not sql(database.url, "SELECT FROM search_segments")

        async with asyncio.timeout(30):  # the feed waits for transactions in other tests' databases
            while len(segments := sql(database.url, "SELECT source, documents FROM search_segments")) < 2:
                await catch_up(database)
        assert dict(map(tuple, segments)) == {"calls": 1, "messages": 1}


def test_a_long_search_is_refused(here):
    assert "500 characters" in here.error(f'{{ toolCalls(filter: {{search: "{"a" * 501}"}}) {{ nodes {{ id }} }} }}')
