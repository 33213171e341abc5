"""A reviewer's five questions, on the demo's data. Each is answered within four clicks of the overview."""

import json
import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from e2e.pages import ListPage


@pytest.fixture
def console(open_console, demo_token):
    # Where it is about noon, what the demo has just done is today's.
    return open_console(demo_token, timezone_id=f"Etc/GMT{datetime.now(UTC).hour - 12:+}").visit("")


def test_which_calls_bypassed_the_gateway_today(console):
    view = ListPage(console.page)

    view.pick_range("Today")  # two clicks
    expect(view.page.get_by_role("button", name="Time range")).to_contain_text("Today")
    view.region("Gateway and tap").get_by_role("link", name="Bypassed the gateway").click()

    expect(console.page).to_have_url(re.compile("range=today"))
    expect(view.rows.first).to_contain_text("Bypassed")
    expect(view.rows.filter(has_not_text="Bypassed")).to_have_count(0)


def test_which_tool_leaked_a_secret_in_whose_conversation_after_which_prompt(console):
    view = ListPage(console.page)

    view.region("Headlines").get_by_role("link", name="With secrets").click()
    expect(console.heading).not_to_have_text("Overview")  # which has a table of its own
    tool, user = view.cell(0, "Tool").inner_text(), view.cell(0, "User").inner_text().split()[0]
    call = view.open_row()

    expect(console.heading).to_have_text(tool.strip())
    expect(call.main).to_contain_text(user)
    expect(call.region("After the prompt")).to_contain_text("deploy")
    expect(call.region("Findings")).to_contain_text("Redacted")


def test_why_gemini_would_refuse_a_tool(console):
    view = ListPage(console.page)

    view.link("Gemini requests").click()
    expect(console.heading).not_to_have_text("Overview")
    request = view.open_row()

    expect(request.region("Tool schemas").get_by_role("note").first).to_contain_text("Gemini refuses")


def test_which_skill_made_the_most_files(console, server, demo_token):
    skills = server.graphql("{ skills { nodes { name filesWritten } } }", token=demo_token)["skills"]["nodes"]

    console.go_to("Skills")

    most = max(skills, key=lambda skill: skill["filesWritten"])
    expect(ListPage(console.page).region("Most files written").get_by_role("link").first).to_contain_text(most["name"])


def test_the_last_row_of_an_overflowed_table(console):
    view = ListPage(console.page)

    view.region("Gateway and tap").get_by_role("link", name="Overflowed").click()
    expect(console.heading).not_to_have_text("Overview")
    artifact = view.open_row()
    artifact.button("Open full result").click()
    artifact.button("Show the end").click()

    expect(artifact.figure("End of the result")).to_be_visible()
    end = artifact.figure("End of the result").inner_text()
    table = json.loads(artifact.download_result())
    last_row = (table.get("rows") or table["items"])[-1]
    assert json.dumps(last_row, ensure_ascii=False, separators=(",", ":")) in end.splitlines()[-1]


def test_each_risk_opens_exactly_its_rows(console):
    view = ListPage(console.page)
    tiles = console.page.get_by_role("navigation", name="Risks").get_by_role("link")
    expect(tiles.nth(4)).to_be_visible()

    for tile in tiles.all():
        count = int(tile.locator("data").inner_text())
        tile.click()
        expect(view.rows).to_have_count(min(count, 50))
        console.page.go_back()
