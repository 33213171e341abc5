import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from e2e.deployment import new_key, typed

EXAMPLES = json.loads((Path(__file__).parents[1] / "tests/data/artifact-examples.json").read_text())
NOTE = typed("text", title="Handover", content="Dock 3 reopens.")


def open_result(console, agent, result, tool="mcp__depot__report", tool_input=None):
    agent.run(tool, tool_input or {}, result)
    return console.detail(f"artifacts/{agent.last_call()['id']}")


def test_the_list_has_structured_results_until_all_are_asked_for(console, agent):
    agent.run("mcp__depot__report", {}, NOTE)
    agent.shell("ls", "notes.txt")
    artifacts = console.list("artifacts", user=agent.user)
    expect(artifacts.rows).to_contain_text(["Handover"])
    expect(artifacts.rows).to_have_count(1)

    artifacts.filter("Show all results").check()

    expect(artifacts.rows).to_contain_text(["notes.txt", "Handover"])


def test_each_of_the_six_filters_narrows_the_list(console, agent):
    agent.shell("true", "before any skill")
    agent.run("Skill", {"skill": "audit"}, {"success": True})
    agent.fail("false", "exit code 1")
    artifacts = console.list("artifacts", showAll="true")

    artifacts.type_filter("User", agent.user)
    expect(artifacts.rows).to_have_count(3)
    artifacts.type_filter("Tool", "Bash")
    expect(artifacts.rows).to_have_count(2)
    artifacts.filter("Failed only").check()
    expect(artifacts.rows).to_have_count(1)
    artifacts.filter("Failed only").uncheck()
    expect(artifacts.rows).to_have_count(2)
    artifacts.type_filter("Skill", "audit")
    expect(artifacts.rows).to_have_count(1)
    artifacts.filter("Source").select_option(label="MCP tap")
    expect(artifacts.rows).to_have_count(0)
    artifacts.filter("Source").select_option(label="Hook")
    expect(artifacts.rows).to_have_count(1)
    artifacts.type_filter("Session", "another")
    expect(artifacts.main).to_contain_text("No results match")


def test_the_page_gives_body_digest_provenance_and_findings(console, agent):
    key = new_key()
    agent.start("mcp__depot__config", {}, "toolu_config")
    agent.run("mcp__depot__config", {}, typed("text", content=f"AWS_ACCESS_KEY_ID={key}"), "toolu_config")
    call = agent.last_call()

    artifact = console.list("artifacts", user=agent.user).open_row()

    expect(artifact.figure("Body")).to_contain_text("AWS_ACCESS_KEY_ID=[REDACTED_BY_GOVERNANCE]")
    expect(artifact.region("Findings")).to_contain_text("/content")
    for label, value in {
        "Digest (SHA-256)": call["artifact"]["digest"],
        "Source": "Hook",
        "Join quality": "Exact",
        "Client": "claude-code",
        "tool_use_id": "toolu_config",
        "Execution": "exec_",
        "Governance decision": "Allowed",
        "Session": agent.session,
    }.items():
        expect(artifact.fact(label)).to_contain_text(value)
    assert key not in console.page.content()


def test_an_inferred_join_carries_a_warning(console, agent):
    call = {"client": "gemini-cli", "tool_name": "run_shell_command", "tool_input": {"command": "ls"}}
    agent.hook("BeforeTool", **call)
    agent.hook("AfterTool", **call, tool_response={"llmContent": "a.txt"})
    artifacts = console.list("artifacts", user=agent.user, showAll="true")

    expect(artifacts.rows).to_contain_text(["Inferred"])
    expect(artifacts.open_row().fact("Join quality")).to_have_text("Inferred")


def test_the_same_body_is_found_elsewhere(console, agent):
    note = typed("text", content=agent.user)
    agent.run("mcp__depot__first", {}, note)
    agent.run("mcp__depot__other", {}, NOTE)

    open_result(console, agent, note, "mcp__depot__second").link("The same body elsewhere").click()

    expect(console.page.get_by_role("row")).to_contain_text(["Tool", "second", "first"])
    expect(console.page.get_by_role("row")).to_have_count(3)


DRAWN = {
    "text": "text=Dock 3 reopens",
    "copy_paste_text": "pre:has-text('GROUP BY carrier')",
    "table": "th:has-text('Average days')",
    "chart": "svg rect",
    "list": "li:has-text('Freezer alarm')",
    "dashboard": "text=2,123",
    "presentation_card": "role=heading[name=/Ready now/]",
    "message": "text=Row 88 has no SKU",
    "image": "text=A wrapped pallet",
    "audio": "text=Alpine Freight dispatch",
    "video": "text=Dock 3, 18 November",
    "form": "input:disabled",
    "tool_result": "text=PX-20418",
}


@pytest.mark.parametrize("kind", EXAMPLES)
def test_each_type_is_drawn_in_a_frame_that_allows_nothing(console, agent, kind):
    artifact = open_result(console, agent, EXAMPLES[kind])

    expect(artifact.preview_frame).to_have_attribute("sandbox", "")
    expect(artifact.preview.locator(DRAWN[kind]).first).to_be_visible()
    expect(artifact.preview).not_to_contain_text("x-artifact-type")


@pytest.mark.parametrize("shape", ["line", "bar", "area", "pie", "doughnut"])
def test_each_chart_is_drawn(console, agent, shape):
    chart = typed("chart", chart_type=shape, labels=["north", "south"], datasets=[{"label": "Parcels", "data": [3, 5]}])
    preview = open_result(console, agent, chart).preview

    expect(preview.locator("svg").first).to_be_visible()
    expect(preview).to_contain_text("south")


@pytest.mark.parametrize(
    ("tool", "tool_input", "result", "shown"),
    [
        ("Bash", {"command": "make check"}, {"stdout": "12 passed", "stderr": ""}, ["make check", "12 passed"]),
        (
            "Edit",
            {"file_path": "a.py", "old_string": "limit = 1", "new_string": "limit = 2"},
            "ok",
            ["limit = 1", "limit = 2"],
        ),
        ("Read", {"file_path": "a.py"}, {"type": "text", "file": {"content": "import os"}}, ["import os"]),
    ],
)
def test_builtin_results_are_readable(console, agent, tool, tool_input, result, shown):
    preview = open_result(console, agent, result, tool, tool_input).preview

    for text in shown:
        expect(preview).to_contain_text(text)


def test_the_preview_follows_the_theme_which_outlasts_a_reload(open_console, agent):
    console = open_console(color_scheme="light")
    artifact = open_result(console, agent, NOTE)

    artifact.button("Switch to the dark theme").click()
    console.page.reload()

    expect(artifact.region("Result")).to_have_css("background-color", "rgb(24, 24, 27)")
    expect(artifact.preview).to_have_css("background-color", "rgb(24, 24, 27)")


@pytest.mark.parametrize("width", [1280, 390])
def test_a_long_figure_stays_on_one_line(open_console, agent, width):
    cards = [{"title": "Revenue", "value": "$1,234,567.89"}] * 6
    section = {"section_type": "metrics_cards", "data": {"cards": cards}, "layout": {"width": "half"}}
    console = open_console(viewport={"width": width, "height": 800})

    figure = open_result(console, agent, typed("dashboard", sections=[section])).preview.locator(".metric strong").first

    expect(figure).to_have_text("$1,234,567.89")
    assert figure.bounding_box()["height"] < 36


def test_a_successful_command_is_shown_as_it_printed(console, agent):
    printed = "## main\n M src/__init__.py\nExit code: 1"

    preview = open_result(
        console, agent, {"stdout": printed, "stderr": ""}, "Bash", {"command": "sh report.sh"}
    ).preview

    expect(preview).to_contain_text(printed)
    expect(preview.locator(".badge")).to_have_count(0)


@pytest.mark.parametrize(
    ("result", "line"),
    [
        ("".join(f"step {number} done\n" for number in range(6000)), "step {} done"),
        (typed("table", rows=[[number, "a parcel"] for number in range(6000)]), '[{},"a parcel"],'),
    ],
    ids=["log", "rows"],
)
def test_the_full_result_reads_as_lines_and_its_end_can_be_shown_once_all_is_loaded(console, agent, result, line):
    artifact = open_result(console, agent, result)
    artifact.button("Open full result").click()
    expect(artifact.figure("Result text")).to_contain_text(line.format(7))
    artifact.button("Load all").click()
    expect(artifact.button("As a tree")).to_be_visible()

    artifact.button("Show the end").click()

    assert line.format(5998) in artifact.figure("End of the result").text_content().splitlines()
    assert {line.format(n) for n in range(1, 5999)} <= set(artifact.figure("Result text").text_content().splitlines())


def test_a_written_file_is_drawn_once(console, agent):
    file = {"file_path": "a.txt", "content": "".join(f"this is line {number} of the file\n" for number in range(400))}

    preview = open_result(console, agent, {"type": "create", "content": file["content"]}, "Write", file).preview

    expect(preview).to_contain_text("line 399 of")
    assert preview.text_content().count("line 1 of") == 1
    expect(preview.get_by_role("note")).to_have_count(0)
