"""The limits on what a provider answers, and on what the gateway remembers."""

import json
import socket
import threading
from contextlib import ExitStack
from datetime import UTC, datetime

import httpx
import pytest

from tests.ledger.conftest import ledger, open_ledger, scanner  # noqa: F401
from tests.support import streams as s
from tests.support.caps import within_the_cap_on_memory  # noqa: F401
from tests.support.processes import eventually
from tests.support.provider import HANG
from tests.support.server import NOWHERE
from toolledger.capture import connections, transport
from toolledger.capture.gateway.parts import PartScanner, raw_parts_of
from toolledger.capture.gateway.preparing import ERROR_CHARACTERS
from toolledger.capture.prices import _LONGEST_MODEL, Prices
from toolledger.rules.scanning import Spread
from toolledger.wires.dialogue import Usage
from toolledger.wires.response import MAX_RESPONSE_BYTES, MAX_STREAM_BYTES
from toolledger.wires.sse import MAX_FRAME_BYTES
from toolledger.wires.table import WIRES

MIB = 2**20
CALL = ("c1", "read", "{}")
BEGINNING = b"".join([s.anthropic_around()[0], *s.anthropic_call(0, *CALL)])


@pytest.mark.parametrize(
    ("status", "answer", "ending"),
    [(200, s.anthropic_whole("Hi."), "COMPLETED"), (400, {"error": {"message": "no"}}, "FAILED")],
    ids=["a success", "an error"],
)
def test_a_whole_response(status, answer, ending, provider, user):
    body = json.dumps(answer).encode().ljust(MAX_RESPONSE_BYTES)
    provider.answer(body, status)
    provider.answer(body + b" ", status)

    below, above = user.ask("anthropic"), user.ask("anthropic")

    assert (below.status_code, len(below.content), above.status_code) == (status, MAX_RESPONSE_BYTES, 502)
    assert "over the limit of 64 MiB" in above.text
    assert user.requests("status httpStatus") == [
        {"status": ending, "httpStatus": status},
        {"status": "FAILED", "httpStatus": 502},
    ]


def comments(size):
    whole, rest = divmod(size, MIB)
    return [b":".ljust(MIB - 2, b"x") + b"\n\n"] * whole + [b":".ljust(rest - 2, b"x") + b"\n\n"]


@pytest.mark.parametrize(
    ("filling", "cause"),
    [
        (lambda: comments(MAX_STREAM_BYTES - len(BEGINNING)), "over the limit of 256 MiB"),
        (lambda: [b":" * MIB] * (MAX_FRAME_BYTES // MIB), "one event of the stream is larger"),
    ],
    ids=["a stream", "one event"],
)
def test_a_stream_is_relayed_up_to_the_limit_and_cut_at_the_next_byte(filling, cause, provider, user):
    chunks, one_more = [BEGINNING, *filling()], threading.Event()
    provider.stream(*chunks, one_more, b":", HANG)

    with user.open("anthropic") as response:
        arriving, awaited = response.iter_raw(), sum(map(len, chunks))
        while awaited > 0:
            awaited -= len(next(arriving))
        assert (awaited, user.requests("status")) == (0, [])
        one_more.set()
        with pytest.raises(httpx.RemoteProtocolError):
            list(arriving)

    assert provider.received[0].closed.wait(60)
    [request] = eventually(lambda: user.requests("status error toolCallCount"))
    assert (request["status"], request["toolCallCount"]) == ("INTERRUPTED", 1)
    assert cause in request["error"]


@pytest.mark.parametrize(("size", "status"), [(64 * 1024 - len("x-long"), 200), (64 * 1024 + 1, 502)])
def test_a_header_of_a_response(size, status, provider, user):
    provider.answer(s.anthropic_whole("Hi."), headers={"x-long": "x" * size})

    assert user.ask("anthropic").status_code == status


async def test_a_models_name_that_is_priced():
    names = [s.CLAUDE.ljust(_LONGEST_MODEL + more, "-") for more in (0, 1)]
    usage, at = Usage(input=1000), datetime(2027, 1, 1, tzinfo=UTC)

    costs = [await Prices().microdollars("anthropic", NOWHERE, name, usage, at) for name in names]

    assert [cost is not None for cost in costs] == [True, False]


def test_a_recorded_errors_text(provider, user):
    message = "too bad. " * ERROR_CHARACTERS
    for length in (ERROR_CHARACTERS, ERROR_CHARACTERS + 1):
        provider.answer({"error": {"message": message[:length]}}, 400)
        assert user.ask("anthropic").json()["error"]["message"] == message[:length]

    assert user.requests("error") == [{"error": message[:ERROR_CHARACTERS]}] * 2


async def test_an_upstream_that_accepts_no_connection_is_given_up(monkeypatch):
    monkeypatch.setattr(connections, "CONNECT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0), backlog=0) as busy, ExitStack() as queue:
        for _ in range(3):  # once the queue is full, further attempts go unanswered
            client = queue.enter_context(socket.socket())
            client.setblocking(False)
            client.connect_ex(busy.getsockname())
        request = transport.UpstreamRequest(
            title="the provider",
            method="GET",
            root=f"http://127.0.0.1:{busy.getsockname()[1]}",
            target="/",
            headers=[],
            body=b"",
            proxy=None,
            timeout_seconds=60,
            secrets=[],
        )

        async with transport.Transport() as pools:
            with pytest.raises(connections.UpstreamSilent, match="accepted no connection") as failure:
                await pools.send(request)

    assert failure.value.status == 504


async def test_a_part_that_no_longer_fits_in_the_cache_is_scanned_again(ledger, monkeypatch):  # noqa: F811
    monkeypatch.setattr("toolledger.capture.gateway.parts.CACHED_BYTES", MIB)
    scanner_of_parts, wire, fitting = PartScanner(ledger), WIRES["anthropic"], 16

    async def body_of(number):
        raw_parts = raw_parts_of(wire, "other", [json.dumps(f"{number}".ljust(MIB // fitting - 1000)).encode()])
        [part] = await scanner_of_parts.read(wire, raw_parts, Spread())
        return part.body

    first, second, *_ = [await body_of(number) for number in range(fitting)]
    assert await body_of(0) is first

    await body_of(fitting)

    rescanned = await body_of(1)
    assert (rescanned is second, rescanned.data == second.data) == (False, True)
