"""Agents on real frameworks, set up by environment variables and their usual instrumentation alone."""

import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest

from live.laptop import INSTALLED, RUN_SECONDS
from live.model import Call

BIN = INSTALLED / "agents/bin"
SECRET = "ghp_" + "R7mK2pXw9LqT4vNc8ZsB3hJd6YfG1aUe5WoI"
FIND, CANCEL = Call("find_order", {"number": 7, "detail": "all"}), Call("cancel_order", {"reference": "x9"})
INSTRUMENTATIONS = {"openai_agents": "openai_agents", "langchain": "langchain", "pydantic_ai": None}


@pytest.fixture(params=INSTRUMENTATIONS)
def run_agent(request, server, workspace, model, proxy, tmp_path):
    def run_agent(*turns, through_gateway=False, **variables):
        token = server.token(workspace=workspace)
        unused = {name for name in INSTRUMENTATIONS.values() if name} - {request.param}
        env = {
            "HOME": str(tmp_path),
            "PATH": str(BIN),
            "HTTPS_PROXY": proxy.url,
            "OPENAI_BASE_URL": f"{server.url if through_gateway else model.url}/v1",
            "OPENAI_API_KEY": token if through_gateway else "the-developers-own-key",
            "SESSION": "order-7",
            "OTEL_SERVICE_NAME": "clerk",
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"{server.url}/otlp",
            "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
            "OTEL_EXPORTER_OTLP_HEADERS": f"authorization={quote(f'Bearer {token}')}",
            "OTEL_PYTHON_DISABLED_INSTRUMENTATIONS": ",".join(unused),
        }
        model.play(*turns)
        command = [BIN / "opentelemetry-instrument", "python", Path(__file__).parent / f"agents/on_{request.param}.py"]
        run = subprocess.run(command, env=env | variables, capture_output=True, text=True, timeout=RUN_SECONDS)
        assert (run.returncode, run.stdout.strip()) == (0, "Done."), run.stderr[-3000:]
        assert "export" not in run.stderr.lower(), run.stderr[-3000:]

    return run_agent


@pytest.mark.parametrize("through_gateway", [False, True], ids=["direct", "gateway"])
def test_each_call_and_each_model_request_counts_once(run_agent, calls, expect_requests, through_gateway):
    run_agent(FIND, FIND, CANCEL, through_gateway=through_gateway)

    found = calls()
    assert [(call["tool"], call["input"], call["ran"], call["failed"]) for call in found] == [
        (asked.name, asked.input, "YES", asked is CANCEL) for asked in (FIND, FIND, CANCEL)
    ]
    assert "shipped" in str(found[0]["artifact"])
    assert [call["seen"] for call in found] == [{"TELEMETRY", "GATEWAY"} if through_gateway else {"TELEMETRY"}] * 3
    assert {(call["client"], call["sessionId"]) for call in found} == {("clerk", "order-7")}
    expect_requests(4)


def test_spans_that_come_one_by_one_and_compressed_give_the_same(run_agent, calls, expect_requests):
    find = Call("find_order", {"number": 7, "detail": SECRET})

    run_agent(find, CANCEL, OTEL_BSP_MAX_EXPORT_BATCH_SIZE="1", OTEL_EXPORTER_OTLP_COMPRESSION="gzip")

    found = calls()
    assert [(call["tool"], call["failed"], call["sessionId"]) for call in found] == [
        ("find_order", False, "order-7"),
        ("cancel_order", True, "order-7"),
    ]
    assert "shipped" in str(found)
    assert SECRET not in str(found)
    expect_requests(3)


def test_a_decorated_function_and_its_span_are_one_call(run_agent, calls, server, workspace):
    connection = {"TOOLLEDGER_URL": server.url, "TOOLLEDGER_TOKEN": server.token(workspace=workspace)}

    run_agent(FIND, FIND, CANCEL, SDK_PATH=os.pathsep.join(sys.path), **connection)

    assert [(call["tool"], call["sessionId"], call["seen"]) for call in calls()] == [
        (asked.name, "order-7", {"IN_PROCESS", "TELEMETRY"}) for asked in (FIND, FIND, CANCEL)
    ]


@pytest.mark.parametrize("run_agent", ["openai_agents"], indirect=True)
def test_the_spans_of_an_agent_its_mcp_client_and_the_server_are_one_call(run_agent, calls):
    run_agent(FIND, FIND, CANCEL, OVER_MCP="1", OTEL_BSP_SCHEDULE_DELAY="50")

    found = calls()
    assert [(call["tool"], call["input"], call["failed"], call["sessionId"]) for call in found] == [
        (asked.name, asked.input, asked is CANCEL, "order-7") for asked in (FIND, FIND, CANCEL)
    ]
    assert [len(call["sightings"]) for call in found] == [3] * 3
