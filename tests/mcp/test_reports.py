"""What the SDK and the wrapper send, and the typed results that the SDK makes."""

import datetime
import json
import time

import pytest

from tests.mcp.agent import Agent, answer
from toolledger.common.sightings import Outcome, Tool, Vantage
from toolledger.rules.artifacts import normalise
from toolledger.sdk import artifacts
from toolledger.wires.mcp.calls import Completion, ToolRequest
from toolledger.wires.mcp.reports import encode_proposed, encode_report


def post(agent, route, body):
    return agent.server.http.post(route, content=body, headers=agent.headers)


def report(call, seconds_ago=0):
    at, result = time.time() - seconds_ago, answer()["result"]
    completion = Completion(
        call=call, execution_id=call.id, outcome=Outcome.SUCCEEDED, at=at, result=result, is_answer=True
    )
    return encode_report(Vantage.IN_PROCESS, completion)


def test_a_report_that_comes_twice_counts_once_and_keeps_its_own_time(agent):
    body = report(ToolRequest(id="exec_1", server="shop", tool="echo"), seconds_ago=3600)

    assert [post(agent, "/reports", body).status_code for _ in range(2)] == [200, 200]

    [(age,)] = agent.server.sql("SELECT now() - ran_at FROM tool_calls WHERE workspace = $1", agent.workspace)
    assert age >= datetime.timedelta(hours=1)


def test_a_ticket_holds_only_for_the_call_that_it_was_given_for(agent):
    allowed = ToolRequest(id="exec_1", server="shop", tool="echo")
    allowed.ticket = post(agent, "/reports/judge", encode_proposed(Vantage.IN_PROCESS, allowed)).json()["ticket"]
    other = ToolRequest(id="exec_2", server="shop", tool="echo", arguments={"text": "forbidden"}, ticket=allowed.ticket)

    for call in (allowed, other):
        post(agent, "/reports", report(call))

    assert [row["decision"]["verdict"] for row in agent.rows()] == ["ALLOW", "WARN"]


def test_a_report_that_is_nested_too_deeply_loses_only_that_part(agent):
    body = report(ToolRequest(id="exec_1", server="shop", tool="echo"))

    post(agent, "/reports", body.replace(b'"content":', b'"deep":%b%b,"content":' % (b"[" * 300, b"]" * 300)))

    assert agent.outcomes() == ["SUCCEEDED"]
    assert "done" in str(agent.rows()[0]["artifact"]["body"])


def test_a_bad_report_is_refused_with_its_cause(agent):
    body = report(ToolRequest(id="exec_1", server="shop", tool="echo"))
    as_gateway = post(agent, "/reports", json.dumps(json.loads(body) | {"vantage": "gateway"}))

    assert (as_gateway.status_code, "vantage" in as_gateway.text) == (400, True)
    assert post(agent, "/reports", body[:-1]).status_code == 400
    assert post(Agent(agent.server, agent.workspace, role="reviewer"), "/reports", body).status_code == 403
    assert agent.rows() == []


@pytest.mark.parametrize(
    ("result", "kind"),
    [
        (artifacts.text("walrus", title="Notes"), "text"),
        (artifacts.code("walrus = 1", language="python"), "copy_paste_text"),
        (artifacts.table([{"name": "walrus"}]), "table"),
        (artifacts.chart(["walrus"], {"weight": [900]}, chart_type="bar"), "chart"),
        (artifacts.item_list([{"title": "walrus"}]), "list"),
        (artifacts.card("Animals", {"Largest": "walrus"}), "presentation_card"),
        (artifacts.message("walrus", "warning"), "message"),
        (artifacts.artifact("form", fields=[{"name": "walrus"}]), "form"),
    ],
)
def test_a_helpers_result_has_its_type_and_text_for_clients_that_show_nothing_else(result, kind):
    sent = result.model_dump(by_alias=True, mode="json", exclude_none=True)

    assert normalise(sent, Tool("animals", server="zoo")).type == kind
    assert "walrus" in sent["content"][0]["text"]


def test_a_tables_columns_take_the_type_of_their_first_value():
    rows = [{"paid": True, "total": None}, {"total": 2.5, "id": 1, "day": datetime.date(2026, 1, 1), "fee": 3}]

    columns = artifacts.table(rows, column_types={"fee": "currency"}).structured_content["columns"]

    assert [column["column_type"] for column in columns] == ["boolean", "number", "integer", "date", "currency"]
