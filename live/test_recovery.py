"""Whatever a provider does wrong, a client fares through the gateway as it does direct."""

import pytest

from live.model import Fault

FATAL_EVEN_DIRECT = {("gemini-cli", Fault.CLOSED_STREAM)}


def outcome(laptop, fault):
    laptop.model.play(fault, laptop.mark("recovered"))
    status, _ = laptop.finish(laptop.arguments("Go.", None))
    return status, laptop.marks()


@pytest.mark.parametrize("fault", Fault, ids=lambda fault: fault.name.lower())
def test_a_client_recovers_through_the_gateway_as_it_does_direct(new_laptop, server, workspace, fault):
    direct, connected = new_laptop(), new_laptop()
    if fault in (Fault.SILENT, Fault.SILENT_MID_STREAM):
        direct.give_up_after(3)
        connected.give_up_after(3)
    connected.join(server, workspace, "--gateway")
    expected = outcome(direct, fault)

    assert outcome(connected, fault) == expected
    assert expected == (0, ["recovered"]) or (direct.client, fault) in FATAL_EVEN_DIRECT
    requests = server.graphql("{ requests { nodes { status } } }", workspace=workspace)["requests"]["nodes"]
    assert sum(request["status"] != "COMPLETED" for request in requests) == 1
