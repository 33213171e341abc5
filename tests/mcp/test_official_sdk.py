"""The official client and server, in both eras of the protocol, with the tap, the wrapper or the SDK between them."""

import asyncio
import json
import subprocess
import sys

import pytest
from mcp import MCPError
from mcp.types import ElicitResult

from tests.mcp.agent import ERAS, STAMP, Agent, answer, call, uri_in
from tests.support.machine import Machine
from tests.support.processes import eventually
from tests.support.server import TOOLLEDGER
from tests.support.shop import order

SOURCES = {"tap": "PROXY", "wrap": "PROXY", "sdk": "IN_PROCESS"}


async def agree(*_):
    return ElicitResult(action="accept", content={"agreed": True})


async def cancel_a_wait(client):
    began = asyncio.Event()

    async def on_progress(*_):
        began.set()

    waiting = asyncio.create_task(client.call_tool("wait", progress_callback=on_progress))
    await began.wait()
    waiting.cancel()
    await asyncio.wait([waiting])


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("how", SOURCES)
async def test_each_call_is_one_true_row(agent, shop, tmp_path, how, era):
    options = {"mode": era, "elicitation_callback": agree}
    async with agent.client("shop", **options) if how == "tap" else agent.local(how, tmp_path, **options) as client:
        large = await client.call_tool("declared_orders", {"count": 6000})
        echoed = await client.call_tool("echo", {"text": "東京🙂"})
        confirmed = await client.call_tool("confirm")
        failed = await client.call_tool("fail")
        denied = await client.call_tool("echo", {"text": "forbidden"})
        await cancel_a_wait(client)
        await asyncio.to_thread(agent.outcomes, 6)
    rows = agent.rows()

    assert (echoed.content[0].text, confirmed.content[0].text) == ("echo: 東京🙂", "agreed: True")
    assert (large.is_error, failed.is_error, denied.is_error) == (False, True, True)
    assert json.loads(agent.read(uri_in(large.content[0].text)))["structured_content"]["rows"][-1] == order(5999)
    assert [(row["tool"], outcome) for row, outcome in zip(rows, agent.outcomes(), strict=True)] == [
        *[("declared_orders", "SUCCEEDED")] * 2,
        ("echo", "SUCCEEDED"),
        ("confirm", "SUCCEEDED"),
        ("fail", "FAILED"),
        ("echo", None),
        ("wait", "CANCELLED"),
    ]
    assert (rows[2]["execution"]["id"], rows[2]["execution"]["source"]) == (echoed.meta[STAMP], SOURCES[how])
    assert [row["decision"]["verdict"] for row in rows[2:]] == ["ALLOW", "ALLOW", "ALLOW", "DENY", "ALLOW"]


async def test_each_client_keeps_its_own_session_though_they_use_the_same_ids(agent, shop):
    async with agent.client("shop", mode="legacy") as one, agent.client("shop", mode="legacy") as other:
        counts = [(await client.call_tool("increment")).content[0].text for client in (one, other, one, one)]

    assert counts == ["1", "1", "2", "3"]
    assert len({row["execution"]["id"] for row in agent.rows()}) == 4


async def test_a_recorded_server_behind_the_tap_joins_exactly_and_overflows_once(agent, run_shop, ports, tmp_path):
    with run_shop(ports["recorded"], "--record", **agent.variables(tmp_path)):
        async with agent.client("recorded") as client:
            await client.call_tool("echo", {"text": "a"})
            await client.call_tool("orders", {"count": 10_000})

    small, *large = agent.rows()
    [parent], [child] = ([row for row in large if bool(row["parentId"]) is is_child] for is_child in (False, True))
    for row in (small, parent):
        assert {sighting["vantage"] for sighting in row["sightings"]} == {"IN_PROCESS", "PROXY"}
        assert row["correlation"] == "EXACT"
    assert (child["parentId"], child["artifact"]["rowCount"]) == (parent["id"], 10_000)


async def test_the_wrapper_takes_its_budgets_from_the_servers_config(agent, tmp_path):
    async with agent.local("wrap", tmp_path) as client:
        result = await client.call_tool("orders", {"count": 500})

    assert result.structured_content["row_count"] == 500


async def test_a_wrapped_server_that_dies_leaves_a_failed_row(agent, tmp_path):
    async with agent.local("wrap", tmp_path) as client:
        with pytest.raises(MCPError):
            await client.call_tool("crash")

    assert agent.outcomes(1) == ["FAILED"]


def wrap(agent, home, program, lines):
    command = [*TOOLLEDGER, "mcp", "wrap", "--", sys.executable, "-c", program]
    return subprocess.run(command, input=lines, env=agent.variables(home), capture_output=True, timeout=100)


def test_the_wrapper_passes_on_other_lines_errors_and_the_exit_status_but_not_our_token(agent, tmp_path):
    lines = b'\xef\xbb\xbf{"jsonrpc": "2.0",  "method": "ping", "id": 1}\r\n\nnot json\n{"cut":'
    program = "import os, sys; os.write(1, sys.stdin.buffer.read()); print(os.environ, file=sys.stderr); sys.exit(3)"

    done = wrap(agent, tmp_path, program, lines)

    assert (done.stdout, done.returncode) == (lines, 3)
    assert str(tmp_path).encode() in done.stderr
    assert agent.token.encode() not in done.stderr


def test_the_wrapper_records_a_call_that_is_answered_after_its_input_has_closed(agent, tmp_path):
    program = f"import sys; sys.stdin.read(); print({json.dumps(answer())!r})"

    done = wrap(agent, tmp_path, program, json.dumps(call()).encode() + b"\n")

    assert json.loads(done.stdout)["result"]["_meta"][STAMP] == agent.rows()[0]["execution"]["id"]


def test_a_wrapper_that_is_killed_leaves_its_calls_row_and_no_server(agent, tmp_path):
    stuck = "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(input(), flush=True); signal.pause()"
    command, pipe = [*TOOLLEDGER, "mcp", "wrap", "--", sys.executable, "-c", stuck], subprocess.PIPE
    with subprocess.Popen(command, env=agent.variables(tmp_path), stdin=pipe, stdout=pipe, stderr=pipe) as wrapper:
        wrapper.stdin.write(json.dumps(call("wire_money")).encode() + b"\n")
        wrapper.stdin.flush()
        wrapper.stdout.readline()

        wrapper.kill()

        wrapper.communicate(timeout=60)  # the server holds standard error open for as long as it lives
    assert [(row["tool"], row["execution"]) for row in agent.rows(1)] == [("wire_money", None)]


def test_the_wrapper_passes_on_no_call_that_is_denied_without_an_id_or_cannot_be_read(agent, tmp_path):
    nameless = json.dumps({"method": "tools/call", "params": call(text="forbidden")["params"]})
    deep = json.dumps(call(text="HERE")).replace('"HERE"', "[" * 300 + "]" * 300)

    done = wrap(agent, tmp_path, "import sys; sys.stderr.write(sys.stdin.read())", f"{nameless}\n{deep}\n".encode())

    assert (b"tools/call" in done.stderr, json.loads(done.stdout)["id"], b"cannot judge" in done.stdout) == (
        False,
        1,
        True,
    )
    assert [row["decision"]["verdict"] for row in agent.rows()] == ["DENY"]


def test_a_command_that_cannot_run_is_named(tmp_path):
    assert "cannot run no-such-server" in Machine(tmp_path).run("mcp", "wrap", "--", "no-such-server", status=1)


@pytest.mark.slow
async def test_with_toolledger_stopped_tools_answer_and_their_reports_arrive_later_once(start_server, tmp_path):
    server, machine = start_server(), Machine(tmp_path / "connected")
    agent = Agent(server, "default")
    machine.connect("pi", server, agent.token)
    async with agent.local("wrap", tmp_path / "named"):
        await asyncio.to_thread(eventually, lambda: list((tmp_path / "named").rglob("*.json")))
    server.stop()

    async with agent.local("wrap sdk", None, machine.env) as client:
        small = await client.call_tool("echo", {"text": "words in the clear"})
    async with agent.local("wrap", tmp_path / "named") as client:
        large = await client.call_tool("orders", {"count": 20_000})
    async with agent.local("sdk", tmp_path / "never connected") as client:
        await client.call_tool("fail")
        on_disk = b"".join(path.read_bytes() for path in tmp_path.rglob("*.sealed"))
        server.start()
        await asyncio.to_thread(agent.outcomes, 3)
    eventually(lambda: not list(tmp_path.rglob("*.sealed")))
    rows = agent.rows()

    assert small.content[0].text == "echo: words in the clear"
    assert on_disk
    assert b"in the clear" not in on_disk
    told = large.model_dump_json()
    assert all(words in told for words in ("result_persistence_failed", "did run", "toolledger did not answer"))
    assert "toolledger://" not in told
    assert [(row["tool"], len(row["sightings"])) for row in rows] == [("echo", 4), ("orders", 2), ("fail", 2)]
    assert json.loads(agent.read(rows[1]["artifact"]["uri"]))["items"][-1] == order(19_999)


def test_importing_the_sdk_loads_no_server_side_and_no_heavy_library():
    program = "import sys, toolledger.sdk; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()

    heavy = {
        "toolledger.store",
        "toolledger.record.ledger",
        "toolledger.web",
        "toolledger.rules.scanning",
        "aiohttp",
        "jsonschema",
    }
    assert heavy.isdisjoint(loaded)
