"""The console's bounds that need a whole page."""

from playwright.sync_api import expect


def test_a_requests_page_lists_only_the_sessions_latest_artifacts(console, upstream, agent):
    upstream.model_asks_for(toolu_test="make test")
    agent.ask_model("Run the tests")
    for number in range(50):
        agent.shell(f"step {number}", f"said {number}.")
    artifacts = console.list("requests", user=agent.user).open_row().region("Artifacts of the session")
    expect(artifacts).to_contain_text("said 0.")
    expect(artifacts).not_to_contain_text("the latest 50")

    agent.shell("one more", "said more.")
    console.page.reload()

    expect(artifacts).to_contain_text("said more.")
    expect(artifacts).to_contain_text("the latest 50")
    expect(artifacts).not_to_contain_text("said 0.")


def test_endless_names_are_cut(console, agent):
    agent.run("t" * 5000, {}, "done", "i" * 5000)

    calls = console.list("tool-calls", user=agent.user)
    expect(calls.cell(0, "Tool")).to_have_text("t" * 200)
    call = calls.open_row()

    expect(call.main.get_by_role("heading", level=1)).to_have_text("t" * 160)
    expect(call.main).to_contain_text("i" * 500)
    expect(call.main).not_to_contain_text("i" * 501)
