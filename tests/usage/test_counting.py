import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.analysis.recorder import event, said
from tests.support import usage as lines
from tests.support.usage import HAIKU, SONNET, START, claude_reply
from toolledger.common.places import Place
from toolledger.config.retention import RetentionSettings
from toolledger.record.upkeep.ageing import Ageing
from toolledger.record.upkeep.erasure import erase
from toolledger.record.upkeep.rescan.redacted_bodies import Tally
from toolledger.record.upkeep.rescan.walk import NEWEST, step


def relayed_id(here):
    query = "SELECT response_id FROM ai_requests WHERE workspace = $1 ORDER BY id DESC LIMIT 1"
    return here.server.sql(query, here.name)[0][0]


async def test_each_kind_of_token_has_its_own_price(here):
    counts = {"input_tokens": 1, "output_tokens": 10, "cache_read_input_tokens": 100}
    counts |= {"cache_creation_input_tokens": 3000, "cache_creation": {"ephemeral_1h_input_tokens": 2000}}
    here.file(claude_reply(usage=counts))

    kinds = "inputTokens outputTokens cacheReadTokens cacheWriteTokens costMicrodollars"
    assert await here.usage("MODEL", kinds) == {SONNET: (1, 10, 100, 3000, 3 + 150 + 30 + 3750 + 12_000)}


async def test_an_unknown_price_or_count_is_not_zero(here):
    here.file(claude_reply(), claude_reply(usage={}), claude_reply(model="house-model"))

    fields = "tokens costMicrodollars pricedRequests unpricedRequests unmeteredRequests"
    assert await here.usage("MODEL", fields) == {SONNET: (110, 450, 1, 1, 1), "house-model": (110, None, 0, 1, 0)}
    assert tuple(here.overview(f"counts {{ {fields} }}")["counts"].values()) == (220, 450, 1, 2, 1)


async def test_a_clients_own_price_serves_only_where_the_list_has_none(here):
    here.file(lines.pi_head(), lines.pi_reply(), lines.pi_reply(model="rare"), lines.pi_reply(model="free", cost=0))

    assert await here.usage("MODEL", "costMicrodollars") == {SONNET: 450, "rare": 500_000, "free": None}


@pytest.mark.parametrize("seed", range(3))
async def test_copies_and_partial_counts_give_one_total_in_any_order(here, seed):
    rng = random.Random(seed)
    ids = {seconds: lines.response_id() for seconds in rng.sample(range(2000), 120)}
    early = sorted(ids)[:70]

    def file(session, times, output=10):
        return [
            claude_reply(at, id=ids[at], session=session, output=output, model=HAIKU if at % 3 else SONNET)
            for at in times
        ]

    files = [file("parent", early), file("fork", sorted(ids)), file("parent", early, output=1), file("parent", early)]
    rng.shuffle(files)
    new = []
    for records in files:
        new.append(here.file(*records))
        await here.roll_up()

    assert sum(new) == 120
    assert await here.tokens_by_session() == {"parent": 70 * 110, "fork": 50 * 110}
    assert await here.usage("USER", "requests tokens") == {"dev-1": (120, 120 * 110)}
    assert await here.faults() == []


async def test_a_request_that_the_gateway_counted_is_not_counted_again(here):
    here.turn("Go.", said("Ok."))
    await here.roll_up()

    here.file(claude_reply(id=relayed_id(here), session="session-1"), claude_reply(session="session-1"))

    assert await here.usage("USER") == {"dev-1": (2, 220, 900)}
    assert here.conversation("counts { requests tokens }")["counts"] == {"requests": 1, "tokens": 220}
    assert await here.faults() == []


async def test_nor_is_one_that_the_gateway_records_afterwards(here, monkeypatch):
    here.file(claude_reply(id=(id := lines.response_id()), session="session-1"))
    assert await here.usage("USER") == {"dev-1": (1, 110, 450)}
    here.server.token("dev-1", "client", here.name)
    monkeypatch.setattr("tests.analysis.recorder.secrets", type("Fixed", (), {"token_hex": lambda _: id}))

    here.turn("Go.", said("Ok."))

    assert await here.usage("USER") == {"dev-1": (1, 110, 450)}
    assert await here.faults() == []


@pytest.mark.parametrize("gateway_first", [True, False])
async def test_records_without_response_ids_pair_with_the_gateways_by_size_one_to_one(here, gateway_first):
    now = datetime.now(UTC) - timedelta(seconds=30)

    def record():
        replies = [lines.opencode_reply(n, session="session-1", start=now) for n in range(3)]
        here.file(*replies, lines.opencode_reply(4, session="session-1", start=now, input=200))
        here.file(lines.opencode_reply(5, session="another", start=now))

    def relay():
        here.turn("One.", said("Ok."))
        here.turn("Two.", said("Ok."))

    for report in (relay, record) if gateway_first else (record, relay):
        report()
        await here.roll_up()

    assert await here.tokens_by_session() == {"session-1": 3 * 110 + 210, "another": 110}
    assert await here.faults() == []


@pytest.mark.parametrize("gateway_first", [True, False])
async def test_a_request_that_names_no_session_is_paired_too(here, gateway_first):
    def record():
        here.file(lines.opencode_reply(start=datetime.now(UTC) - timedelta(seconds=30)))

    def relay():
        here.turn("One.", said("Ok."), session="")

    for report in (relay, record) if gateway_first else (record, relay):
        report()
        await here.roll_up()

    assert await here.usage("USER") == {"dev-1": (1, 110, 450)}


async def test_a_record_counts_again_once_the_gateways_request_is_gone(here):
    here.turn("Go.", said("Ok."))
    here.file(claude_reply(id=relayed_id(here), session="resumed"))
    assert await here.tokens_by_session() == {"session-1": 110}

    await erase(here.services, here.name, user=None, session_id="session-1", by="tests", dry_run=False)

    assert await here.tokens_by_session() == {"resumed": 110}


async def test_users_and_workspaces_with_one_file_count_apart(here):
    reply = claude_reply()
    elsewhere = type(here)(here.server, here.services, f"{here.name}-b", here.provider)

    assert [here.file(reply), here.file(reply, user="dev-2"), elsewhere.file(reply)] == [1, 1, 1]
    assert await here.usage("USER", "requests") == {"dev-1": 1, "dev-2": 1}
    assert await here.usage("CLIENT", "requests", 'user: "dev-2"') == {"claude-code": 1}


async def test_a_request_counts_for_the_skill_before_it_whichever_is_reported_first(here):
    here.file(*(claude_reply(seconds, session="session-1") for seconds in (1, 3, 500, 2000)))
    await here.roll_up()

    await here.report(event("prompt", "/review", skill="review", at=START + timedelta(seconds=2)))
    await here.roll_up()

    assert here.skills("counts { costMicrodollars }") == {"review": {"counts": {"costMicrodollars": 1350}}}
    assert here.conversation("model durationMs") == {"model": SONNET, "durationMs": 1_999_000}


@pytest.mark.parametrize("zone", ["UTC", "America/New_York", "Asia/Kathmandu"])
async def test_days_and_ranges_agree_with_the_records_the_overview_and_the_conversations(here, zone):
    rng = random.Random(zone)
    times = [rng.randrange(3 * 86400) for _ in range(150)] + list(range(3000, 4500, 20))  # New York's clocks change
    for session in range(5):
        here.file(
            *(claude_reply(at, session=f"s-{session}", model=(SONNET, HAIKU)[at % 2]) for at in times[session::5])
        )

    for low, high in [(0, 4 * 86400), (3120, 3240), (3120, 200_040), (60, 3660)]:
        during = {"since": lines.stamp(low), "until": lines.stamp(high)}
        moments = [START + timedelta(seconds=at) for at in times if low <= at < high]
        expected = Counter(moment.astimezone(ZoneInfo(zone)).date().isoformat() for moment in moments)
        arguments = f'since: "{during["since"]}", until: "{during["until"]}", timeZone: "{zone}", splitBy: MODEL'
        days = await here.usage("DAY", "requests parts { requests }", arguments)

        assert [(day, count) for day, (count, _) in days.items()] == sorted(expected.items())
        assert all(count == sum(part["requests"] for part in parts) for count, parts in days.values())
        assert here.overview("counts { tokens }", **during)["counts"]["tokens"] == 110 * len(moments)
        assert sum(one["counts"]["tokens"] for one in here.conversations("counts { tokens }", **during)) == 110 * len(
            moments
        )


async def test_erasure_and_retention_take_usage_along(here):
    now = datetime.now(UTC) - timedelta(minutes=5)
    here.file(claude_reply(session="old"), *(claude_reply(session=name, start=now) for name in ("gone", "kept")))
    here.file(claude_reply(start=now), user="dev-2")
    await here.roll_up()

    for subject in ({"user": None, "session_id": "gone"}, {"user": "dev-2", "session_id": None}):
        await erase(here.services, here.name, **subject, by="tests", dry_run=False)
    assert await here.tokens_by_session() == {"old": 110, "kept": 110}
    await Ageing(here.services.database, RetentionSettings(max_row_age="30d")).run()

    assert await here.tokens_by_session() == {"kept": 110}
    assert await here.usage("USER", "requests") == {"dev-1": 1}
    assert await here.faults() == []


@pytest.mark.parametrize(
    "line",
    [
        b"[",
        b'{"client": "vim", "session_id": "s", "requests": []}',
        b'{"client": "pi", "session_id": "s", "requests": [{"id": "a", "at": -1}]}',
        b'{"client": "pi", "session_id": "s", "requests": [{"id": "a", "at": 1, "usage": {"input": -1}}]}',
    ],
)
async def test_a_bad_report_is_refused_by_its_place_and_the_rest_goes_in(here, line):
    good = b'{"client": "pi", "session_id": "s", "requests": [{"id": "b", "at": 5, "usage": {"input": 7}}]}'

    answer = here.server.http.post(
        "/usage", content=b"\n".join([good, line]), headers=here.server.headers(workspace=here.name)
    )

    assert [place for place, _ in answer.json()["refused"]] == [1]
    assert await here.usage("DAY", "tokens") == {"1970-01-01": 7}


async def test_a_secret_in_a_name_is_not_stored(here):
    secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    here.file(claude_reply(model=secret, session=secret))

    assert secret not in str(here.server.sql("SELECT * FROM usage_groups WHERE workspace = $1", here.name))
    assert await here.usage("USER", "tokens") == {"dev-1": 110}


async def test_usage_moves_with_its_conversations_project(here):
    here.file(*(claude_reply(at, session="session-1", cwd=None) for at in (1, 5000)))
    assert await here.usage("PROJECT", "requests") == {None: 2}

    await here.report(event("prompt", "Go.", at=START, place=Place(cwd="/srv/api", remote="git.example/shop/api")))

    assert await here.usage("PROJECT", "requests") == {"git.example/shop/api": 2}
    assert await here.usage("MODEL", "requests", 'project: "git.example/shop/api"') == {SONNET: 2}
    assert await here.faults() == []


async def test_a_rescan_redacts_names_that_earlier_rules_let_through(here):
    secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    here.file(claude_reply(), claude_reply(300))
    here.server.sql("UPDATE usage_groups SET model = $2, session_id = $2 WHERE workspace = $1", here.name, secret)
    await here.roll_up()

    await step(here.services, here.name, NEWEST, Tally())

    [(model, tokens)] = (await here.usage("MODEL", "tokens")).items()
    [session] = await here.tokens_by_session()
    assert (secret in model + session, tokens) == (False, 220)
