"""The overview and the analysis pages show what was measured, and each figure opens rows that add up to it."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from e2e.pages import FilesPage, ListPage
from tests.support.processes import eventually
from tests.support.transcripts import lines


def figures(console):
    view = ListPage(console.page)
    counts = view.region("Headlines").get_by_role("link").filter(has_text=re.compile("Risky calls|With secrets"))
    return counts.or_(view.region("Activity").or_(view.region("Gateway and tap")).locator("a:has(data)"))


def rows_on_all_pages(view):
    expect(view.rows.first).to_be_visible()
    rows = view.rows.all_inner_texts()
    while view.button("Next").count() and view.button("Next").is_enabled():
        last = view.rows.last.get_by_role("link").first.get_attribute("href")
        view.button("Next").click()
        expect(view.rows.last.get_by_role("link").first).not_to_have_attribute("href", last)
        rows += view.rows.all_inner_texts()
    return rows


def assert_each_figure_opens_its_rows(console):
    links = [(link.inner_text(), link.get_attribute("href")) for link in figures(console).all()]
    assert links
    for text, address in links:
        console.page.goto(console.url + address)
        rows = rows_on_all_pages(ListPage(console.page))
        assert len(rows) == int(re.search(r"^\d+$", text, re.MULTILINE)[0]), text


@pytest.fixture(scope="module")
def imported(server, tmp_path_factory):
    """A reviewer of a workspace that holds nothing but last month's history."""
    began, records = datetime.now(UTC) - timedelta(days=30), []

    def add(role, content):
        at = (began + timedelta(seconds=2 * len(records))).isoformat()
        same = {"sessionId": "old-session", "uuid": f"record-{len(records)}", "timestamp": at}
        records.append({"type": role, "message": {"role": role, "content": content}, **same})

    add("user", "Tidy the docs")
    for number, (tool, fails) in enumerate([("Read", False), ("Write", False), ("Read", True)]):
        call_id = f"toolu_{number:024}"
        add("assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": {"file_path": f"/{number}.md"}}])
        add("user", [{"type": "tool_result", "tool_use_id": call_id, "content": "text", "is_error": fails}])
    path = tmp_path_factory.mktemp("history") / "old-session.jsonl"
    path.write_bytes(lines(*records))
    server.cli("import", path, "--workspace", "imported", check=True)
    token = server.token("reviewer-1", "reviewer", "imported")
    eventually(lambda: server.graphql("{ overview { counts { calls } } }", token=token)["overview"]["counts"]["calls"])
    return token


def test_an_imported_history_fills_the_overview_with_what_a_transcript_can_tell(open_console, imported):
    console = open_console(imported)
    view = console.list("")

    expect(view.region("Activity")).to_contain_text("Tool calls3")
    expect(view.region("Headlines")).to_contain_text(re.compile("Files changed1.*CostUnknown"))
    expect(view.main).not_to_contain_text(re.compile(r"\$0|Bypassed the gateway|Intents|Denied\d|Unjudged"))
    assert_each_figure_opens_its_rows(console)
    expect(console.list("artifacts").rows).to_have_count(3)


def test_an_imported_call_lasts_from_its_record_to_its_results(open_console, imported):
    trace = open_console(imported).list("traces").open_row()

    expect(trace.region("Waterfall").get_by_role("row").filter(has_text="/1.md")).to_contain_text("2.0 s")


def test_each_figure_of_the_demos_last_day_opens_its_rows(open_console, demo_token):
    console = open_console(demo_token).visit("", range="24h")

    expect(figures(console).filter(has_text="Risky calls")).to_be_visible()
    assert_each_figure_opens_its_rows(console)


def test_the_distinct_files_and_hosts_open_their_lists_and_projects_add_up_to_the_cost(open_console, demo_token):
    console = open_console(demo_token)
    view = FilesPage(console.visit("", range="24h").page)
    tile = view.region("Headlines").get_by_role("link")
    costs = re.findall(r"\$([\d.]+)", view.region("By project").inner_text())
    total = tile.filter(has_text="Cost").locator("data").inner_text().removeprefix("$")
    assert sum(map(float, costs)) == pytest.approx(float(total), abs=0.02)

    for name, rows in (("Files changed", view.tree.get_by_role("link")), ("Hosts", view.rows)):
        count = int(tile.filter(has_text=name).locator("data").inner_text())
        tile.filter(has_text=name).click()
        expect(console.heading).not_to_have_text("Overview")
        expect(rows).to_have_count(count)
        console.page.go_back()


def test_a_cost_without_a_price_is_unknown_and_a_partial_one_says_so(console, upstream, agent):
    upstream.model_asks_for(model="our-own-model", toolu_a="ls")
    agent.ask_model("Look around", model="our-own-model")
    path = f"conversations/{agent.last_call()['conversationId']}"
    expect(console.detail(path).fact("Cost")).to_have_text("Unknown1 request without a price")

    upstream.model_asks_for(toolu_b="pwd")
    agent.ask_model("And again")

    expect(console.detail(path).fact("Cost")).to_have_text("≥ $0.0048Leaves out 1 request without a price")


def test_skills_are_ranked_by_the_distinct_files_that_they_wrote(console, agent):
    agent.run("Skill", {"skill": "reads"}, {"success": True})
    for name in "abcd":
        agent.run("Read", {"file_path": f"/{name}.txt"}, "text")
    agent.run("Skill", {"skill": "writes"}, {"success": True})
    typo = {"tool_name": "Skill", "tool_input": {"skill": "typo"}, "tool_use_id": "toolu_typo"}
    agent.hook("PostToolUseFailure", **typo, error="Unknown skill: typo")
    for name in "aab":
        agent.run("Write", {"file_path": f"/{name}.txt", "content": ""}, "written")
    agent.wait_for_counts()
    skills = console.list("analysis/skills", user=agent.user)

    expect(skills.rows).to_have_count(2)
    ranked = skills.region("Most files written").get_by_role("link")
    expect(ranked).to_have_text(["writes2"])
    ranked.click()
    expect(skills.rows).to_contain_text(["/b.txt", "/a.txt"])
    expect(skills.rows).to_have_count(2)
