"""The bounds of the policies."""

import socket

import pytest
from redis.asyncio import Redis

from tests.governance.proposals import chain_from, proposal
from tests.support.caps import within_the_cap_on_memory  # noqa: F401
from toolledger.common.sightings import Tool
from toolledger.rules.governance import limiter
from toolledger.rules.governance.tool_names import _MAX_SERVER_NAME, ToolGlobs, ToolNames


@pytest.mark.parametrize(("rest", "tries"), [(3600, 1), (0, 2)], ids=["within the pause", "after it"])
async def test_a_redis_that_failed_is_left_alone_for_a_while(monkeypatch, caplog, rest, tries):
    monkeypatch.setattr(limiter, "REDIS_REST_SECONDS", rest)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        async with Redis(host="127.0.0.1", port=silent.getsockname()[1]) as redis:
            chain = chain_from("[rate_limit]\nmode = 'deny'\nmax_calls = 2\n", redis)
            for _ in range(2):
                await chain.judge(proposal())

    assert caplog.text.count("Redis did not answer") == tries


def test_a_servers_name_that_opencode_joins_to_a_tools():
    names = ["_".rjust(length, "s") + "drop" for length in (_MAX_SERVER_NAME, _MAX_SERVER_NAME + 1)]

    matches = [ToolGlobs(["drop"]).first_match(ToolNames(Tool(name), "opencode")) for name in names]

    assert matches == [0, None]
