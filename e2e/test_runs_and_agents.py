"""Lists, dialogues and traces say whether a call ran, whose it was, and what went wrong around it."""

import re

from playwright.sync_api import expect

from e2e.test_conversations import open_conversation


def test_only_a_call_that_was_stopped_is_shown_as_not_run(console, agent):
    agent.start("Bash", {"command": "sleep 100"}, "toolu_interrupted")
    agent.start("drop_table", {"name": "orders"}, "toolu_denied")
    agent.shell("make unasked")
    expected = {"sleep 100": "May have run.*started", "orders": "Not run.*denied by policy", "make unasked": "Unjudged"}

    conversation = agent.last_call()["conversationId"]
    for path, where, role in (
        ("tool-calls", {"user": agent.user}, "row"),
        (f"conversations/{conversation}", {}, "article"),
        (f"traces/{conversation}", {}, "row"),
    ):
        entries = console.detail(path, **where).main.get_by_role(role)
        for call, words in expected.items():
            expect(entries.filter(has_text=call)).to_contain_text(re.compile(words))
        expect(entries.filter(has_text="Not run")).to_have_count(1)

    calls = console.list("tool-calls", user=agent.user, ran="UNKNOWN")
    expect(calls.rows).to_have_text([re.compile("sleep 100")])
    calls = console.list("tool-calls", user=agent.user)
    calls.filter("Unjudged").click()
    expect(calls.rows).to_have_text([re.compile("make unasked")])


def test_sub_agents_that_no_call_has_claimed_stand_under_their_own_names(console, agent):
    for number in range(2):
        for name in ("left", "right"):
            agent.shell(f"{name} {number}", agent_id=name)

    conversation = open_conversation(console, agent)

    expect(conversation.region("Sub-agent left").get_by_role("article")).to_contain_text(["left 0", "left 1"])
    conversation.link("Trace").click()
    expect(conversation.region("Waterfall").get_by_role("row")).to_contain_text(
        ["Sub-agent left", "left 0", "left 1", "Sub-agent right", "right 0", "right 1"]
    )


def test_a_link_shows_a_sub_agents_106th_call_and_those_before_it_are_in_reach(console, agent):
    agent.run("Agent", {"description": "Delegate"}, {"status": "async_launched", "agentId": "busy"})
    for number in range(1, 107):
        agent.shell(f"inner {number}.", agent_id="busy")

    conversation = open_conversation(console, agent, step=agent.last_call()["id"])

    expect(conversation.call("inner 106.")).to_be_in_viewport()
    conversation.button("Earlier nested steps").click()
    expect(conversation.call("inner ")).to_have_count(106)


def test_previous_leads_back_from_the_end_of_a_long_conversation(console, agent):
    for number in range(130):
        agent.shell(f"step {number}.")
    conversation = open_conversation(console, agent, step="last")
    expect(conversation.steps.first).to_contain_text("step 105.")

    conversation.button("Previous").click()
    expect(conversation.steps.last).to_contain_text("step 104.")
    conversation.button("Previous").click()

    expect(conversation.steps).to_have_count(5)
    expect(conversation.button("Previous")).to_be_disabled()


def test_failed_requests_and_a_cut_prompt_are_marked(console, upstream, agent):
    prompt = "Read all of this. " * 5_000
    for _ in range(2):
        upstream.model_fails(529, "Overloaded")
        agent.ask_model(prompt)
    upstream.model_asks_for(toolu_a="ls")
    agent.ask_model(prompt)

    conversation = open_conversation(console, agent)

    expect(conversation.steps).to_contain_text(["(cut short here)", "Failed 529", "Overloaded", "ls"])
    conversation.fact("Failed requests").get_by_role("link").click()
    expect(console.page.get_by_role("row").filter(has_text="Failed 529")).to_have_count(2)


def test_a_trace_names_servers_cancellations_and_notices_as_the_dialogue_does(console, agent):
    agent.prompt("<task-notification>Done</task-notification>")
    agent.run("mcp__shop__delete", {"order": "o-1"}, "Deleted")
    call = {"tool_name": "Bash", "tool_input": {"command": "sleep 9"}, "tool_use_id": "toolu_stopped"}
    agent.hook("PostToolUseFailure", **call, error="Interrupted", is_interrupt=True)

    waterfall = console.detail(f"traces/{agent.last_call()['conversationId']}").region("Waterfall")

    expect(waterfall.get_by_role("row")).to_contain_text(
        ["UserPromptSubmit (from the client)", "delete · shop", "Cancelled"]
    )
    expect(waterfall).not_to_contain_text("Error")
