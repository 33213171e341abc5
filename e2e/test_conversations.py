from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from e2e.pages import ConversationPage


def open_conversation(console, agent, **parameters):
    return ConversationPage(console.visit(f"conversations/{agent.last_call()['conversationId']}", **parameters).page)


def test_hooks_alone_give_a_dialogue_and_coverage_explains_what_is_missing(console, agent):
    agent.prompt("Why do the tests fail?")
    agent.shell("make test", "1 failed: rounding")
    agent.reply("A rounding error.")

    conversation = open_conversation(console, agent)

    expect(conversation.steps).to_contain_text(["Why do the tests fail?", "make test", "A rounding error."])
    expect(conversation.call("make test")).to_contain_text("1 failed: rounding")
    expect(conversation.region("Coverage")).to_contain_text("Hook reported")
    expect(conversation.region("Coverage")).to_contain_text("Gateway did not report")


def test_an_opened_step_has_its_input_preview_and_full_result_also_after_a_reload(console, agent):
    agent.shell("make test", "1 failed: rounding")
    conversation = open_conversation(console, agent)

    conversation.call("make test").get_by_role("button", name="make test").click()
    expect(conversation.figure("Input")).to_be_visible()
    expect(conversation.call("make test")).to_contain_text("Unattested")
    conversation.button("Open full result").click()
    expect(conversation.figure("Result text")).to_be_visible()
    console.page.reload()

    expect(conversation.figure("Input")).to_contain_text('command: "make test"')
    expect(conversation.preview).to_contain_text("1 failed: rounding")
    expect(conversation.figure("Result text")).to_contain_text('"1 failed: rounding"')


def test_a_sub_agent_is_folded_under_the_call_that_started_it(console, agent):
    agent.start("Agent", {"description": "Delegate"}, "toolu_spawn")
    agent.shell("grep TODO", agent_id="agent-7")
    inner = agent.last_call()["id"]
    agent.run("Agent", {"description": "Delegate"}, {"status": "completed", "agentId": "agent-7"}, "toolu_spawn")
    conversation = open_conversation(console, agent)
    expect(conversation.steps).to_have_count(1)

    conversation.button("Nested steps").click()

    expect(conversation.call("grep TODO")).to_be_visible()
    expect(open_conversation(console, agent, step=inner).call("grep TODO")).to_be_visible()


def test_2_000_steps_are_drawn_a_page_at_a_time_and_a_link_reaches_any_of_them(console, agent):
    def run(numbers):
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(lambda number: agent.shell(f"step {number}", "ok"), numbers))

    agent.prompt("Begin")
    run(range(1_000))
    agent.shell("the middle")
    middle = agent.last_call()["id"]
    run(range(1_000, 2_000))
    agent.reply("All done.")

    conversation = open_conversation(console, agent, step=middle)
    expect(conversation.call("the middle")).to_be_in_viewport()
    expect(conversation.steps).to_have_count(100)
    conversation.link("Go to the end").click()
    expect(conversation.steps.last).to_contain_text("All done.")
    conversation.link("Go to the start").click()
    expect(conversation.steps.first).to_contain_text("Begin")
    conversation.link("Trace").click()
    expect(conversation.region("Waterfall").get_by_role("row")).to_have_count(1 + 200)


def test_a_trace_has_requests_decisions_and_hook_events_linked_to_artifacts(console, upstream, agent):
    upstream.model_asks_for(toolu_test="make test")
    agent.ask_model("Run the tests")
    agent.start("Bash", {"command": "make test"}, "toolu_test")
    agent.shell("make test", "12 passed", "toolu_test")
    agent.start("drop_table", {}, "toolu_drop")

    trace = console.detail(f"traces/{agent.last_call()['conversationId']}")

    spans = trace.region("Waterfall").get_by_role("row")
    expect(spans).to_contain_text(["claude-sonnet-4-5", "Bash", "PreToolUse Bash", "PostToolUse Bash", "Denied"])
    spans.filter(has_text="PostToolUse").get_by_role("link", name="Artifact").click()
    expect(trace.preview).to_contain_text("12 passed")


def test_a_call_shows_its_sightings_in_order_with_the_key_that_joined_each(console, upstream, agent):
    upstream.model_asks_for(toolu_test="make test")
    agent.ask_model("Run the tests")
    agent.start("Bash", {"command": "make test"}, "toolu_test")
    agent.shell("make test", "12 passed", "toolu_test")

    call = console.list(
        "tool-calls", user=agent.user, state="EXECUTED", correlation="EXACT", verdict="ALLOW"
    ).open_row()

    sightings = call.region("Sightings").get_by_role("listitem")
    expect(sightings).to_contain_text(["The model asked for it", "About to run", "It ran"])
    expect(sightings).to_contain_text(["First seen", "call idtoolu_test", "call idtoolu_test"])
    expect(call.region("Coverage")).to_contain_text("Gateway reported")


def test_three_lists_show_the_same_counts_and_each_opens_its_rows(console, upstream, agent):
    upstream.model_asks_for(toolu_a="ls", toolu_b="pwd", toolu_c="id")
    agent.ask_model("Look around")
    agent.shell("ls", "a.txt", "toolu_a")
    agent.run("Read", {"file_path": "a.txt"}, "text")
    agent.wait_for_counts()

    for path in ("conversations", "traces", "analysis/conversations"):
        listed = console.list(path, user=agent.user)
        for column, count in {"Tool calls": "4", "Executed": "2", "Artifacts": "1"}.items():
            expect(listed.cell(0, column)).to_have_text(count)

    listed.cell(0, "Executed").get_by_role("link").click()
    expect(console.heading).to_have_text("Tool calls")
    expect(listed.rows).to_have_count(2)


def test_skills_sort_by_any_count(console, agent):
    for skill, files in (("few", 1), ("many", 3)):
        agent.run("Skill", {"skill": skill}, {"success": True})
        for number in range(files):
            agent.run("Write", {"file_path": f"{skill}{number}.txt", "content": ""}, "written")
    agent.wait_for_counts()
    skills = console.list("analysis/skills", user=agent.user)

    skills.button("Files written").click()
    expect(skills.main.get_by_role("columnheader", name="Files written")).to_have_attribute("aria-sort", "descending")
    expect(skills.rows).to_contain_text(["many", "few"])
    skills.button("Files written").click()
    expect(skills.rows).to_contain_text(["few", "many"])
