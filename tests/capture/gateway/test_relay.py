import gzip
import hashlib
import json
import socket
import threading
import zlib
from contextlib import ExitStack

import brotli
import httpx
import pytest
from backports import zstd

from tests.support import streams as s
from tests.support.processes import eventually
from tests.support.provider import ABORT, HANG, RESET
from toolledger.web.exchange import MAX_BODY_BYTES
from toolledger.web.memory import LARGE_BYTES, LARGE_POOL_BYTES
from toolledger.wires.table import WIRES

CALL = ("c1", "weather", '{"city":"東京🙂"}')
CUT = [
    s.anthropic_around()[0],
    *s.anthropic_call(0, *CALL),
    *s.anthropic_call(1, "c2", "read", '{"path":"/sr', stop=False),
]


def read_up_to(chunks, size):
    received = b""
    while len(received) < size:
        received += next(chunks)
    return received


def calls_of(request):
    return [(call["toolUseId"], call["input"], call["incomplete"]) for call in request["toolCalls"]]


@pytest.mark.parametrize("wire", WIRES)
def test_a_stream_that_comes_a_byte_at_a_time_is_relayed_and_recorded_exactly(wire, provider, user):
    stream = b": keep-alive\n\n" + b"".join(s.STREAMS[wire]("Hi.", CALL))
    provider.stream(*(bytes([byte]) for byte in stream))

    answer = user.ask(wire, stream=True)

    [request] = user.requests()
    assert answer.content == stream
    assert answer.headers["x-toolledger-request-id"] == request["id"]
    assert calls_of(request) == [("c1", {"city": "東京🙂"}, False)]
    assert request["status"] == "COMPLETED"


@pytest.mark.parametrize("wire", WIRES)
def test_bytes_go_out_at_once_and_the_last_frame_only_after_the_commit(wire, provider, user):
    *frames, last = s.STREAMS[wire]("Hi.", CALL)
    head, more = b"".join(frames) + last[:3], threading.Event()
    provider.stream(head, more, last[3:], HANG)

    with user.open(wire) as response:
        chunks = response.iter_raw()
        assert read_up_to(chunks, len(head)) == head
        assert user.requests() == []
        more.set()
        assert read_up_to(chunks, len(last) - 3) == last[3:]
        assert [(request["status"], request["toolCallCount"]) for request in user.requests()] == [("COMPLETED", 1)]
    assert provider.received[0].closed.wait(20)


def test_white_space_that_keeps_a_whole_response_alive_goes_out_at_once(provider, user):
    more, body = threading.Event(), json.dumps(s.chat_whole("Hi.", CALL)).encode()
    provider.stream(b"\n", more, body[:9], body[9:], headers={"content-type": "application/json"})

    with user.open("chat", stream=False) as response:
        chunks = response.iter_raw()
        assert next(chunks) == b"\n"
        more.set()
        assert b"".join(chunks) == body
    assert user.requests()[0]["toolCallCount"] == 1


def test_geminis_stream_without_sse_is_relayed_as_it_comes(provider, user):
    more, first = threading.Event(), b"[" + json.dumps(s.gemini_event({"functionCall": {"name": "f"}})).encode()
    rest = b",\r\n" + json.dumps(s.gemini_event(finish="STOP")).encode() + b"]"
    provider.stream(first, more, rest, headers={"content-type": "application/json"})
    path = f"/v1beta/models/{s.GEMINI}:streamGenerateContent?key={user.token}&a=1"

    with user.server.http.stream("POST", path, json=s.gemini_history()) as response:
        chunks = response.iter_raw()
        assert read_up_to(chunks, len(first)) == first
        more.set()
        assert b"".join(chunks) == rest
    assert provider.received[0].path.endswith(":streamGenerateContent?a=1")
    assert user.requests("status toolCallCount") == [{"status": "COMPLETED", "toolCallCount": 1}]


def test_unknown_headers_and_fields_pass_both_ways(provider, user):
    body = b'{ "model":"m", "messages":[], "brand_new": {"n": 1.10} }'
    beta = "sample-one-2030-01-01,sample-two-2030-02-02"
    provider.answer(
        s.anthropic_whole("Hi."), headers={"anthropic-ratelimit-tokens-remaining": "5", "set-cookie": "a=b"}
    )

    answer = user.post("/v1/messages?beta=true", body, {"anthropic-beta": beta, "x-new": "1", "cookie": "session=1"})

    [sent] = provider.received
    assert (sent.path, sent.body, sent.headers["anthropic-beta"], sent.headers["x-new"]) == (
        "/v1/messages?beta=true",
        body,
        beta,
        "1",
    )
    assert "cookie" not in sent.headers
    assert answer.headers["anthropic-ratelimit-tokens-remaining"] == "5"
    assert "set-cookie" not in answer.headers
    assert user.requests()[0]["preparedBodySha256"] == hashlib.sha256(body).hexdigest()


@pytest.mark.parametrize("body", [b'{"error": {"message": "slow down"}}', b"<html>slow down</html>"])
def test_a_providers_error_passes_through_and_is_recorded(body, provider, user):
    provider.answer(body, 429, {"retry-after": "7"})

    answer = user.ask("anthropic", stream=True)

    [request] = user.requests()
    assert (answer.status_code, answer.content, answer.headers["retry-after"]) == (429, body, "7")
    assert (request["status"], request["httpStatus"]) == ("FAILED", 429)
    assert "slow down" in request["error"]


def test_geminis_error_reaches_a_messages_client_in_its_own_format(provider, user):
    provider.answer({"error": {"code": 404, "message": "models/gemini-0 is not found", "status": "NOT_FOUND"}}, 404)

    answer = user.ask("anthropic", model="gemini-0", stream=True)

    assert (answer.status_code, answer.json()["error"]["type"]) == (404, "not_found_error")
    assert "gemini-0 is not found" in user.requests()[0]["error"]


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [("gzip", gzip.compress), ("deflate", zlib.compress), ("zstd", zstd.compress), ("br", brotli.compress)],
)
def test_a_compressed_request_goes_on_as_it_came_and_is_recorded_unpacked(encoding, compress, provider, user):
    path, body = s.request_to("responses")
    packed = compress(json.dumps(body).encode())
    provider.answer(
        gzip.compress(json.dumps(s.responses_whole("Hi.", CALL)).encode()), headers={"content-encoding": "gzip"}
    )

    answer = user.post(path, packed, {"content-encoding": encoding})
    cut = user.post(path, packed[:-6], {"content-encoding": encoding})

    assert (provider.received[0].body, provider.received[0].headers["content-encoding"]) == (packed, encoding)
    assert answer.json() == s.responses_whole("Hi.", CALL)
    assert [(one["requestBody"]["body"], one["toolCallCount"]) for one in user.requests()] == [(body, 1)]
    assert (cut.status_code, cut.json()["error"]["message"]) == (
        400,
        f"the request body is not one whole {encoding} stream",
    )


def test_a_request_that_unpacks_past_the_limit_is_refused(provider, user):
    answer = user.post("/v1/messages", zstd.compress(bytes(65 << 20)), {"content-encoding": "zstd"})

    assert (answer.status_code, answer.json()["error"]["type"]) == (413, "request_too_large")


def test_a_client_that_hangs_up_leaves_a_true_record_and_closes_the_provider(provider, user):
    provider.stream(*CUT, HANG)

    with user.open("anthropic") as response:
        read_up_to(response.iter_raw(), len(b"".join(CUT)))

    assert provider.received[0].closed.wait(20)
    [request] = eventually(user.requests)
    assert (request["status"], request["error"]) == ("INTERRUPTED", "the client hung up")
    assert calls_of(request) == [("c1", {"city": "東京🙂"}, False), ("c2", '{"path":"/sr', True)]


@pytest.mark.parametrize("padding", [0, 70_000, 1_000_000])
def test_a_client_that_gives_up_before_any_answer_is_recorded_too(provider, user, padding):
    provider.stream(HANG, status=None)
    body = s.anthropic_history() | {"system": "word " * (padding // 5)}

    with pytest.raises(httpx.ReadTimeout):
        user.server.http.post("/v1/messages", json=body, headers={"x-api-key": user.token}, timeout=1)

    assert provider.received[0].closed.wait(20)
    assert eventually(lambda: user.requests("status httpStatus")) == [{"status": "INTERRUPTED", "httpStatus": None}]


def test_a_providers_reset_reaches_the_client_as_a_reset(provider, user):
    has_begun = threading.Event()
    provider.stream(*CUT, has_begun, ABORT)

    with user.open("anthropic") as response:
        chunks = response.iter_raw()
        next(chunks)
        has_begun.set()
        with pytest.raises(httpx.ReadError, match="reset"):
            list(chunks)

    assert user.requests("status") == [{"status": "INTERRUPTED"}]


def test_a_provider_that_breaks_off_cuts_the_client_off_after_all_that_it_sent(provider, user):
    provider.stream(*CUT, RESET)
    received = []

    with pytest.raises(httpx.RemoteProtocolError), user.open("anthropic") as response:
        received.extend(response.iter_raw())

    [request] = user.requests()
    assert b"".join(received) == b"".join(CUT)
    assert "broke off" in request["error"]
    assert (request["status"], [call[2] for call in calls_of(request)]) == ("INTERRUPTED", [False, True])


@pytest.mark.parametrize(
    ("chunks", "status"),
    [
        (CUT, "INTERRUPTED"),
        ([b"data: \xff{\n\n", b"<html>"], "FAILED"),
        ([*CUT, WIRES["anthropic"].error_frame(529, "Overloaded")], "FAILED"),
        ([b"data: {oops\n\n", *s.anthropic_stream("Hi.")], "COMPLETED"),
    ],
)
def test_a_malformed_stream_is_relayed_as_it_is_and_its_record_says_so(chunks, status, provider, user):
    provider.stream(*chunks)

    assert user.ask("anthropic", stream=True).content == b"".join(chunks)
    [request] = user.requests()
    assert (request["status"], bool(request["error"])) == (status, True)


def test_a_websocket_attempt_gets_426(user):
    upgrade = {
        "connection": "Upgrade",
        "upgrade": "websocket",
        "sec-websocket-version": "13",
        "sec-websocket-key": "A" * 22 + "==",
    }

    assert user.server.http.get("/v1/responses", headers=upgrade).status_code == 426


def test_a_route_can_rename_the_model(provider, user):
    provider.answer(s.anthropic_whole("Hi."))

    user.ask("anthropic", model="fast")

    assert provider.received[0].json() == s.anthropic_history() | {"model": "claude-haiku-4-5"}
    assert user.requests()[0]["preparedBodySha256"] == hashlib.sha256(provider.received[0].body).hexdigest()


def test_a_full_gateway_refuses_at_once_and_recovers(provider, user):
    head = f"POST /v1/messages HTTP/1.1\r\nhost: 127.0.0.1\r\nx-api-key: {user.token}\r\n"

    def large():
        return user.post("/v1/messages", b"[]" + b" " * LARGE_BYTES)

    with ExitStack() as uploads:
        for _ in range(LARGE_POOL_BYTES // MAX_BODY_BYTES):
            upload = uploads.enter_context(socket.create_connection(("127.0.0.1", user.server.port)))
            upload.sendall(f"{head}content-length: {MAX_BODY_BYTES}\r\n\r\n".encode())
        eventually(lambda: large().status_code == 503)
        assert (large().headers["retry-after"], large().json()["type"]) == ("2", "error")

    eventually(lambda: large().status_code == 400)
    assert provider.received == []
