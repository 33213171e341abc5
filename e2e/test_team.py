"""Two nodes on one PostgreSQL and Redis, with sign-in through an OpenID provider."""

import pytest
from playwright.sync_api import expect

from e2e.deployment import Deployment
from e2e.pages import Console, ListPage
from tests.support.oidc import Provider

pytestmark = pytest.mark.slow


@pytest.fixture
def team(base_url, request):
    if base_url:
        pytest.skip("needs servers of its own")
    start_server, databases, redis_url = map(request.getfixturevalue, ("start_server", "databases", "redis_url"))
    with Provider() as provider:
        options = {"database_url": databases.migrated(), "arguments": ["--redis-url", redis_url], "env": provider.env}
        yield provider, start_server(provider.config, **options), start_server(provider.config, **options)


def test_a_reviewer_signs_in_through_oidc_and_watches_the_other_nodes_calls_arrive(team, page):
    provider, watched, other = team
    provider.add_user("reviewer-1", groups=["security"])
    console, calls = Console(page, watched.url), ListPage(page)

    page.goto(f"{watched.url}/admin/tool-calls")
    expect(console.heading).to_have_text("Sign in")
    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("User").fill("reviewer-1")
    page.get_by_role("button", name="Continue").click()
    expect(console.heading).to_have_text("Tool calls", ignore_case=True)
    expect(page.get_by_text("reviewer-1@example.com")).to_be_visible()
    calls.button("Live").click()
    expect(calls.button("Live connected")).to_be_visible()

    with Deployment(other.url, other.token("admin-1", "admin")) as deployment, deployment.new_agent() as agent:
        for command in ("git status", "make test"):
            agent.shell(command)
            expect(calls.cell(0, "Input")).to_have_text(command)

    assert [fault for fault in console.faults if provider.issuer not in fault] == []
