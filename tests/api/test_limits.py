"""The limits on what an answer holds, at the limit and one past it."""

import asyncio
import json
import socket
import threading
from datetime import UTC, datetime, timedelta

import aiohttp
import httpx
import pytest

from tests.api.agents import github_token, sighting
from tests.api.test_search import stalled_index  # noqa: F401
from tests.api.test_telemetry import attributes, ledger, receiver  # noqa: F401
from tests.support.caps import within_the_cap_on_memory  # noqa: F401
from toolledger.api.artifacts.previews import PREVIEWS_AT_ONCE, preview_route
from toolledger.api.artifacts.types import MAX_INLINE_BYTES
from toolledger.api.calls.coverage import ROWS_READ
from toolledger.api.calls.loaders import MAX_RELATED
from toolledger.api.calls.suggestions import VALUES_READ
from toolledger.api.changes.tail import MAX_BURST
from toolledger.api.findings.secrets import MAX_COUNTED
from toolledger.api.graph.budget import MAX_BODY_MIB
from toolledger.api.graph.paging import DEFAULT_PAGE
from toolledger.api.graph.sockets import MAX_SUBSCRIPTIONS
from toolledger.api.search.finding import MAX_UNINDEXED
from toolledger.common.errors import Unavailable
from toolledger.common.ids import conversation_id
from toolledger.common.sightings import Vantage
from toolledger.config.telemetry import TelemetrySettings
from toolledger.record.followers.search.calls import INPUT_CHARACTERS, RESULT_CHARACTERS
from toolledger.record.followers.search.words import MAX_WORD_CHARACTERS, MIN_PREFIX_CHARACTERS
from toolledger.record.followers.telemetry.export import MAX_CONTENT_BYTES
from toolledger.record.followers.telemetry.receiver import Receiver
from toolledger.record.followers.telemetry.spans import MAX_LABEL_CHARACTERS
from toolledger.rules.artifacts import previews
from toolledger.rules.artifacts.summaries import MAX_SUMMARY
from toolledger.server.app import build_litestar

TAIL = "subscription { toolCallsChanged { id } }"


def text_of(length, last_word="c"):
    return (
        ("ab " * length)[: length - len(last_word) - 1].rstrip().ljust(length - len(last_word) - 1, "b")
        + " "
        + last_word
    )


def distinct(count, **fields):
    return [sighting(input={"number": number}, **fields) for number in range(count)]


async def test_a_page_by_default(here):
    def page():
        calls = here.ask("{ toolCalls { nodes { id } pageInfo { hasNextPage } } }")["toolCalls"]
        return len(calls["nodes"]), calls["pageInfo"]["hasNextPage"]

    await here.record(*distinct(DEFAULT_PAGE))
    assert page() == (DEFAULT_PAGE, False)
    await here.record(sighting())
    assert page() == (DEFAULT_PAGE, True)


@pytest.mark.slow
async def test_an_inline_body_and_all_the_bodies_in_one_answer(here):
    [probe] = await here.record(sighting(result="x"))
    room = MAX_INLINE_BYTES - here.call(probe, "artifact { sizeBytes }")["artifact"]["sizeBytes"] + 1
    below, above = await here.record(sighting(result=text_of(room)), sighting(result=text_of(room + 1)))

    def copies(count):
        bodies = " ".join(f"b{number}: body" for number in range(count))
        return f'{{ toolCall(id: "{below}") {{ artifact {{ {bodies} }} }} }}'

    assert here.call(above, "artifact { body }") == {"artifact": {"body": None}}
    bodies = here.ask(copies(MAX_BODY_MIB))["toolCall"]["artifact"].values()
    assert [len(body["blocks"][0]["text"]) for body in bodies] == [room] * MAX_BODY_MIB
    assert "limited to 64 MiB" in here.error(copies(MAX_BODY_MIB + 1))


async def test_a_summary(here):
    texts = [text_of(MAX_SUMMARY), text_of(MAX_SUMMARY + 1)]
    ids = await here.record(*(sighting(input={"command": text}, result=text) for text in texts))

    whole, cut = (here.call(id, "inputSummary artifact { excerpt }") for id in ids)

    assert whole["inputSummary"] == whole["artifact"]["excerpt"] == texts[0]
    assert cut["inputSummary"] == cut["artifact"]["excerpt"] == texts[1][: MAX_SUMMARY - 1].rstrip() + "…"


async def test_a_calls_related_rows(here):
    secrets = "\n".join(github_token() for _ in range(MAX_RELATED + 1))
    [outer] = await here.record(sighting(call_id="outer", result=secrets, overflowed=True, spawned_agent_id="agent"))
    inner = sorted(await here.record(*distinct(MAX_RELATED + 1, parent_id="outer", agent_id="agent")))

    call = here.call(outer, "children { id } spawnedCalls { id } artifact { findings { id } }")

    assert call["children"] == call["spawnedCalls"] == [{"id": id} for id in inner[:-1]]
    assert len(call["artifact"]["findings"]) == MAX_RELATED


async def test_a_secrets_spread(here):
    secret = github_token()
    query = "query ($key: String!) { lookUpSecret(value: $key) { spread { count countIsCapped } } }"

    await here.record(*distinct(MAX_COUNTED, result=f"{secret} and again {secret}"))
    assert here.ask(query, key=secret)["lookUpSecret"]["spread"] == {"count": MAX_COUNTED, "countIsCapped": False}
    await here.record(sighting(result=secret))
    assert here.ask(query, key=secret)["lookUpSecret"]["spread"] == {"count": MAX_COUNTED, "countIsCapped": True}


async def test_coverage(here):
    def counts():
        query = "query ($id: ID!) { coverage(conversationId: $id) { vantage callCount } }"
        rows = here.ask(query, id=str(conversation_id("dev-1", "session-1")))["coverage"]
        return {row["vantage"]: row["callCount"] for row in rows if row["callCount"]}

    earlier = datetime.now(UTC) - timedelta(minutes=1)
    await here.record(sighting(server="shop", vantage=Vantage.PROXY, at=earlier), *distinct(ROWS_READ - 1))
    assert counts() == {"PROXY": 1, "HOOK": ROWS_READ - 1}
    await here.record(sighting())
    assert counts() == {"HOOK": ROWS_READ}


async def test_suggestions(here):
    await here.record(*(sighting(f"tool-{number:03}") for number in range(1, VALUES_READ + 2)))

    def suggested(text):
        return here.ask("query ($text: String!) { suggestions(field: TOOL, text: $text) }", text=text)["suggestions"]

    assert (suggested(f"-{VALUES_READ}"), suggested(f"-{VALUES_READ + 1}")) == ([f"tool-{VALUES_READ}"], [])
    assert suggested(f"tool-{VALUES_READ + 1}") == [f"tool-{VALUES_READ + 1}"]


@pytest.mark.parametrize("count", [MAX_BURST, MAX_BURST + 1])
async def test_a_burst_in_the_live_tail(here, count):
    with here.subscribe(TAIL) as (_, receive):
        receive()
        ids = await here.record(*distinct(count))
        here.hook("SessionStart")  # the calls came through another process, so this wakes the tail

        assert [call["id"] for call in receive()["data"]["toolCallsChanged"]] == sorted(ids)[::-1][:MAX_BURST]


def test_operations_on_a_socket(here):
    with here.subscribe(TAIL) as (client, receive):
        receive()

        def answer_to(number):
            client.send(json.dumps({"type": "subscribe", "id": f"{number}", "payload": {"query": TAIL}}))
            return json.loads(client.recv(60))["type"]

        assert {answer_to(number) for number in range(2, MAX_SUBSCRIPTIONS + 1)} == {"next"}
        assert answer_to(MAX_SUBSCRIPTIONS + 1) == "error"


@pytest.mark.parametrize(
    ("call_with", "limit"),
    [
        (lambda text: sighting(input={"command": text}), INPUT_CHARACTERS),
        (lambda text: sighting(result=text), RESULT_CHARACTERS),
    ],
    ids=["input", "result"],
)
async def test_the_text_that_is_searched(here, call_with, limit):
    below, _ = await here.record(*(call_with(text_of(length, "needle")) for length in (limit, limit + 1)))

    assert here.ids(search="needle") == [below]


async def test_a_word(here):
    longest = "w" * (MAX_WORD_CHARACTERS - 1) + "x"
    ids = await here.record(sighting(result=f"{longest}yz"))

    assert [here.ids(search=longest[:length]) for length in (MIN_PREFIX_CHARACTERS - 1, MIN_PREFIX_CHARACTERS)] == [
        [],
        ids,
    ]
    assert [here.ids(search=word) for word in (longest[:-1] + "q", longest + "q")] == [[], ids]


async def test_calls_that_the_index_has_not_reached(here, stalled_index):  # noqa: F811
    oldest = await here.record(sighting(result="needle"))

    await here.record(*distinct(MAX_UNINDEXED - 1))
    assert here.ids(search="needle") == oldest
    await here.record(sighting())
    assert here.ids(search="needle") == []


async def test_a_name_and_content_in_a_span(ledger):  # noqa: F811
    name, room = "n" * MAX_LABEL_CHARACTERS, MAX_CONTENT_BYTES - len('""')
    await ledger.record(
        sighting(name, text_of(room), call_id="a"), sighting(name + "n", text_of(room + 1), call_id="b")
    )

    spans = sorted(map(attributes, await ledger.export(content=True)), key=lambda span: span["gen_ai.tool.call.id"])

    assert [span["gen_ai.tool.name"] for span in spans] == [name, name]
    assert [len(span.get("gen_ai.tool.call.arguments", "")) for span in spans] == [MAX_CONTENT_BYTES, 0]


async def test_a_receiver_of_spans_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr("toolledger.record.followers.telemetry.receiver.TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = TelemetrySettings(endpoint=f"http://127.0.0.1:{silent.getsockname()[1]}")
        async with aiohttp.ClientSession() as session:
            with pytest.raises(Unavailable, match="does not answer"):
                await Receiver(settings).send(session, b"")


async def test_the_database_ends_a_pages_statement(database):
    async with database.reader.connect() as connection:
        assert (await connection.exec_driver_sql("SHOW statement_timeout")).scalar() == "30s"


async def test_previews_at_a_time(here, monkeypatch):
    [id] = await here.record(sighting())
    begun, may_end = threading.Semaphore(0), threading.Event()

    def draw(*_, **__):
        begun.release()
        may_end.wait(60)
        return "a page"

    monkeypatch.setattr(previews, "render_preview", draw)
    app = httpx.ASGITransport(build_litestar(here.services, [preview_route()]))
    async with httpx.AsyncClient(transport=app, base_url=here.server.url, headers=here.headers()) as http:
        pages = asyncio.gather(*(http.get(f"/api/artifacts/{id}/preview") for _ in range(PREVIEWS_AT_ONCE + 1)))
        drawing = [await asyncio.to_thread(begun.acquire, timeout=wait) for wait in [60] * PREVIEWS_AT_ONCE + [0.2]]
        may_end.set()

        assert drawing == [True] * PREVIEWS_AT_ONCE + [False]
        assert [page.text for page in await pages] == ["a page"] * (PREVIEWS_AT_ONCE + 1)
