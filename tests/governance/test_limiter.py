import asyncio
import socket
import uuid
from functools import partial

import pytest
from redis.asyncio import Redis

from tests.governance.proposals import chain_from, proposal
from toolledger.common.sightings import Tool, Vantage, Verdict
from toolledger.rules.governance import limiter

LIMIT = "[rate_limit]\nmode = 'deny'\nmax_calls = 2\n"


@pytest.fixture
def call():
    return partial(proposal, user=uuid.uuid4().hex)


@pytest.fixture(params=["one process", "two nodes"])
async def limited(request, redis_url, monkeypatch):
    """Makes a function that says which proposals are admitted. With Redis, two nodes take turns."""
    async with Redis.from_url(redis_url) as redis:
        if request.param == "two nodes":
            monkeypatch.setattr(limiter, "REDIS_TIMEOUT_SECONDS", 30)
        nodes = [redis, redis] if request.param == "two nodes" else [None]
        yield lambda toml=LIMIT: partial(admitted, [chain_from(toml, node) for node in nodes])


async def admitted(chains, *proposals):
    decisions = [await chains[turn % len(chains)].judge(each) for turn, each in enumerate(proposals)]
    return [decision.verdict is Verdict.ALLOW for decision in decisions]


async def test_calls_past_the_limit_are_denied_for_that_session_alone(limited, call):
    others = call(session_id="s2"), call(user=uuid.uuid4().hex)

    assert await limited()(call(), call(), call(), *others) == [True, True, False, True, True]


async def test_the_limit_can_span_a_users_sessions(limited, call):
    calls = [call(session_id=session) for session in "abc"]

    assert await limited(LIMIT + "per = 'user'")(*calls) == [True, True, False]


async def test_a_hook_delivered_twice_counts_once(limited, call):
    without_id = call()
    calls = call(call_id="c1"), call(call_id="c1"), without_id, without_id, call(call_id="c2")

    assert await limited()(*calls) == [True, True, True, True, False]


async def test_a_call_judged_at_three_vantage_points_counts_once(limited, call):
    hooks = call(call_id="c1"), call(call_id="c2")
    servers = [call(vantage=vantage, session_id="mcp") for vantage in (Vantage.PROXY, Vantage.IN_PROCESS) * 2]

    verdicts = await limited(LIMIT + "per = 'user'")(*hooks, *servers, call(vantage=Vantage.PROXY))

    assert verdicts == [True] * 6 + [False]


async def test_the_tap_counts_each_run_of_one_call_id(limited, call):
    calls = [call(vantage=Vantage.PROXY, call_id="c1") for _ in range(3)]

    assert await limited()(*calls) == [True, True, False]


async def test_late_reports_and_denied_calls_use_up_nothing(limited, call):
    judge = limited(LIMIT + "[tool_blocklist]\nmode = 'deny'\ntools = ['drop']")

    await judge(*[call(late=True) for _ in range(3)], *[call(Tool("drop")) for _ in range(3)])

    assert await judge(call(), call(), call(), call(late=True)) == [True, True, False, True]


async def test_calls_leave_the_window_as_it_slides(limited, call):
    judge = limited(LIMIT + "window_seconds = 0.05")
    await judge(call(), call())

    await asyncio.sleep(0.1)

    assert await judge(call(), call()) == [True, True]


@pytest.mark.parametrize("is_listening", [False, True], ids=["refusing", "silent"])
async def test_the_local_count_takes_over_when_redis_does_not_answer(call, caplog, is_listening):
    with socket.socket() as broken:
        broken.bind(("127.0.0.1", 0))
        if is_listening:
            broken.listen()
        async with Redis(host="127.0.0.1", port=broken.getsockname()[1]) as redis:
            verdicts = await admitted([chain_from(LIMIT, redis)], call(), call(), call())

    assert verdicts == [True, True, False]
    assert "Redis did not answer" in caplog.text


async def test_the_oldest_calls_are_forgotten_when_memory_is_full(call, monkeypatch):
    monkeypatch.setattr(limiter, "MAX_REMEMBERED", 10)
    judge = partial(admitted, [chain_from(LIMIT)])
    assert await judge(call(), call(), call()) == [True, True, False]

    await judge(*(call(session_id=f"other-{number}") for number in range(10)))

    assert await judge(call()) == [True]
