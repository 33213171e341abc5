from playwright.sync_api import expect

from e2e.test_conversations import open_conversation


def test_what_the_client_wrote_is_shown_as_its_own_and_folded(console, agent):
    agent.prompt("<ide_opened_file>totals.py is open.</ide_opened_file>\nRound the totals")
    agent.shell("make test", "3 passed")
    agent.prompt("<task-notification>\n<status>completed</status>\n</task-notification>")

    conversation = open_conversation(console, agent)

    expect(conversation.steps).to_contain_text(["Round the totals", "make test", "From the client"])
    expect(console.page.get_by_text("totals.py is open.")).to_be_hidden()
    console.page.get_by_text("Added by the client").click()
    expect(console.page.get_by_text("totals.py is open.")).to_be_visible()
