import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.mcp.agent import SHOP, UPSTREAM_KEY, Agent
from tests.support.processes import eventually, free_port, is_listening
from tests.support.provider import Provider
from tests.support.server import NOWHERE, environment

CONFIG = """
[mcp.servers.scripted]
url = "{scripted}/mcp?tenant=1"
[mcp.servers.toolledger-dev]
url = "{scripted}/dev"
[mcp.servers.keyed]
url = "{scripted}/mcp"
bearer_token_env = "SHOP_KEY"
headers_env = {{ X-Tenant-Key = "SHOP_KEY" }}
[mcp.servers.keyless]
url = "{scripted}/mcp"
bearer_token_env = "NOT_SET"
[mcp.servers.tight]
url = "{scripted}/mcp"
max_result_bytes = 2000
tools.roomy.max_result_bytes = 50000
[mcp.servers.shop]
url = "http://127.0.0.1:{shop}/mcp"
[mcp.servers.recorded]
url = "http://127.0.0.1:{recorded}/mcp"
[mcp.servers.sessionless]
url = "http://127.0.0.1:{sessionless}/mcp"
[mcp.servers.down]
url = "{nowhere}/mcp"
[mcp.servers.local]
tools.orders.max_result_bytes = 20000

[governance.tool_blocklist]
mode = "deny"
inputs = ['^forbidden$']

[tools.artifacts]
max_bytes = 30000000
"""


@pytest.fixture(scope="session")
def ports():
    return {"shop": free_port(), "recorded": free_port(), "sessionless": free_port()}


@pytest.fixture(scope="session")
def scripted_server():
    with Provider() as provider:
        yield provider


@pytest.fixture
def scripted(scripted_server):
    scripted_server.reset()
    return scripted_server


@pytest.fixture(scope="session")
def tap(new_server, scripted_server, ports):
    config = CONFIG.format(scripted=scripted_server.url, nowhere=NOWHERE, **ports)
    with new_server(config, env={"SHOP_KEY": UPSTREAM_KEY}) as server:
        yield server


@pytest.fixture(scope="session")
def run_shop():
    @contextmanager
    def run(port, *arguments, **variables):
        with subprocess.Popen(
            [sys.executable, SHOP, "--port", str(port), *arguments], env=environment(**variables)
        ) as process:
            try:
                eventually(lambda: is_listening(port))
                yield
            finally:
                process.kill()

    return run


@pytest.fixture(scope="session")
def shop(run_shop, ports):
    with run_shop(ports["shop"]):
        yield


@pytest.fixture
def agent(tap, workspace):
    return Agent(tap, workspace)
