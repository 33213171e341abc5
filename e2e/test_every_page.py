"""What must hold on each page, on the demo's data."""

import gzip

import pytest
from playwright.sync_api import expect

from e2e.pages import ListPage

SCRIPT_BUDGET_BYTES = 250_000

HEADINGS = {
    "": "Overview",
    "tool-calls": "Tool calls",
    "artifacts": "Artifacts",
    "files": "Files",
    "commands": "Commands",
    "hosts": "Hosts and packages",
    "requests": "Requests",
    "conversations": "Conversations",
    "traces": "Traces",
    "findings": "Findings",
    "analysis/skills": "Skills analysis",
    "analysis/conversations": "Conversations analysis",
    "inbox": "Inbox",
    "alerts": "Alerts",
    "usage": "Usage",
    "rules": "Rules",
    "devices": "Devices",
    "tokens": "Tokens",
    "sign-ins": "Sign-ins",
    "audit": "Audit trail",
    "integrity": "Integrity",
    "connect": "Connect a client",
    "nowhere": "Page not found",
}
WITH_A_DETAIL_PAGE = {
    "tool-calls": {"withSecrets": "true"},
    "artifacts": {},
    "requests": {"provider": "gemini"},
    "conversations": {"withDenials": "true"},
    "traces": {"withDenials": "true"},
    "findings": {},
}


@pytest.fixture(scope="module")
def token(deployment, base_url, request):
    """A deployment is looked at with the data that it has."""
    return deployment.admin_token if base_url else request.getfixturevalue("demo_token")


def assert_finished(console):
    """In both themes, and on a narrow window."""
    for scheme in ("light", "dark"):
        console.page.emulate_media(color_scheme=scheme)
        expect(console.page.locator("html")).to_have_attribute("data-theme", scheme)
        assert console.serious_accessibility_faults() == []
    console.page.set_viewport_size({"width": 380, "height": 800})
    assert not console.scrolls_sideways()


@pytest.mark.parametrize("path", HEADINGS)
def test_a_page_is_named_accessible_and_within_the_script_budget(open_console, token, path):
    console, responses = open_console(token), []
    console.page.on("response", lambda response: responses.append(response))

    console.visit(path)

    expect(console.heading).to_have_text(HEADINGS[path])
    expect(console.page.get_by_role("alert")).to_have_count(0)
    scripts = [response.body() for response in responses if response.request.resource_type == "script"]
    assert 0 < sum(len(gzip.compress(script, 6)) for script in scripts) < SCRIPT_BUDGET_BYTES
    assert_finished(console)


@pytest.mark.parametrize("path", WITH_A_DETAIL_PAGE)
def test_a_detail_page_is_accessible(open_console, demo_token, path):
    console = open_console(demo_token)

    console.list(path, **WITH_A_DETAIL_PAGE[path]).open_row()

    expect(console.page.get_by_role("navigation", name="Breadcrumb")).to_be_visible()
    console.settle()
    assert_finished(console)


@pytest.mark.parametrize("path", WITH_A_DETAIL_PAGE)
def test_a_link_to_nothing_says_so(console, path):
    expect(console.detail(f"{path}/no-such-id").main).to_contain_text("not found")


def test_a_narrow_window_has_the_pages_behind_a_menu(open_console):
    console = open_console(viewport={"width": 380, "height": 800}).visit("artifacts")

    ListPage(console.page).button("Menu").click()
    console.menu("Findings").click()

    expect(console.heading).to_have_text("Findings")
    expect(console.menu("Findings")).to_be_hidden()
