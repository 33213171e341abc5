"""What all lists share, tried on the ledger's own."""

import csv
import io
import json
import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from tests.support.processes import eventually


def test_back_reload_and_a_shared_link_keep_the_view(open_console, agent):
    agent.shell("ls")
    agent.fail("make", "no rule")
    console = open_console()
    calls = console.list("tool-calls", user=agent.user)
    calls.filter("Failed only").check()
    calls.pick_range("Last hour")
    expect(calls.rows).to_have_count(1)
    link = console.page.url

    expect(calls.open_row().figure("Output")).to_contain_text("no rule")
    console.page.go_back()
    console.page.reload()
    colleague = open_console()
    colleague.page.goto(link)

    for page in (console.page, colleague.page):
        expect(page.get_by_role("checkbox", name="Failed only")).to_be_checked()
        expect(page.get_by_role("button", name="Last hour")).to_be_visible()
        expect(page.get_by_role("row")).to_have_count(2)


def test_a_filter_suggests_recorded_values(console, agent):
    agent.shell("ls")
    calls = console.list("tool-calls")

    calls.filter("User").press_sequentially(agent.user[:-1])
    console.page.get_by_role("option", name=agent.user).click()

    expect(console.page).to_have_url(re.compile(f"user={agent.user}$"))
    expect(calls.rows).to_have_count(1)


def test_pages_have_no_gap_or_repeat_while_new_calls_arrive(console, agent):
    for number in range(55):
        agent.shell(f"step {number}")
    calls = console.list("tool-calls", user=agent.user)
    expect(calls.cell(49, "Input")).to_have_text("step 5")

    agent.shell("newcomer")
    calls.button("Next").click()

    expect(calls.rows).to_contain_text([f"step {number}" for number in (4, 3, 2, 1, 0)])
    expect(calls.rows).to_have_count(5)
    expect(calls.button("Next")).to_be_disabled()
    calls.button("Previous").click()
    expect(calls.cell(0, "Input")).to_have_text("newcomer")


def test_a_picked_day_is_the_viewers_own(open_console, agent):
    agent.shell("ls")
    now = datetime.now(UTC)
    # A zone in which it is now another day than in UTC, and well away from midnight.
    zone = "Pacific/Kiritimati" if now.hour * 60 + now.minute > 630 else "Pacific/Pago_Pago"
    calls = open_console(timezone_id=zone).list("tool-calls", user=agent.user)
    expect(calls.page.get_by_role("button", name="Time range")).to_contain_text(zone)

    calls.pick_day(now.date())
    expect(calls.main).to_contain_text("No tool calls match")
    calls.pick_day(now.astimezone(ZoneInfo(zone)).date())
    expect(calls.rows).to_have_count(1)


def test_an_export_has_the_filtered_rows_and_no_formula(console, agent):
    agent.shell("=2+3")
    agent.fail("left out", "error")
    agent.run("Read", {"file_path": "left out"}, "")
    calls = console.list("tool-calls", user=agent.user, tool="Bash")

    rows = csv.DictReader(io.StringIO(calls.export("CSV")))
    lines = calls.export("JSON Lines").splitlines()

    assert [row["inputSummary"] for row in rows] == ["left out", "'=2+3"]
    assert [json.loads(line)["inputSummary"] for line in lines] == ["left out", "=2+3"]


def test_the_live_tail_shows_new_calls(console, agent):
    calls = console.list("tool-calls", user=agent.user)
    calls.button("Live").click()
    expect(calls.button("Live connected")).to_be_visible()

    for command in ("first", "second"):
        agent.shell(command)
        expect(calls.cell(0, "Input")).to_have_text(command)


def test_search_finds_a_path_and_says_what_it_did_not_cover(console, deployment, agent):
    path = f"src/{agent.user}/rates.py"
    agent.shell("git status", f"modified: {path}")
    agent.shell("git log", "nothing")
    search = "query($path: String!) { toolCalls(filter: {search: $path}) { nodes { id } } }"
    eventually(lambda: deployment.graphql(search, path=path)["toolCalls"]["nodes"])
    found = console.list("artifacts")

    console.page.keyboard.press("/")
    console.page.keyboard.type(path + "\n")

    expect(console.heading).to_have_text("Tool calls")
    expect(found.rows).to_have_count(1)
    expect(found.cell(0, "Input")).to_have_text("git status")
    expect(found.main.get_by_role("note")).to_contain_text("characters")


def test_rows_are_reached_and_opened_by_keyboard(console, agent):
    agent.run("Read", {"file_path": "a.txt"}, "older")
    agent.shell("ls")
    calls = console.list("tool-calls", user=agent.user)
    calls.button("Clear filters").focus()

    for key in ("Tab", "ArrowDown", "Enter"):
        console.page.keyboard.press(key)

    expect(console.heading).to_have_text("Read")
    expect(calls.main).to_be_focused()


def test_a_refused_query_names_its_cause(console):
    calls = console.list("tool-calls", conversationId="not-an-id")

    expect(calls.main.get_by_role("alert")).to_contain_text("conversationId")


def test_a_list_recovers_once_the_server_answers_again(console, agent):
    agent.shell("ls")
    calls = console.list("tool-calls", user=agent.user)
    console.page.context.set_offline(True)
    calls.type_filter("Tool", "Bash")
    expect(calls.main.get_by_role("alert")).to_contain_text("The server does not answer")

    console.page.context.set_offline(False)
    calls.button("Try again").click()

    expect(calls.rows).to_have_count(1)
