import asyncio
import random

from tests.api.agents import sighting
from tests.support.processes import eventually
from toolledger.common.sightings import Kind, Vantage

FIELDS = "id state correlation execution { source } artifact { digest }"
FEED = f"""query($after: String, $first: Int) {{ ledgerChanges(after: $after, first: $first) {{
    changes {{ kind callId mergedInto call {{ {FIELDS} }} }} cursor hasMore }} }}"""


class Poller:
    def __init__(self, here):
        self.here, self.cursor, self.calls, self.log = here, None, {}, []

    def poll(self):
        while True:
            feed = self.here.ask(FEED, after=self.cursor, first=7)["ledgerChanges"]
            for change in feed["changes"]:
                self.log.append((change["kind"], change["callId"], change["mergedInto"]))
                self.calls[change["callId"]] = change["call"]
            self.cursor = feed["cursor"]
            if not feed["hasMore"]:
                return {call_id: call for call_id, call in self.calls.items() if call}

    def catch_up(self):
        ledger = {call["id"]: call for call in self.here.calls(FIELDS)}
        eventually(lambda: self.poll() == ledger)
        log, self.log = self.log, []
        return log


async def test_the_feed_tells_of_creations_updates_merges_and_erasures(here):
    poller = Poller(here)
    [first] = await here.record(sighting(kind=Kind.INTENT, call_id="c1"))
    [second] = await here.record(sighting("other", vantage=Vantage.PROXY, call_id=None, execution_id="e1"))
    assert poller.catch_up() == [("CREATED", first, None), ("CREATED", second, None)]

    await here.record(sighting(call_id="c1", execution_id="e1"))
    assert poller.catch_up() == [("UPDATED", first, None), ("MERGED", second, first)]

    here.erase(first)
    assert poller.catch_up() == [("ERASED", first, None)]
    assert poller.catch_up() == []


async def test_a_transaction_that_commits_late_is_not_skipped(here):
    [early] = await here.record(sighting())
    poller = Poller(here)
    poller.catch_up()

    async with here.services.database.transaction() as slow:
        await slow.execute(
            """UPDATE tool_calls SET state = 'executed', change = pg_current_xact_id()::text::bigint
               WHERE workspace = $1""",
            here.name,
        )
        [later] = await here.record(sighting(), user="dev-2")
        poller.poll()

    assert poller.catch_up() == [("UPDATED", early, None), ("CREATED", later, None)]


async def test_a_poller_rebuilds_the_ledger_under_concurrent_writers(here):
    poller, rng = Poller(here), random.Random(5)

    async def through_this_node(user):
        for n in range(25):
            same = {"call_id": f"c{n}", "execution_id": f"e{n}"}
            steps = [
                sighting(kind=Kind.INTENT, call_id=f"c{n}", input={"n": n}),
                sighting("other", vantage=Vantage.PROXY, call_id=None, execution_id=f"e{n}", input={"n": n}),
                sighting(input={"n": n}, **same),
            ]
            for step in rng.sample(steps, 3):
                await here.record(step, user=user)

    def through_the_server():
        for n in range(40):
            here.hook("PreToolUse", user="dev-3", tool_use_id=f"h{n}")
            here.hook("PostToolUse", user="dev-3", tool_use_id=f"h{n}")

    writers = asyncio.gather(
        through_this_node("dev-1"), through_this_node("dev-2"), asyncio.to_thread(through_the_server)
    )
    while not writers.done():
        await asyncio.to_thread(poller.poll)
    await writers

    assert "MERGED" in {kind for kind, *_ in poller.catch_up()}
    assert len(poller.poll()) == 90


def test_a_cursor_of_another_list_is_refused(here):
    for cursor in ("", "0" * 32, f"{2**70}-{'0' * 32}"):
        assert "not a cursor" in here.error(FEED, after=cursor)
