import asyncio

import redis as blocking
from redis.asyncio import Redis

from tests.support.processes import RedisServer, eventually
from toolledger.web.live import CHANNEL, ChangeNotifier
from toolledger.web.services import in_background


def subscribers(url):
    with blocking.Redis.from_url(url) as redis:
        return redis.pubsub_numsub(CHANNEL)[0][1]


async def listening(changes):
    woken = asyncio.ensure_future(anext(changes, "ended"))
    await asyncio.sleep(0)
    return woken


async def test_a_change_wakes_its_own_workspace_only_and_a_stop_ends_all():
    live = ChangeNotifier()
    ours, theirs = await listening(live.changes("a")), await listening(live.changes("b"))

    live.publish("a")
    await ours
    live.close()

    assert (ours.result(), await theirs) == (None, "ended")


async def test_a_change_crosses_nodes_also_after_redis_has_been_away(monkeypatch):
    monkeypatch.setattr("toolledger.web.live.POLL_SECONDS", 1000)
    with RedisServer() as server:
        async with Redis.from_url(server.url) as redis:
            here, there = ChangeNotifier(redis), ChangeNotifier(redis)
            changes = there.changes("a")
            async with in_background(here.relay(), there.relay()):
                for _ in range(2):
                    for _ in range(4):  # more than the one wake-up that a new subscription gives
                        woken = await listening(changes)
                        here.publish("a")
                        await woken
                    server.kill()
                    server.start()
                    await asyncio.to_thread(eventually, lambda: subscribers(server.url) == 2)


async def test_without_word_from_other_processes_listeners_poll(monkeypatch):
    monkeypatch.setattr("toolledger.web.live.POLL_SECONDS", 0.01)

    assert await anext(ChangeNotifier(alone=False).changes("a"), "ended") is None
