"""Calls that outlive their requests, with no I/O."""

import time

import pytest

from tests.mcp.agent import answer, call
from toolledger.sightings import Outcome
from toolledger.wires.mcp.book import MAX_WAITING, RESUME_SECONDS, WAIT_SECONDS, Book
from toolledger.wires.mcp.calls import Call
from toolledger.wires.mcp.entries import Channel
from toolledger.wires.mcp.interceptor import Interceptor
from toolledger.wires.mcp.messages import HEADER_MISMATCH, Packet, error_response, request, response
from toolledger.wires.mcp.streams import REMEMBERED_EVENTS, REMEMBERED_STREAMS

DONE = answer()["result"]
NOW = 1000.0


@pytest.fixture
def book():
    return Book("shop", {}, one_client=False)


def send(book, message, channel, now=NOW):
    event = book.sent(message, channel, 0, now)
    if isinstance(event, Call):
        book.start(event, message, channel, now)
    return event


def exchange(book, message, result, now=NOW):
    channel = Channel()
    send(book, message, channel, now)
    heard = book.received(response(message["id"], result), channel, now)
    assert not channel.awaited
    return heard


def broken(book, *event_ids, message=None, **channel_fields):
    send(book, message or call(), channel := Channel(**channel_fields))
    for event_id in event_ids:
        book.saw_event(channel, event_id.encode())
    assert book.closed(channel, Outcome.FAILED, "gone", NOW) == []


def resuming(book, event_id, now=NOW):
    book.resume(channel := Channel({"last-event-id": event_id}), now)
    return channel


def about_task(method):
    return request(9, method, {"taskId": "t"})


def test_clients_without_a_session_may_use_one_id_at_once(book):
    one, other = Channel(), Channel()
    send(book, call(who="one"), one)
    send(book, call(who="other"), other)

    assert book.received(answer(), other, NOW).ending.call.arguments == {"who": "other"}
    assert book.received(answer(), one, NOW).ending.call.arguments == {"who": "one"}


def test_a_stray_cancellation_does_not_end_another_clients_call(book):
    channel = Channel()
    exchange(book, call(), DONE)
    send(book, call(), channel)

    assert send(book, {"method": "notifications/cancelled", "params": {"requestId": 1}}, Channel()) is None
    assert book.received(answer(), channel, NOW).ending.outcome is Outcome.SUCCEEDED


@pytest.mark.parametrize(
    ("start", "trace_id"), [(f"00-{'a' * 32}", "a" * 32), (f"00-{'0' * 32}", None), (f"ff-{'a' * 32}", None)]
)
def test_only_a_valid_traceparent_names_a_trace(book, start, trace_id):
    assert send(book, call(meta={"traceparent": f"{start}-{'b' * 16}-01"}), Channel()).trace_id == trace_id


def test_a_servers_request_with_the_same_id_is_no_answer(book):
    send(book, call(), channel := Channel())

    assert book.received(request(1, "sampling/createMessage", {}), channel, NOW) is None
    assert channel.awaited


def test_rounds_of_input_are_one_call_that_lasts_through_all_of_them(book):
    def again(state):
        return request(2, "tools/call", call()["params"] | {"requestState": state, "inputResponses": {}})

    assert exchange(book, call(), {"resultType": "input_required", "requestState": "a"}) is None
    assert exchange(book, again("a"), {"resultType": "input_required", "requestState": "b"}, NOW + 1) is None

    assert exchange(book, again("b"), DONE, NOW + 2).ending.duration_ms == 2000
    assert book.overdue(float("inf")) == []


@pytest.mark.parametrize("is_sent_again", [True, False])
@pytest.mark.parametrize("by", ["status", "error"])
def test_a_round_that_is_turned_away_does_not_lose_its_call(book, by, is_sent_again):
    again = request(2, "tools/call", call()["params"] | {"requestState": "a"})
    exchange(book, call(), {"resultType": "input_required", "requestState": "a"})
    send(book, again, channel := Channel())

    if by == "status":
        book.closed(channel, None, "", NOW)
    else:
        book.received(error_response(2, HEADER_MISMATCH, "stale"), channel, NOW)

    if is_sent_again:
        assert exchange(book, again, DONE, NOW + 2).ending.duration_ms == 2000
    assert len(book.overdue(float("inf"))) == (0 if is_sent_again else 1)


@pytest.mark.parametrize(("asked", "echoed"), [(7, "7"), ("7", 7)])
def test_a_result_whose_id_is_spelled_the_other_way_still_answers_its_call(book, asked, echoed):
    send(book, call(id=asked), channel := Channel())

    assert book.received(response(echoed, {}), channel, NOW) is None
    assert book.received(answer(id=echoed), channel, NOW).ending.outcome is Outcome.SUCCEEDED


def test_calls_whose_ids_differ_only_in_spelling_are_kept_apart(book):
    channel = Channel()
    send(book, call(id=7, who="number"), channel)
    send(book, call(id="7", who="text"), channel)

    assert book.received(answer(id="7"), channel, NOW).ending.call.arguments == {"who": "text"}


def test_a_call_whose_input_never_comes_ends_as_cancelled(book):
    exchange(book, call(), {"resultType": "input_required", "requestState": "a"})

    assert book.overdue(NOW + WAIT_SECONDS - 1) == []
    assert [(ending.outcome, ending.at) for ending in book.overdue(NOW + WAIT_SECONDS)] == [(Outcome.CANCELLED, NOW)]


@pytest.mark.parametrize(
    ("handle", "method", "last"),
    [
        ({"task": {"taskId": "t", "status": "working"}}, "tasks/result", DONE),
        ({"resultType": "task", "taskId": "t"}, "tasks/get", {"taskId": "t", "status": "completed", "result": DONE}),
    ],
)
def test_a_task_ends_with_its_result_once_however_often_that_is_fetched(book, handle, method, last):
    assert exchange(book, call(), handle) is None
    assert exchange(book, about_task("tasks/get"), {"taskId": "t", "status": "working"}) is None

    first, again = (exchange(book, about_task(method), last) for _ in range(2))

    assert (first.ending.outcome, first.ending.result, first.holder["result"]) == (Outcome.SUCCEEDED, DONE, DONE)
    assert (again.ending, again.call_id) == (None, first.call_id)
    assert book.overdue(float("inf")) == []


@pytest.mark.parametrize(
    ("method", "state", "outcome"),
    [
        ("tasks/cancel", {}, Outcome.CANCELLED),
        ("tasks/get", {"status": "cancelled"}, Outcome.CANCELLED),
        ("tasks/get", {"status": "failed", "error": {"code": 1, "message": "no"}}, Outcome.FAILED),
        ("tasks/get", {"status": "failed"}, Outcome.FAILED),
        ("tasks/get", {"status": "working"}, Outcome.UNKNOWN),
    ],
)
def test_a_task_without_a_result_ends_once_as_it_was_last_seen(book, method, state, outcome):
    exchange(book, call(), {"resultType": "task", "taskId": "t"})

    heard = exchange(book, about_task(method), state)

    assert [ending.outcome for ending in [*([heard.ending] if heard else []), *book.overdue(float("inf"))]] == [outcome]


@pytest.mark.parametrize("one_client", [True, False])
def test_a_broken_stream_waits_to_be_resumed_for_as_long_as_the_client_listens(one_client):
    book = Book("shop", {}, one_client=one_client)
    send(book, call(), channel := Channel())
    book.saw_event(channel, b"1")

    assert book.closed(channel, Outcome.CANCELLED, "gone", NOW) == []
    book.keep_waiting([resumed := resuming(book, "1")], NOW + 20)
    assert book.overdue(NOW + RESUME_SECONDS) == []
    assert [ending.outcome for ending in book.overdue(NOW + 20 + RESUME_SECONDS)] == [Outcome.CANCELLED]
    assert book.received(answer(), resumed, NOW + 100) is None


def test_a_broken_stream_waits_for_as_long_as_the_server_told_the_client_to(book):
    broken(book, "1", retry_seconds=60)

    assert book.overdue(NOW + 60 + RESUME_SECONDS - 1) == []
    assert len(book.overdue(NOW + 60 + RESUME_SECONDS)) == 1


async def test_a_poll_however_short_keeps_a_broken_stream_waiting(book):
    broken(book, "1")

    polled_at = time.time()
    await Interceptor(book, recorder=None).admit(Packet([]), Channel({"last-event-id": "1"}))

    assert book.overdue(polled_at + RESUME_SECONDS - 1) == []


def test_another_clients_resumed_stream_neither_answers_a_call_nor_keeps_it_waiting(book):
    broken(book, "mine")

    assert book.received(answer(), resuming(book, "theirs", NOW + 20), NOW + 20) is None
    assert [ending.outcome for ending in book.overdue(NOW + RESUME_SECONDS)] == [Outcome.FAILED]


@pytest.mark.parametrize("other", ["waits", "was given up", "was answered", "is no call"])
def test_an_event_id_that_two_streams_carried_answers_neither(book, other):
    broken(book, "same", message=request(1, "resources/read", {}) if other == "is no call" else call())
    if other == "was given up":
        book.overdue(float("inf"))
    if other == "was answered":
        assert book.received(answer(), resuming(book, "same"), NOW).ending
    broken(book, "same")

    assert book.received(answer(), resuming(book, "same"), NOW) is None


def test_a_cancellation_that_may_be_another_clients_does_not_stop_a_resume(book):
    send(book, call(who="one"), one := Channel())
    broken(book, "e1", message=call(who="other"))
    send(book, {"method": "notifications/cancelled", "params": {"requestId": 1}}, Channel())
    book.saw_event(one, b"e2")

    assert book.closed(one, Outcome.FAILED, "gone", NOW) == []
    assert book.received(answer(), resuming(book, "e2"), NOW).ending.outcome is Outcome.SUCCEEDED
    assert [(end.call.arguments, end.outcome) for end in book.overdue(float("inf"))] == [
        ({"who": "other"}, Outcome.CANCELLED)
    ]


@pytest.mark.parametrize(("count", "is_known"), [(REMEMBERED_EVENTS, True), (REMEMBERED_EVENTS + 1, False)])
def test_event_ids_that_a_stream_can_be_resumed_from(book, count, is_known):
    broken(book, *map(str, range(count)))

    assert bool(book.received(answer(), resuming(book, "0"), NOW)) is is_known


@pytest.mark.parametrize(("count", "is_known"), [(REMEMBERED_STREAMS, True), (REMEMBERED_STREAMS + 1, False)])
def test_old_streams_are_forgotten_unless_a_call_waits_on_them(book, count, is_known):
    ping = request(1, "ping", {})
    broken(book, "waits")
    for number in range(count):
        broken(book, str(number), message=ping)

    assert bool(resuming(book, "0").stream.events) is is_known
    assert book.received(answer(), resuming(book, "waits"), NOW).ending.outcome is Outcome.SUCCEEDED


def test_past_the_limit_the_oldest_waiting_call_ends(book):
    for number in range(MAX_WAITING + 1):
        exchange(book, call(number=number), {"resultType": "task", "taskId": f"t{number}"})

    assert [ending.call.arguments for ending in book.overdue(NOW)] == [{"number": 0}]


@pytest.mark.parametrize("odd", [None, 1, "x", [], {}, [{}], {"taskId": {}, "status": [], "requestId": {}, "_meta": 1}])
def test_messages_of_any_shape_are_taken(book, odd):
    for method in (odd, "tools/call", "tools/list", "tasks/get", "notifications/cancelled", "notifications/tasks"):
        for id in (odd, 1):
            send(book, {"id": id, "method": method, "params": odd}, channel := Channel())
            for message in (odd, {"method": method, "params": odd}, {"id": id, "result": odd, "error": odd}):
                book.received(message, channel, NOW)
            assert not channel.awaited
