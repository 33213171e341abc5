"""The cap on memory for tests of limits. pytest's timeout is their cap on time."""

from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import pytest

from tests.faults.sockets import memory_of

MEMORY_CAP_MIB = 1024
SERVER_FIXTURES = ("server", "gateway", "tap")


@pytest.fixture(autouse=True)
def within_the_cap_on_memory(request):
    """A module that imports it has the test's own process watched, and the servers that the test uses."""
    servers = [request.getfixturevalue(name) for name in SERVER_FIXTURES if name in request.fixturenames]
    with ExitStack() as stack:
        watched = [
            stack.enter_context(memory_of(each)) for each in [SimpleNamespace(process=psutil.Process()), *servers]
        ]
        yield
    assert max(memory.grown_mib for memory in watched) < MEMORY_CAP_MIB
