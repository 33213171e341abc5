import asyncio
import gzip
import ssl
import subprocess

import aiohttp.connector
import pytest
import uvloop

from toolledger.capture.incoming import UpstreamFailed
from toolledger.capture.outgoing import UpstreamRequest
from toolledger.capture.transport import Transport

BODY = b"row " * 1_000_000
PACKED = gzip.compress(BODY)
HEAD = b"HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\n"
SIZED = HEAD + b"content-length: %d\r\n\r\n" % len(PACKED) + PACKED
CHUNKED = HEAD + b"transfer-encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(PACKED), PACKED)


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Reads a response from a TLS server that closes the connection as soon as it has sent it."""
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate"
    names = "-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{making} {names}".split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    trust = ssl.create_default_context(cafile=tmp_path / "certificate")
    monkeypatch.setattr(aiohttp.connector, "_SSL_CONTEXT_VERIFIED", trust)

    async def read(response):
        async def answer(reader, writer):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(response)
            writer.close()

        async with await asyncio.start_server(answer, "127.0.0.1", 0, ssl=tls) as server, Transport() as transport:
            root = f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            request = UpstreamRequest(
                title="it", method="GET", root=root, target="/", headers=[], secrets=[], proxy=None, timeout_seconds=10
            )
            incoming, body = await transport.send(request), b""
            try:
                while chunk := await incoming.next_chunk():
                    body += chunk
                    await asyncio.sleep(0.005)
            finally:
                incoming.release()
            return body

    def run(response):
        with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
            return runner.run(read(response))

    return run


@pytest.mark.parametrize("response", [SIZED, CHUNKED, HEAD + b"\r\n" + PACKED], ids=["sized", "chunked", "to the end"])
def test_a_response_is_read_whole_though_its_connection_closed_first(fetch, response):
    assert fetch(response) == BODY


def test_a_response_that_was_cut_is_still_a_failure(fetch):
    with pytest.raises(UpstreamFailed, match="broke off"):
        fetch(SIZED[:-100])


async def test_a_malformed_chunk_fails_at_once_after_what_came_before_it():
    has_read = asyncio.Event()

    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\nok\r\n")
        await has_read.wait()
        writer.write(b"not a size\r\n")
        await reader.read()
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server, Transport() as transport:
        root = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        request = UpstreamRequest(
            title="it", method="GET", root=root, target="/", headers=[], secrets=[], proxy=None, timeout_seconds=10
        )
        incoming = await transport.send(request)
        assert await incoming.next_chunk() == b"ok"
        has_read.set()

        with pytest.raises(UpstreamFailed, match="broke off"):
            await incoming.next_chunk()
        incoming.release()
