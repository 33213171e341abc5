"""The limits on what waits on a user's machine, at their real values."""

import json
import shutil
import socket

from tests.support.caps import within_the_cap_on_memory  # noqa: F401
from tests.support.hooks import shell_call
from tests.support.machine import Machine
from tests.support.processes import eventually
from toolledger.laptop.spool import Report, Spool, drain
from toolledger.laptop.spool.storage import MAX_SEALED_BYTES, MAX_SPOOL_BYTES
from toolledger.sdk.courier import MAX_HELD_BYTES, Courier
from toolledger.web.exchange import MAX_BODY_BYTES

HOOKS = "/hooks/claude-code"


def padded(call_id, size=0):
    return json.dumps(shell_call(call_id)).encode().ljust(size)


def recorded(server, workspace):
    return sorted(id for (id,) in server.sql("SELECT tool_use_id FROM tool_calls WHERE workspace = $1", workspace))


def test_a_spool_takes_reports_up_to_its_last_block(tmp_path):
    spool, quarter = Spool(str(tmp_path)), MAX_SPOOL_BYTES // 4

    kept = [spool.add(bytes(size), 1) for size in (quarter, quarter, quarter, quarter - 4096, 4097, 1, 1)]

    assert (kept, spool.lost()) == ([True, True, True, True, False, True, False], 2)
    for name in spool.waiting():
        spool.remove(name)


def test_the_largest_request_can_wait_sealed_and_is_delivered(tmp_path, server, workspace):
    machine = Machine(tmp_path)
    machine.connect("claude-code", server, server.token(workspace=workspace))
    spool, report = Spool(machine.connection.spool), Report(HOOKS, padded("largest", MAX_BODY_BYTES))

    assert spool.add(report.sealed(machine.connection.public_key), report.at)
    assert not spool.add(bytes(MAX_SEALED_BYTES + 1), report.at)
    drain(machine.connection)

    assert eventually(lambda: recorded(server, workspace)) == ["largest"]


def test_reports_in_memory_before_a_server_is_known(tmp_path, server, workspace, monkeypatch, caplog):
    machine, last = Machine(tmp_path), padded("last")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("toolledger.sdk.courier.RETRY_SECONDS", 0.05)
    courier = Courier(server.url, None)

    courier.report(HOOKS, padded("first", MAX_HELD_BYTES - len(last)))
    courier.report(HOOKS, last + b" ")
    assert caplog.text.count("no more reports fit in memory") == 1
    courier.report(HOOKS, last)
    assert caplog.text.count("no more reports fit in memory") == 1

    machine.connect("claude-code", server, server.token(workspace=workspace))
    eventually(lambda: recorded(server, workspace) == ["first", "last"])


def test_a_hook_waits_neither_for_input_that_never_ends_nor_for_a_server_that_never_answers(tmp_path, server):
    machine = Machine(tmp_path)
    machine.connect("claude-code", server, server.token())
    shutil.rmtree(server.data_dir / "connections")  # or the server would collect the report itself
    saved = tmp_path / ".toolledger" / "connection.json"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        saved.write_text(saved.read_text().replace(server.url, f"http://127.0.0.1:{silent.getsockname()[1]}"))

        with machine.start_hook("claude-code") as unfed:
            assert machine.hook("claude-code", shell_call("unanswered")) == {}
            assert (unfed.wait(60), unfed.stdout.read()) == (0, "{}\n")
            assert "standard input was still open" in unfed.stderr.read()

    assert len(Spool(machine.connection.spool).waiting()) == 1
