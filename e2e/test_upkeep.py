"""Search beyond the calls, and the banner of a rescan."""

import secrets

import pytest
from playwright.sync_api import expect

from e2e.pages import ListPage
from tests.support.processes import eventually

pytestmark = pytest.mark.slow


def test_a_word_of_a_reply_leads_from_the_search_box_to_its_conversation(console, agent, deployment):
    word = "".join(secrets.choice("abcdefgh") for _ in range(11))
    agent.prompt("Which animal is it?")
    agent.reply(f"It is a {word}.")
    found = "query($word: String) { conversations(filter: {search: $word}) { nodes { id } } }"
    eventually(lambda: deployment.graphql(found, word=word)["conversations"]["nodes"])

    expect(console.list("conversations", search=word).rows).to_have_count(1)
    console.page.get_by_label("Find anywhere").fill(word)
    console.page.keyboard.press("Enter")
    expect(console.heading).to_have_text("Tool calls")
    ListPage(console.page).link("Which animal is it?").click()

    expect(console.page.get_by_role("region", name="Dialogue")).to_contain_text(word)


def test_a_rescan_shows_how_far_it_is_until_it_ends(open_console, server):
    workspace = f"w-{secrets.token_hex(4)}"
    begin = "INSERT INTO rescans VALUES ($1, now(), NULL, '01900000-0000-7000-8000-000000000000', 5000, 1200, 3, 0)"
    server.sql("UPDATE scan_edition SET edition = 'another ' || edition")  # which keeps this server's job off it
    try:
        server.sql(begin, workspace)
        console = open_console(server.token("admin-1", "admin", workspace)).visit(f"@{workspace}/tool-calls")
        banner = console.page.get_by_role("note").filter(has_text="being scanned again")

        expect(banner).to_contain_text("Done: 1,200 of 5,000, back to")
        expect(banner).to_contain_text("Redacted: 3.")
    finally:
        server.sql("UPDATE scan_edition SET edition = replace(edition, 'another ', '')")
    expect(banner).to_have_count(0)
