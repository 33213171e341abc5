"""Each answer of the model is counted once, from the client's own records, with or without the gateway."""

import pytest

from live.clients import ClaudeCode, Copilot, GeminiCli, OpenCode
from tests.support.processes import eventually

USAGE = "{ usage(by: PROJECT) { key requests inputTokens outputTokens cacheReadTokens unpricedRequests } }"


def totals(laptop, requests):
    """The model says the same of each answer."""
    tokens = {"inputTokens": 100 * requests, "outputTokens": 20 * requests, "cacheReadTokens": 1000 * requests}
    return [{"key": str(laptop.project), "requests": requests, "unpricedRequests": 0} | tokens]


@pytest.fixture
def settled_usage(server, workspace):
    def settled_usage(expected):
        def usage():
            is_counted = not server.sql("SELECT FROM stale_ranges WHERE workspace = $1", workspace)
            return is_counted and server.graphql(USAGE, workspace=workspace)["usage"]

        eventually(lambda: usage() == expected, 60)

    return settled_usage


@pytest.mark.parametrize("way", ["--no-gateway", "--gateway"])
def test_usage_comes_by_itself_and_an_import_adds_nothing(laptop, server, workspace, model, settled_usage, way):
    def recorded():
        query = "SELECT COALESCE(sum(cardinality(keys)), 0) FROM usage_groups WHERE workspace = $1"
        return server.sql(query, workspace)[0][0]

    laptop.join(server, workspace, way)

    laptop.ask(laptop.mark("second"), session=laptop.ask(laptop.mark("first")))

    eventually(lambda: recorded() == 4, 60)
    relayed = server.sql("SELECT FROM ai_requests WHERE workspace = $1 AND input_tokens IS NOT NULL", workspace)
    settled_usage(expected := totals(laptop, len(relayed) or 4))
    assert "4 model requests (0 new)" in laptop.run("import")
    settled_usage(expected)


def test_usage_from_before_connect_is_imported(laptop, server, workspace, settled_usage):
    laptop.ask(laptop.mark("before"))
    laptop.join(server, workspace, "--no-gateway")

    assert "2 model requests (2 new)" in laptop.run("import")
    settled_usage(totals(laptop, 2))


@pytest.mark.parametrize("new_laptop", [ClaudeCode, OpenCode, GeminiCli, Copilot], indirect=True)
def test_a_sub_agents_requests_count_too(laptop, server, workspace, model, settled_usage):
    laptop.join(server, workspace, "--no-gateway")

    laptop.ask(*laptop.delegate("Look around.", laptop.mark("inside")))

    assert len(model.turn_requests()) == 4
    settled_usage(totals(laptop, 4))
