"""The Rules page: from a draft to a rule in force, and its hits."""

from playwright.sync_api import expect

from tests.support.processes import eventually


def test_a_draft_is_tried_and_once_in_force_shows_its_hits(open_console, deployment, server, agent):
    agent.shell("git push origin +main")
    agent.shell("echo 'git push --force'")
    console = open_console(deployment.admin_token)
    page, original = console.page, server.config_file.read_text()

    console.visit("rules")
    page.get_by_label("Risk").select_option("history-rewrite")
    page.get_by_label("User", exact=True).fill(agent.user)
    page.get_by_role("button", name="Try against history").click()

    expect(page.get_by_text("It would have stopped 1 call")).to_be_visible()
    expect(page.get_by_role("table", name="Calls that the draft matches")).to_contain_text("git push origin +main")
    assert console.serious_accessibility_faults() == []

    try:
        server.config_file.write_text(page.locator("pre").inner_text() + "\n" + original)
        eventually(lambda: deployment.graphql("{ rulebook { rules { name } } }")["rulebook"]["rules"])
        agent.start("Bash", {"command": "git reset --hard"}, "toolu_stopped")
        console.visit("rules")

        expect(page.get_by_role("table", name="Latest hits of deny-history-rewrite")).to_contain_text("git reset")
        page.get_by_role("link", name="Try deny-history-rewrite against history").click()
        expect(page.get_by_text("It would have stopped 2 calls")).to_be_visible()
    finally:
        server.config_file.write_text(original)


def test_a_wrong_draft_in_a_link_says_what_to_change(open_console, deployment):
    console = open_console(deployment.admin_token)

    console.visit("rules?risk=uplod")

    expect(console.page.get_by_role("alert")).to_contain_text("did you mean `upload`")
