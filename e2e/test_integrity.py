"""A call's seal, a conversation's evidence, and the Integrity page."""

import secrets

import pytest
from playwright.sync_api import expect

from tests.support.hooks import report
from tests.support.server import toolledger

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)></script>"


@pytest.fixture
def recorded(open_console, server):
    """A console on a workspace with one call, and that call."""
    workspace = f"w-{secrets.token_hex(4)}"
    report(server, MARKUP, workspace=workspace)
    [call] = server.graphql("{ toolCalls { nodes { id conversationId } } }", workspace=workspace)["toolCalls"]["nodes"]
    return open_console(server.token("admin-1", "admin", workspace)), workspace, call


def test_a_sealed_call_leads_to_the_checkpoint_and_an_edit_shows_in_both_places(recorded, server):
    console, workspace, call = recorded
    strip = console.visit(f"@{workspace}/tool-calls/{call['id']}").page.get_by_role("region", name="Provenance")
    expect(strip).to_contain_text("Sealed")
    strip.get_by_role("link", name="checkpoint").click()
    expect(console.page.get_by_role("region", name="Latest checkpoint")).to_contain_text(f"/{workspace}")
    expect(console.page.get_by_role("region", name="Last verification")).to_contain_text("None has run yet")

    server.sql("UPDATE tool_calls SET reason = 'edited' WHERE workspace = $1", workspace)
    assert server.cli("verify").returncode == 1

    console.page.reload()
    expect(console.page.get_by_role("list", name="Faults")).to_contain_text(f"{call['id']} was changed")
    console.page.get_by_role("list", name="Faults").get_by_role("link", name=call["id"]).click()
    expect(strip).to_contain_text("Unproven")
    server.sql("UPDATE tool_calls SET reason = NULL WHERE workspace = $1", workspace)


def test_a_conversations_evidence_is_a_page_that_the_shown_key_checks(recorded, tmp_path):
    console, workspace, call = recorded
    page, file = console.page, tmp_path / "evidence.html"
    console.visit(f"@{workspace}/integrity")
    key = page.get_by_role("region", name="Public key").locator("code").first.inner_text()

    console.visit(f"@{workspace}/conversations/{call['conversationId']}")
    with page.expect_download() as download:
        page.get_by_role("button", name="Evidence").click()
    download.value.save_as(file)

    assert toolledger("verify", "--evidence", file, "--key", key).returncode == 0
    page = page.context.new_page()  # the console's own page may load nothing from outside
    page.goto(file.as_uri())
    expect(page.get_by_role("article")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)
