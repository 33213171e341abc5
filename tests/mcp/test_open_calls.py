"""Calls that outlive their requests, with no I/O."""

import asyncio
import time

import pytest

from tests.mcp.agent import STAMP, answer, call
from tests.support.processes import eventually
from toolledger.common.errors import Unavailable
from toolledger.common.sightings import Outcome
from toolledger.wires.mcp import background, interceptor
from toolledger.wires.mcp.channel import REMEMBERED_EVENTS, Channel
from toolledger.wires.mcp.interceptor import Interceptor
from toolledger.wires.mcp.local_calls import REMEMBERED_ENDINGS, LocalCalls
from toolledger.wires.mcp.messages import HEADER_MISMATCH, Packet, error_response, request, response
from toolledger.wires.mcp.open_calls import RESUME_SECONDS, WAIT_SECONDS

DONE = answer()["result"]
TASK = {"resultType": "task", "taskId": "t"}


class Session:
    """An interceptor, with lists in the place of the ledger."""

    def __init__(self, one_client=False):
        self.started, self.completions, self.calls = [], [], LocalCalls(self)
        self.interceptor = Interceptor(server="shop", recorder=self, open_calls=self.calls, one_client=one_client)

    async def start(self, call, handle):
        self.started.append(call)

    def note_tools(self, server, listing):
        pass

    async def withdraw(self, call):
        self.started.remove(call)

    async def record(self, completion):
        self.completions.append(completion)

    @property
    def outcomes(self):
        def best(call):
            own = [completion for completion in self.completions if completion.call.id == call.id]
            return min(own, key=lambda completion: completion.basis).outcome if own else None

        return [best(call) for call in self.started]

    async def send(self, message, channel=None):
        await self.interceptor.admit(Packet([message]), channel := channel or Channel())
        return channel

    async def receive(self, message, channel):
        await self.interceptor.pass_back(message, channel, 0)
        return message

    async def exchange(self, message, result):
        return await self.receive(response(message["id"], result), await self.send(message))

    async def broken(self, *event_ids, message=None, **channel_fields):
        channel = await self.send(message or call(), Channel(**channel_fields))
        for event_id in event_ids:
            await self.interceptor.saw_event(channel, event_id.encode())
        await self.interceptor.close(channel, Outcome.FAILED, "gone")

    async def resume(self, event_id):
        await self.interceptor.admit(Packet([]), channel := Channel({"last-event-id": event_id}))
        return channel

    async def after(self, seconds):
        await self.calls.give_up_overdue(time.time() + seconds)
        return self.outcomes


@pytest.fixture
def session():
    return Session()


def about_task(method, id="t"):
    return request(9, method, {"taskId": id})


def next_round(state):
    return request(2, "tools/call", call()["params"] | {"requestState": state, "inputResponses": {}})


async def test_an_ordinary_call_never_touches_the_open_calls(session):
    session.calls.remember = session.calls.find = session.calls.claim = None

    await session.exchange(call(), DONE)

    assert session.outcomes == [Outcome.SUCCEEDED]


async def test_clients_without_a_session_may_use_one_id_at_once(session):
    one, other = await session.send(call(who="one")), await session.send(call(who="other"))

    await session.receive(answer(), other)
    await session.receive(answer(isError=True), one)

    assert session.outcomes == [Outcome.FAILED, Outcome.SUCCEEDED]


@pytest.mark.parametrize(
    ("start", "trace_id"), [(f"00-{'a' * 32}", "a" * 32), (f"00-{'0' * 32}", None), (f"ff-{'a' * 32}", None)]
)
async def test_only_a_valid_traceparent_names_a_trace(session, start, trace_id):
    await session.send(call(meta={"traceparent": f"{start}-{'b' * 16}-01"}))

    assert session.started[0].trace_id == trace_id


async def test_a_servers_request_with_the_same_id_is_no_answer(session):
    await session.receive(request(1, "sampling/createMessage", {}), channel := await session.send(call()))

    assert (session.outcomes, len(channel.running)) == ([None], 1)


async def test_rounds_of_input_are_one_call(session):
    await session.exchange(call(), {"resultType": "input_required", "requestState": "a"})
    await session.exchange(next_round("a"), {"resultType": "input_required", "requestState": "b"})
    await session.exchange(next_round("b"), DONE)

    assert (await session.after(WAIT_SECONDS), len(session.completions)) == ([Outcome.SUCCEEDED], 1)


async def test_a_round_that_is_sent_twice_is_a_call_of_its_own(session):
    await session.exchange(call(), {"resultType": "input_required", "requestState": "a"})
    for _ in range(2):
        await session.exchange(next_round("a"), DONE)

    assert session.outcomes == [Outcome.SUCCEEDED] * 2


@pytest.mark.parametrize(("is_sent_again", "outcome"), [(True, Outcome.SUCCEEDED), (False, Outcome.CANCELLED)])
@pytest.mark.parametrize("by", ["status", "error"])
async def test_a_round_that_is_turned_away_does_not_lose_its_call(session, by, is_sent_again, outcome):
    await session.exchange(call(), {"resultType": "input_required", "requestState": "a"})
    channel = await session.send(next_round("a"))

    if by == "status":
        await session.interceptor.turn_away(channel)
    else:
        await session.receive(error_response(2, HEADER_MISMATCH, "stale"), channel)
    if is_sent_again:
        await session.exchange(next_round("a"), DONE)

    assert await session.after(WAIT_SECONDS) == [outcome]


@pytest.mark.parametrize(("asked", "echoed"), [(7, "7"), ("7", 7)])
async def test_a_result_whose_id_is_spelled_the_other_way_still_answers_its_call(session, asked, echoed):
    await session.receive(response(echoed, {}), channel := await session.send(call(id=asked)))
    assert session.outcomes == [None]

    await session.receive(answer(id=echoed), channel)
    assert session.outcomes == [Outcome.SUCCEEDED]


async def test_calls_whose_ids_differ_only_in_spelling_are_kept_apart(session):
    channel = await session.send(call(id="7"), await session.send(call(id=7)))

    await session.receive(answer(id="7"), channel)

    assert session.outcomes == [None, Outcome.SUCCEEDED]


async def test_a_call_whose_input_does_not_come_ends_as_cancelled_until_it_does(session):
    await session.exchange(call(), {"resultType": "input_required", "requestState": "a"})

    assert await session.after(WAIT_SECONDS - 60) == [None]
    assert await session.after(WAIT_SECONDS) == [Outcome.CANCELLED]
    await session.exchange(next_round("a"), DONE)
    assert session.outcomes == [Outcome.SUCCEEDED]


@pytest.mark.parametrize(
    ("states", "outcome"),
    [
        ([("tasks/cancel", {})], Outcome.CANCELLED),
        ([("tasks/cancel", {}), ("tasks/get", {"status": "completed", "result": DONE})], Outcome.SUCCEEDED),
        ([("tasks/cancel", {}), ("tasks/get", {"status": "failed"})], Outcome.FAILED),
        ([("tasks/cancel", {"status": "completed"})], Outcome.UNKNOWN),
        ([("tasks/get", {"status": "cancelled"})], Outcome.CANCELLED),
        ([("tasks/get", {"status": "failed", "error": {"code": 1, "message": "no"}})], Outcome.FAILED),
        ([("tasks/get", {"status": "working"})], Outcome.UNKNOWN),
    ],
)
async def test_a_task_ends_by_the_best_that_is_known_of_it(session, states, outcome):
    await session.exchange(call(), TASK)

    for method, state in states:
        await session.exchange(about_task(method), state)

    assert await session.after(WAIT_SECONDS) == [outcome]


async def test_a_task_that_is_finished_as_it_is_made_needs_no_poll(session):
    await session.exchange(call(), TASK | {"status": "completed", "result": DONE})

    assert session.outcomes == [Outcome.SUCCEEDED]


async def test_a_tasks_result_may_come_unasked_or_on_a_resumed_stream(session):
    for id in "ab":
        await session.exchange(call(), TASK | {"taskId": id})

    news = {"method": "notifications/tasks", "params": {"taskId": "a", "status": "completed", "result": DONE}}
    await session.receive(news, Channel())
    related = {"io.modelcontextprotocol/related-task": {"taskId": "b"}}
    await session.receive(answer(id=9, _meta=related), await session.resume("e1"))

    assert session.outcomes == [Outcome.SUCCEEDED] * 2


@pytest.mark.parametrize(
    ("reply", "outcome"), [(answer(), Outcome.SUCCEEDED), (error_response(1, 0, "cancelled"), Outcome.CANCELLED)]
)
async def test_over_pipes_only_a_result_overrules_a_cancellation(reply, outcome):
    session = Session(one_client=True)
    pipes = await session.send(call())

    await session.send({"method": "notifications/cancelled", "params": {"requestId": 1}}, pipes)
    assert session.outcomes == [Outcome.CANCELLED]
    await session.receive(reply, pipes)
    assert session.outcomes == [outcome]


async def test_a_broken_stream_waits_for_as_long_as_the_client_listens(session):
    await session.broken("1")

    resumed = await session.resume("1")
    assert await session.after(WAIT_SECONDS) == [None]
    await session.interceptor.close(resumed, Outcome.CANCELLED, "gone")
    assert await session.after(RESUME_SECONDS) == [Outcome.CANCELLED]


async def test_a_broken_stream_waits_for_as_long_as_the_server_told_the_client_to(session):
    await session.broken("1", retry_seconds=600)

    assert await session.after(600) == [None]
    assert await session.after(600 + RESUME_SECONDS) == [Outcome.FAILED]


async def test_another_clients_resumed_stream_neither_answers_a_call_nor_keeps_it_waiting(session):
    await session.broken("mine")

    await session.receive(answer(), await session.resume("theirs"))

    assert await session.after(RESUME_SECONDS) == [Outcome.FAILED]


@pytest.mark.parametrize("other", ["waits", "was given up", "was answered"])
async def test_an_event_id_that_two_streams_carried_answers_neither(session, other):
    await session.broken("same")
    if other == "was given up":
        await session.after(RESUME_SECONDS)
    if other == "was answered":
        await session.receive(answer(), await session.resume("same"))
    await session.broken("same")

    assert await session.receive(answer(), await session.resume("same")) == answer()


@pytest.mark.parametrize(("count", "is_known"), [(REMEMBERED_EVENTS, True), (REMEMBERED_EVENTS + 1, False)])
async def test_event_ids_from_which_a_resumed_stream_keeps_a_sessions_call_waiting(count, is_known):
    session = Session(one_client=True)
    await session.broken(*map(str, range(count)))

    await session.resume("0")

    assert (await session.after(RESUME_SECONDS) == [None]) is is_known


@pytest.mark.parametrize(("count", "is_known"), [(REMEMBERED_ENDINGS, True), (REMEMBERED_ENDINGS + 1, False)])
async def test_tasks_that_keep_their_stamp_when_fetched_again(session, count, is_known):
    for id in map(str, range(count)):
        await session.exchange(call(), TASK | {"taskId": id})
        await session.exchange(about_task("tasks/result", id), DONE)

    again = await session.exchange(about_task("tasks/result", "0"), DONE)

    assert again["result"].get("_meta") == ({STAMP: session.started[0].id} if is_known else None)


@pytest.mark.parametrize(("size", "outcome"), [(0, Outcome.SUCCEEDED), (background.MAX_POSTPONED_BYTES, None)])
async def test_a_result_that_comes_in_an_outage_is_passed_on_and_recorded_afterwards(session, size, outcome):
    async def away(_):
        raise Unavailable("away")

    await session.exchange(call(), TASK)
    session.calls.find_task, find = away, session.calls.find_task
    await session.interceptor.pass_back(answer(id=9), await session.send(about_task("tasks/result")), size)
    assert session.outcomes == [None]

    session.calls.find_task = find
    if outcome:
        await asyncio.to_thread(eventually, lambda: session.completions)
    assert session.outcomes == [outcome]


async def test_a_result_does_not_wait_for_a_list_of_tools_that_never_comes(session, monkeypatch):
    monkeypatch.setattr(interceptor, "LISTING_SECONDS", 0.05)
    channel = await session.send(call())

    await session.interceptor.pass_back(answer(structuredContent={}), channel, 2**30, lambda _: asyncio.Event().wait())

    assert [completion.output_schema for completion in session.completions] == [None]


@pytest.mark.parametrize("odd", [None, 1, "x", [], {}, [{}], {"taskId": {}, "status": [], "requestId": {}, "_meta": 1}])
async def test_messages_of_any_shape_are_taken(session, odd):
    for method in (odd, "tools/call", "tools/list", "tasks/get", "notifications/cancelled", "notifications/tasks"):
        for id in (odd, 1):
            channel = await session.send({"id": id, "method": method, "params": odd}, Channel({"last-event-id": "1"}))
            for message in (odd, {"method": method, "params": odd}, {"id": id, "result": odd, "error": odd}):
                await session.receive(message, channel)
            assert not channel.pending
