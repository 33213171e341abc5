import asyncio
import gzip
import ssl
import subprocess
import zlib
from base64 import b64encode
from contextlib import asynccontextmanager, closing, suppress
from itertools import count

import brotli
import pytest
import uvloop

from toolledger.capture.incoming import UpstreamFailed, UpstreamSilent
from toolledger.capture.outgoing import UpstreamRequest
from toolledger.capture.transport import Transport
from toolledger.common import zstd

BODY = b"row " * 1_000_000
PACKED = gzip.compress(BODY)
HEAD = b"HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\n"
SIZED = HEAD + b"content-length: %d\r\n\r\n" % len(PACKED) + PACKED
CHUNKED = HEAD + b"transfer-encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(PACKED), PACKED)
OK = b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok"


def request_to(root, method="GET", **fields):
    usual = {"target": "/", "headers": [], "secrets": [], "proxy": None, "timeout_seconds": 10}
    return UpstreamRequest(title="it", method=method, root=root, **usual | fields)


@asynccontextmanager
async def serving(answer, tls=None):
    async def until_closed(reader, writer):
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError):
            await answer(reader, writer)

    async with await asyncio.start_server(until_closed, "127.0.0.1", 0, ssl=tls) as server, Transport() as transport:
        yield transport, f"127.0.0.1:{server.sockets[0].getsockname()[1]}"


def answering(heads, *responses):
    """Answers requests in turn, or hangs up for None. Each head is noted, with the number of its connection."""
    waiting, numbers = list(responses), count()

    async def answer(reader, writer):
        number = next(numbers)
        while True:
            lines = (await reader.readuntil(b"\r\n\r\n")).decode().split("\r\n")[:-2]
            headers = [(name.lower(), value) for name, value in (line.split(": ", 1) for line in lines[1:])]
            heads.append((number, lines[0], headers))
            if (response := waiting.pop(0)) is None:
                return
            writer.write(response)
            await reader.readexactly(int(dict(headers).get("content-length", 0)))

    return answer


async def body_of(transport, request, pause=0):
    incoming, body = await transport.send(request), b""
    try:
        while chunk := await incoming.next_chunk():
            body += chunk
            await asyncio.sleep(pause)
    finally:
        incoming.release()
    return body


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context, with a certificate that the transport trusts."""
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate"
    names = "-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{making} {names}".split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate"))
    return context


@pytest.fixture
def fetch(tls):
    """Reads a response from a TLS server that closes the connection as soon as it has sent it."""

    async def read(response):
        async def answer(reader, writer):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(response)

        async with serving(answer, tls) as (transport, address):
            return await body_of(transport, request_to(f"https://{address}"), pause=0.005)

    def run(response):
        with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
            return runner.run(read(response))

    return run


@pytest.mark.parametrize("response", [SIZED, CHUNKED, HEAD + b"\r\n" + PACKED], ids=["sized", "chunked", "to the end"])
def test_a_response_is_read_whole_though_its_connection_closed_first(fetch, response):
    assert fetch(response) == BODY


@pytest.mark.parametrize("size", [600_000, 2_000_000])
def test_a_long_uncompressed_response_is_read_whole_though_its_connection_closed_first(fetch, size):
    assert fetch(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n" % size + BODY[:size]) == BODY[:size]


def encoded(encoding, body):
    return b"HTTP/1.1 200 OK\r\ncontent-encoding: %b\r\ncontent-length: %d\r\n\r\n%b" % (encoding, len(body), body)


@pytest.mark.parametrize(
    ("encoding", "packed"),
    [
        (b"gzip", gzip.compress(BODY[:9]) + gzip.compress(BODY[9:])),
        (b"deflate", zlib.compress(BODY)),
        (b"zstd", zstd.compress(BODY[:9]) + zstd.compress(BODY[9:])),
        (b"br", brotli.compress(BODY, quality=1)),
    ],
    ids=["gzip", "deflate", "zstd", "br"],
)
async def test_a_compressed_response_is_unpacked_a_piece_at_a_time(encoding, packed):
    async with serving(answering([], encoded(encoding, packed), encoded(encoding, b"not so"))) as (transport, address):
        incoming, chunks = await transport.send(request_to(f"http://{address}")), []
        while not incoming.has_ended:
            chunks.append(await incoming.next_chunk())
        incoming.release()

        assert (b"".join(chunks) == BODY, max(map(len, chunks)) < 2**20) == (True, True)
        with pytest.raises(UpstreamFailed, match="cannot be decompressed"):
            await body_of(transport, request_to(f"http://{address}"))


async def test_what_came_before_a_cut_is_read_though_the_reader_was_busy():
    has_head, has_closed = asyncio.Event(), asyncio.Event()

    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n")
        await has_head.wait()
        writer.write(b"4\r\nlast\r\n")
        writer.write_eof()
        await reader.read()
        has_closed.set()

    async with serving(answer) as (transport, address):
        incoming = await transport.send(request_to(f"http://{address}"))
        has_head.set()
        await has_closed.wait()

        assert await incoming.next_chunk() == b"last"
        with pytest.raises(UpstreamFailed, match="broke off"):
            await incoming.next_chunk()
        incoming.release()


def test_a_response_that_was_cut_is_still_a_failure(fetch):
    with pytest.raises(UpstreamFailed, match="broke off"):
        fetch(SIZED[:-100])


async def test_a_malformed_chunk_fails_long_before_the_timeout_and_after_what_came_before_it():
    has_read = asyncio.Event()

    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\nok\r\n")
        await has_read.wait()
        writer.write(b"not a size\r\n")
        await reader.read()

    async with serving(answer) as (transport, address):
        incoming = await transport.send(request_to(f"http://{address}"))
        assert await incoming.next_chunk() == b"ok"
        has_read.set()

        with pytest.raises(UpstreamFailed, match="broke off"):
            await incoming.next_chunk()
        incoming.release()


def basic(login):
    return f"Basic {b64encode(login).decode()}"


async def test_a_request_carries_its_own_headers_and_only_what_http_needs():
    heads, own = [], [("x-twice", "1"), ("x-twice", "2")]

    async with serving(answering(heads, OK, OK, OK)) as (transport, address):
        for method, body in (("GET", b""), ("POST", b""), ("POST", b"{}")):
            request = request_to(f"http://{address}/base", method, target="/a%2Fb?c=%20", headers=own, body=body)
            assert await body_of(transport, request) == b"ok"

    assert [head[:2] for head in heads] == [(0, f"{m} /base/a%2Fb?c=%20 HTTP/1.1") for m in ("GET", "POST", "POST")]
    sent = [sorted(header for header in headers if header[0] != "accept-encoding") for *_, headers in heads]
    usual = [("host", address), *own]
    assert sent == [usual, [("content-length", "0"), *usual], [("content-length", "2"), *usual]]


async def test_a_line_break_in_a_header_is_never_sent():
    heads = []

    async with serving(answering(heads, OK)) as (transport, address):
        with pytest.raises(ValueError, match="injection"):
            await transport.send(request_to(f"http://{address}", headers=[("x-key", "a\r\nx-other: b")]))

    assert heads == []


@pytest.mark.parametrize(
    ("method", "response", "body"),
    [
        ("POST", b"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n" + OK, b"ok"),
        ("HEAD", OK.removesuffix(b"ok"), b""),
        ("DELETE", b"HTTP/1.1 204 No Content\r\n\r\n", b""),
    ],
)
async def test_a_head_without_a_body_leaves_the_connection_fit_for_the_next_request(method, response, body):
    heads = []

    async with serving(answering(heads, response, OK)) as (transport, address):
        assert await body_of(transport, request_to(f"http://{address}", method)) == body
        assert await body_of(transport, request_to(f"http://{address}")) == b"ok"

    assert [number for number, *_ in heads] == [0, 0]


async def test_a_connection_with_an_unread_response_is_not_used_again():
    heads = []

    async with serving(answering(heads, OK[:-1], OK)) as (transport, address):
        (await transport.send(request_to(f"http://{address}"))).release()
        assert await body_of(transport, request_to(f"http://{address}")) == b"ok"

    assert [number for number, *_ in heads] == [0, 1]


async def test_a_refusal_is_heard_from_a_server_that_reads_no_more_of_the_request():
    is_over = asyncio.Event()

    async def refuse(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(OK.replace(b"200 OK", b"413 Too Large"))
        await is_over.wait()

    async with serving(refuse) as (transport, address):
        for _ in range(2):
            assert await body_of(transport, request_to(f"http://{address}", "POST", body=8 * BODY)) == b"ok"
        is_over.set()


@pytest.mark.parametrize("sent", [b"", OK[:-1]], ids=["before the head", "in the body"])
async def test_silence_ends_a_request(sent):
    async with serving(answering([], sent)) as (transport, address):
        with pytest.raises(UpstreamSilent, match=r"was silent for 0\.1 s"):
            await body_of(transport, request_to(f"http://{address}", timeout_seconds=0.1))


async def test_a_proxy_gets_the_whole_address_and_its_own_login():
    heads = []

    async with serving(answering(heads, OK, OK)) as (transport, proxy):
        request = request_to("http://me:mine@127.0.0.1:9", target="/a?b", proxy=f"http://proxy:secret@{proxy}")
        assert [await body_of(transport, request) for _ in range(2)] == [b"ok", b"ok"]

    for _, line, headers in heads:
        assert line == "GET http://127.0.0.1:9/a?b HTTP/1.1"
        assert {("proxy-authorization", basic(b"proxy:secret")), ("authorization", basic(b"me:mine"))} < set(headers)


async def test_tls_passes_a_proxy_in_a_tunnel_and_neither_end_sees_the_others_credential(tls):
    connects, heads = [], []

    async def tunnel(reader, writer):
        connects.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await writer.start_tls(tls)
        await answering(heads, OK, OK)(reader, writer)

    async with serving(tunnel) as (transport, proxy):
        request = request_to("https://127.0.0.1:9", headers=[("x-key", "mine")], proxy=f"http://proxy:secret@{proxy}")
        assert [await body_of(transport, request) for _ in range(2)] == [b"ok", b"ok"]

    [connect] = connects
    assert connect.startswith("CONNECT 127.0.0.1:9 ")
    assert (basic(b"proxy:secret") in connect, "mine" in connect) == (True, False)
    assert [(line, sorted(dict(headers))) for _, line, headers in heads] == 2 * [
        ("GET / HTTP/1.1", ["accept-encoding", "host", "x-key"])
    ]


async def test_only_a_request_that_may_be_repeated_is_sent_again_when_its_connection_was_just_closed():
    heads = []

    async with serving(answering(heads, OK, None, OK, None)) as (transport, address):
        for method in ("GET", "DELETE"):
            assert await body_of(transport, request_to(f"http://{address}", method)) == b"ok"
        with pytest.raises(UpstreamFailed, match="could not be reached"):
            await body_of(transport, request_to(f"http://{address}", "POST"))

    assert [line.split()[0] for _, line, _ in heads] == ["GET", "DELETE", "DELETE", "POST"]


async def test_neither_a_slow_reader_nor_an_idle_connection_counts_as_silence(monkeypatch):
    monkeypatch.setattr("toolledger.capture.transport.LOCAL_IDLE_SECONDS", 30)
    packed = gzip.compress(BODY[:900_000])
    long = b"HTTP/1.1 103 Early Hints\r\n\r\n" + HEAD + b"content-length: %d\r\n\r\n" % len(packed) + packed

    async with serving(answering([], long, OK)) as (transport, address):
        request = request_to(f"http://{address}", "POST", timeout_seconds=0.5)
        assert await body_of(transport, request, pause=0.6) == BODY[:900_000]
        assert await body_of(transport, request) == b"ok"
