"""A call that the gateway, a hook and the tap all see is one row."""

import sys

from tests.support import shop
from tests.support.processes import eventually

CALLS = "{ toolCalls { nodes { server tool ran artifact { excerpt } sightings { vantage } } } }"


def test_an_mcp_call_is_seen_from_three_places_and_counted_once(laptop, server, workspace):
    laptop.add_mcp_server("shop", sys.executable, [shop.__file__])
    laptop.join(server, workspace, "--gateway", "--tap")

    laptop.ask(laptop.mcp_call("shop", "echo", {"text": "hello"}))

    def seen_by_the_tap():
        calls = server.graphql(CALLS, workspace=workspace)["toolCalls"]["nodes"]
        return "PROXY" in str(calls) and calls

    [call] = eventually(seen_by_the_tap, 20)
    assert (call["server"], call["tool"], call["ran"]) == ("shop", "echo", "YES")
    assert {sighting["vantage"] for sighting in call["sightings"]} == {"GATEWAY", "HOOK", "PROXY"}
    assert "echo: hello" in call["artifact"]["excerpt"]
