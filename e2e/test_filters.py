"""A list shows just what its address and its controls say."""

import re

import pytest
from playwright.sync_api import expect

from e2e.deployment import new_key, typed


def test_a_filter_without_a_control_is_applied(console, agent):
    agent.shell("ls")
    agent.run("mcp__shop__orders", {}, typed("table", columns=["a"], rows=[[1]]))

    calls = console.list("tool-calls", user=agent.user, type="table", bypassed="false")

    expect(calls.rows).to_contain_text(["orders"])
    expect(calls.rows).to_have_count(1)
    calls.button("Type table").click()
    expect(calls.rows).to_have_count(2)
    expect(console.list("artifacts", user=agent.user, state="INTENDED").main).to_contain_text("No structured results")


@pytest.mark.parametrize("path", ["", "tool-calls", "requests", "conversations", "findings", "audit"])
def test_what_is_not_applied_is_named(console, path):
    view = console.list(path, colour="red", since="yesterday", state="DONE")

    expect(view.main.get_by_role("note").first).to_contain_text("colour=red, since=yesterday, state=DONE")


def test_the_tool_and_type_filters_take_what_their_columns_show(console, agent):
    for server in ("a_long_server_name_of_many_words", "shop"):
        agent.run(f"mcp__{server}__delete", {}, "done")
    agent.run("Write", {"file_path": "/a.txt", "content": "a"}, {"type": "create", "filePath": "/a.txt"})
    results = console.list("artifacts", user=agent.user, showAll="true")
    shown = results.cell(2, "Tool").inner_text()
    assert shown.startswith("delete")

    for text in (shown, "mcp__shop__delete", "shop / delete"):
        expect(console.list("artifacts", user=agent.user, showAll="true", tool=text).rows).to_have_count(1)
    console.list("artifacts", user=agent.user, showAll="true").button("More filters").click()
    for label, count in (("File", 1), ("Tool result", 2)):
        results.filter("Type").select_option(label=label)
        expect(results.rows).to_have_count(count)
        expect(results.cell(0, "Type")).to_have_text(label)


def test_hidden_characters_are_spelled_out_and_can_be_filtered_on(console, agent):
    agent.run("Re\u200bad", {"command": "cat \u202etxt.exe"}, "")
    calls = console.list("tool-calls", user=agent.user)

    calls.type_filter("Tool", "Re\\u200bad")

    expect(console.page).to_have_url(re.compile("tool=Re%E2%80%8Bad"))
    expect(calls.cell(0, "Input")).to_have_text("cat \\u202etxt.exe")
    calls.open_row()
    expect(console.heading).to_have_text("Re\\u200bad")


def test_rules_and_users_without_calls_are_suggested(console, agent):
    agent.prompt(f"use {new_key()}")
    findings = console.list("findings", user=agent.user)
    rule = findings.cell(0, "Secret").inner_text().split()[0]

    for label, value in (("Rule", rule), ("User", agent.user)):
        findings.filter(label).fill("")
        findings.filter(label).press_sequentially(value[:-1])
        console.page.get_by_role("option", name=value, exact=True).click()


def test_the_first_click_after_typing_a_filter_counts(console, agent):
    agent.shell("ls")
    agent.fail("make", "no rule")
    calls = console.list("tool-calls", user=agent.user)

    calls.filter("Tool").fill("Bash")
    # Open suggestions hide the other controls from a screen reader, so this one is found by its text.
    console.page.get_by_text("Failed only").click(delay=300)

    expect(console.page).to_have_url(re.compile("tool=Bash&failedOnly=true"))
    expect(calls.rows).to_have_count(1)


def test_next_twice_and_previous_moves_back(console, agent):
    for number in range(101):
        agent.shell(f"step {number}")
    calls, held = console.list("tool-calls", user=agent.user), []
    console.page.route("**/graphql*", lambda route: held.append(route), times=1)

    calls.button("Next").click()
    expect(calls.button("Previous")).to_be_enabled()
    calls.button("Next").click(force=True)
    held[0].continue_()
    expect(calls.cell(0, "Input")).to_have_text("step 50")
    calls.button("Previous").click()

    expect(calls.cell(0, "Input")).to_have_text("step 100")


def test_a_custom_range_shows_its_year_and_reopens_as_it_is(open_console):
    console = open_console(timezone_id="UTC")
    calls = console.list("tool-calls", since="2024-03-01T09:30:00Z", until="2024-03-03T00:00:00Z")
    picker = console.page.get_by_role("button", name="Time range")
    expect(picker).to_contain_text("2024")

    picker.click()
    calls.button("Apply").click()
    expect(console.page).to_have_url(re.compile("since=2024-03-01T09%3A30.*until=2024-03-03T00"))
    picker.click()
    console.page.get_by_label("From day").fill("")
    calls.button("Apply").click()

    expect(console.page.get_by_role("alert")).to_have_text("A time needs its day.")


@pytest.mark.parametrize("box", ["Find anywhere", "Search inputs and results"])
def test_a_key_typed_in_search_reaches_no_address(console, agent, box):
    key, addresses = new_key(), []
    agent.shell("env", f"AWS_ACCESS_KEY_ID={key}")
    calls = console.list("tool-calls")
    for event in ("framenavigated", "request"):
        console.page.on(event, lambda target: addresses.append(target.url))
    field = console.page.get_by_label(box, exact=True)

    field.fill(key)
    field.press("Enter")
    expect(calls.link("see where it occurred")).to_be_visible()
    calls.export("CSV")
    field.fill("plain words")
    field.press("Enter")

    expect(console.page).to_have_url(re.compile(r"\?search=plain\+words$"))
    assert [address for address in addresses if key in address] == []


def test_a_live_row_leaves_once_it_no_longer_matches(console, agent):
    agent.start("Bash", {"command": "make"}, agent.session)
    calls = console.list("tool-calls", user=agent.user, state="INTENDED", live="true")
    expect(calls.button("Live connected")).to_be_visible()
    expect(calls.rows).to_have_count(1)

    agent.shell("make", tool_use_id=agent.session)

    expect(calls.main).to_contain_text("No tool calls match")


def test_a_live_row_leaves_once_it_is_erased(console, server, agent):
    agent.shell("ls")
    calls = console.list("tool-calls", user=agent.user, live="true")
    expect(calls.rows).to_have_count(1)

    erased = server.cli("erase", "--user", agent.user, "--yes")

    assert erased.returncode == 0, erased.stderr
    expect(calls.rows).to_have_count(0)


def test_a_failed_export_stays_in_the_console(console):
    calls = console.list("tool-calls", conversationId="not-an-id")

    calls.button("Export").click()
    console.page.get_by_role("menuitem", name="CSV").click()

    expect(console.page.get_by_role("dialog", name="The export failed")).to_contain_text("conversationId")
