"""A browser on the console, and ways to fill the ledger behind it."""

import os
import shutil

import pytest
from playwright.sync_api import expect

from e2e.deployment import Deployment
from e2e.pages import Console
from e2e.upstream import Upstream
from tests.support.fixtures import *  # noqa: F403
from tests.support.processes import eventually
from tests.support.server import bearer

PATIENCE_MS = 30_000
TOKEN_VARIABLE = "TOOLLEDGER_ADMIN_TOKEN"


def pytest_configure(config):
    expect.set_options(timeout=PATIENCE_MS)
    if config.option.base_url and TOKEN_VARIABLE not in os.environ:
        raise pytest.UsageError(f"--base-url needs an admin's token in {TOKEN_VARIABLE}")


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args, browser_name):
    if browser_name != "chromium":
        return browser_type_launch_args
    chromium = {"executable_path": shutil.which("chromium"), "args": ["--disable-background-networking"]}
    return browser_type_launch_args | chromium


@pytest.fixture(scope="session")
def base_url(pytestconfig):
    """Playwright's own is written in a form that pytest has deprecated."""
    return pytestconfig.option.base_url


@pytest.fixture(scope="session")
def upstream(base_url):
    """The model providers and the MCP server behind our own server."""
    if base_url:
        pytest.skip("needs a server of its own")
    with Upstream() as upstream:
        yield upstream


@pytest.fixture(scope="session")
def server(upstream, request):
    with request.getfixturevalue("new_server")(upstream.config, env=upstream.keys) as server:
        yield server


@pytest.fixture(scope="session")
def deployment(base_url, request):
    """The one at --base-url, or else a server of our own."""
    if base_url:
        url, token = base_url.rstrip("/"), os.environ[TOKEN_VARIABLE]
    else:
        server = request.getfixturevalue("server")
        url, token = server.url, server.token("admin-1", "admin")
    with Deployment(url, token) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def demo_token(server):
    """An admin of the workspace that `toolledger demo` has filled."""
    demo = server.cli("demo")
    assert demo.returncode == 0, demo.stderr
    token = server.token("admin-1", "admin", "demo")
    everything = "{ overview { counts { calls bypassed } } toolCalls(first: 500) { nodes { id } } }"

    def counted():
        data = server.graphql(everything, token=token)
        return data["overview"]["counts"]["bypassed"] and data["overview"]["counts"]["calls"] >= len(
            data["toolCalls"]["nodes"]
        )

    eventually(counted)
    return token


@pytest.fixture
def agent(deployment):
    """A new user's client. Tests keep apart by filtering on `agent.user`."""
    with deployment.new_agent() as agent:
        yield agent


@pytest.fixture
def open_console(new_context, deployment):
    """`open_console(token=..., **context_options)`. A script error or an outside load fails the test."""
    consoles = []

    def open_console(token=deployment.admin_token, **options):
        defaults = {"locale": "en-US", "viewport": {"width": 1440, "height": 900}, "reduced_motion": "reduce"}
        context = new_context(extra_http_headers=bearer(token) if token else {}, **defaults | options)
        consoles.append(Console(context.new_page(), deployment.url))
        return consoles[-1]

    yield open_console
    assert [fault for console in consoles for fault in console.faults] == []


@pytest.fixture
def console(open_console):
    return open_console()
