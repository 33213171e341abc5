"""An MCP server of several processes, each with an SDK of its own."""

import pytest

from tests.mcp.agent import STAMP, Agent, answer, call
from toolledger.common.sightings import Vantage
from toolledger.sdk.courier import Courier
from toolledger.sdk.reporter import Reporter
from toolledger.sdk.shared_calls import SharedCalls
from toolledger.wires.mcp.channel import Channel
from toolledger.wires.mcp.interceptor import Interceptor
from toolledger.wires.mcp.messages import Packet, request, response

DONE = answer()["result"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


def new_process(agent):
    reporter = Reporter(courier := Courier(agent.server.url, agent.token), Vantage.IN_PROCESS, None)
    calls = SharedCalls(reporter, courier, "shop")
    return Interceptor(server="shop", recorder=reporter, open_calls=calls, one_client=False)


async def exchange(interceptor, message, result):
    await interceptor.admit(Packet([message]), channel := Channel())
    await interceptor.pass_back(reply := response(message["id"], result), channel, 100)
    return reply["result"]


async def test_each_round_of_input_may_reach_another_process(agent):
    asked = call(text="a")
    for state in "ab":
        await exchange(new_process(agent), asked, {"resultType": "input_required", "requestState": state})
        asked = request(2, "tools/call", asked["params"] | {"requestState": state})
    await exchange(new_process(agent), asked, DONE)

    assert agent.outcomes() == ["SUCCEEDED"]


async def test_a_round_that_is_sent_to_two_processes_is_two_calls(agent):
    first, again = new_process(agent), request(2, "tools/call", call()["params"] | {"requestState": "a"})
    await exchange(first, call(), {"resultType": "input_required", "requestState": "a"})

    for process in (new_process(agent), first):
        await exchange(process, again, DONE)

    assert agent.outcomes() == ["SUCCEEDED"] * 2


async def test_a_task_is_fetched_from_another_process_of_the_same_user(agent):
    fetch = request(2, "tasks/result", {"taskId": "t"})
    await exchange(new_process(agent), call(text="a"), {"task": {"taskId": "t"}})

    assert await exchange(new_process(Agent(agent.server, agent.workspace, "dev-2")), fetch, DONE) == DONE
    result = await exchange(new_process(agent), fetch, DONE)

    [row] = agent.rows()
    assert (row["input"], row["decision"]["verdict"]) == ({"text": "a"}, "ALLOW")
    assert (row["execution"]["outcome"], row["execution"]["id"]) == ("SUCCEEDED", result["_meta"][STAMP])
