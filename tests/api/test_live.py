import pytest
from websockets import ConnectionClosed, InvalidStatus

from tests.support.server import bearer
from toolledger.auth import SESSION_COOKIE
from toolledger.common.principal import Principal, Role

TAIL = "subscription($where: ToolCallFilter) { toolCallsChanged(filter: $where) { toolUseId state input } }"
BEGUN = {"data": {"toolCallsChanged": []}}


def test_the_tail_sends_each_change_of_a_matching_call(here):
    here.hook(tool_use_id="earlier", tool_input={"command": "make lint"})

    with here.subscribe(TAIL, where={"tool": "Bash", "search": "make"}) as (_, receive):
        assert receive() == BEGUN
        here.hook(tool_name="Other", tool_input={"command": "make"})
        here.hook(tool_input={"command": "ls"})
        for event, state in (("PreToolUse", "INTENDED"), ("PostToolUse", "UNATTESTED")):
            here.hook(event, tool_use_id="c1", tool_input={"command": "make test"})

            call = {"toolUseId": "c1", "state": state, "input": {"command": "make test"}}
            assert receive() == {"data": {"toolCallsChanged": [call]}}


def test_a_bad_filter_is_refused_with_its_cause(here):
    with here.subscribe(TAIL, where={"digest": "abc"}) as (_, receive):
        assert "64 lower-case hex digits" in str(receive())


def test_the_cookie_opens_a_socket_only_from_the_consoles_own_origin(here):
    cookie = {"cookie": f"{SESSION_COOKIE}={here.server.token('reviewer-1', 'reviewer', here.name)}"}

    with here.subscribe(TAIL, cookie | {"origin": here.server.url}) as (_, receive):
        assert receive() == BEGUN
    for headers in (cookie | {"origin": "http://127.0.0.1:1"}, here.headers("client"), {}):
        with pytest.raises(InvalidStatus, match="403"), here.subscribe(TAIL, headers):
            pass


async def test_a_revocation_closes_the_socket(here):
    issued = await here.services.auth.issue(Principal(here.name, "reviewer-2", Role.REVIEWER), by="tests")

    with here.subscribe(TAIL, bearer(issued.token)) as (socket, receive):
        assert receive() == BEGUN
        await here.services.auth.revoke(here.name, by="tests", token_id=issued.id)

        with pytest.raises(ConnectionClosed):
            receive()
        assert socket.close_code == 4403
