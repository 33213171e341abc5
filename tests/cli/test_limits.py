"""The limits of the commands that read a user's files, at the limit and one past it."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

from tests.support.caps import within_the_cap_on_memory  # noqa: F401
from tests.support.machine import Machine
from tests.support.transcripts import files_of, read
from toolledger.cli import uploading
from toolledger.cli.check_tools import MAX_FILE_BYTES
from toolledger.cli.import_ import MAX_FAULTS_SHOWN
from toolledger.common.errors import ToolledgerError
from toolledger.laptop.transcripts.entries import MAX_BATCH_ENTRIES, MAX_LINE_BYTES, ImportReceipt

TRANSCRIPT = files_of("claude-code/mcp_error")[0].read_bytes()
TAKEN = msgspec.json.encode(ImportReceipt(0, []))


def test_a_file_for_check_tools(tmp_path):
    machine, file = Machine(tmp_path), tmp_path / "tools.json"

    file.write_bytes(json.dumps([{"name": "f"}]).encode().ljust(MAX_FILE_BYTES))
    machine.run("check-tools", file)
    with file.open("ab") as longer:
        longer.write(b" ")
    assert "larger than" in machine.run("check-tools", file, status=2)
    file.unlink()


def test_a_line_of_a_transcript():
    def faults_with(size):
        return read(b"{}".ljust(size - 1) + b"\n" + TRANSCRIPT)[1]

    assert faults_with(MAX_LINE_BYTES) == {}
    assert faults_with(MAX_LINE_BYTES + 1) == {1: "the line is over the limit of 60 MiB"}


@pytest.mark.parametrize("faults", [MAX_FAULTS_SHOWN, MAX_FAULTS_SHOWN + 1, 100 * MAX_FAULTS_SHOWN])
def test_faults_printed_for_one_file(server, workspace, tmp_path, faults):
    (file := tmp_path / "a.jsonl").write_bytes(b"{\n" * faults + TRANSCRIPT)

    output = Machine(tmp_path).run("import", file, "--url", server.url, "--token", server.token(workspace=workspace))

    assert output.count("not valid JSON") == MAX_FAULTS_SHOWN
    assert output.count("only counted") == (faults > MAX_FAULTS_SHOWN)
    assert f"Left out {faults:,} lines" in output


class TakesEverything(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.batches.append(self.rfile.read(int(self.headers["content-length"])).splitlines())
        self.send_response(200)
        self.end_headers()
        self.wfile.write(TAKEN)


@pytest.fixture
def receiver():
    with HTTPServer(("127.0.0.1", 0), TakesEverything) as receiver:
        receiver.batches = []
        threading.Thread(target=receiver.serve_forever, args=(0.01,), daemon=True).start()
        yield receiver
        receiver.shutdown()


def upload(url, sizes):
    lines = (uploading.Line(Path("a.jsonl"), 1, b"x" * size, False) for size in sizes)
    return uploading.upload(SimpleNamespace(url=url, token="any"), lines, print)


HALF = uploading.BATCH_BYTES // 2


@pytest.mark.parametrize(
    ("sizes", "batches"),
    [
        ([1] * MAX_BATCH_ENTRIES, [MAX_BATCH_ENTRIES]),
        ([1] * (MAX_BATCH_ENTRIES + 1), [1, MAX_BATCH_ENTRIES]),
        ([HALF, HALF - 1], [2]),
        ([HALF, HALF], [1, 1]),
        ([1, 4 * HALF, 1], [1, 1, 1]),
    ],
)
def test_a_batch(receiver, sizes, batches):
    assert upload(f"http://127.0.0.1:{receiver.server_port}", sizes).recorded == len(sizes)
    assert sorted(map(len, receiver.batches)) == batches


def test_a_server_that_never_answers_a_batch_is_given_up(monkeypatch):
    monkeypatch.setattr(uploading, "ANSWER_SECONDS", 0.02)
    monkeypatch.setattr(uploading, "RETRY_PAUSES", (0, 0))

    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(ToolledgerError, match="does not answer"):
        upload(f"http://127.0.0.1:{silent.getsockname()[1]}", [1])
