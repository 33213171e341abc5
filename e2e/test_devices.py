"""Who reports, and who has stopped."""

from playwright.sync_api import expect


def test_a_new_user_is_missing_until_they_report_and_what_they_never_told_is_unknown(console, agent):
    console.visit("devices", user=agent.user)
    expect(console.page.get_by_role("region", name="Not reporting yet")).to_contain_text(agent.user)

    agent.hook("SessionStart", cwd="/work", toolledger_place={"machine": "<b>laptop</b>"})

    row = console.page.get_by_role("row").filter(has_text=agent.user)
    expect(row).to_contain_text("<b>laptop</b>", timeout=30_000)
    expect(row.get_by_role("cell").nth(1)).to_have_text("Active")
    expect(row.get_by_role("listitem")).to_have_text("claude-code Hook")
    expect(row.get_by_role("cell").last).to_have_text("Unknown")


def test_the_demos_silent_device_leads_from_the_inbox_to_its_row(open_console, demo_token):
    console = open_console(demo_token).visit("inbox", kind="silent")
    page = console.page
    expect(page.get_by_role("button", name="A session reported no hooks")).to_be_visible()

    page.get_by_role("button", name="A device fell silent").click()
    expect(page.get_by_role("article", name="Evidence")).to_contain_text("Nothing came after")
    page.get_by_role("link", name="Their devices").click()

    rows = page.get_by_role("table", name="Devices").get_by_role("row").filter(has=page.get_by_role("cell"))
    expect(rows).to_have_count(1)
    for text in ("designer-laptop", "Silent", "claude-code", "Empty"):
        expect(rows).to_contain_text(text)
