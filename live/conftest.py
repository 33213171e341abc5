import pytest

from live.clients import LAPTOPS
from live.laptop import SERVERS_KEY
from live.model import Model, RefusingProxy
from tests.support.fixtures import *  # noqa: F403
from tests.support.server import PROVIDERS

RULES = """
[governance.tool_blocklist]
mode = "deny"
inputs = ["forbidden"]

[[governance.rules]]
name = "locked"
effect = "write"
target = "locked.txt"
mode = "deny"

[[governance.rules]]
name = "ask-first"
effect = "program"
target = "uname"
mode = "ask"
"""


@pytest.fixture(scope="session")
def model():
    with Model() as model:
        yield model


@pytest.fixture(scope="session")
def proxy():
    with RefusingProxy() as proxy:
        yield proxy


@pytest.fixture(scope="session")
def server(new_server, model):
    providers = (f'[providers.{name}]\nbase_url = "{model.url}"\napi_key_env = "KEY"\n' for name in PROVIDERS)
    with new_server(RULES + "".join(providers), env={"KEY": SERVERS_KEY}) as server:
        yield server


@pytest.fixture(params=LAPTOPS, ids=lambda kind: kind.client)
def new_laptop(request, tmp_path_factory, model, proxy):
    return lambda: request.param(tmp_path_factory.mktemp("home"), model, proxy)


@pytest.fixture
def laptop(new_laptop):
    return new_laptop()
