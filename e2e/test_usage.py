"""The Usage page, on an imported history."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.processes import eventually
from tests.support.usage import HAIKU, as_lines, claude_prompt, claude_reply


@pytest.fixture(scope="module")
def token(server, tmp_path_factory):
    """$3.00 on Sonnet in the shop, $1.00 on Haiku in the blog, and a request there without a price."""
    folder, counts = tmp_path_factory.mktemp("history"), {"input_tokens": 100_000, "output_tokens": 180_000}
    shop = {"session": "s-1", "start": datetime.now(UTC) - timedelta(days=3)}
    blog = {"session": "s-2", "start": datetime.now(UTC) - timedelta(days=1), "cwd": "/home/dev/blog"}
    (folder / "s-1.jsonl").write_text(
        as_lines(claude_prompt(text="Mend the cart", **shop), claude_reply(usage=counts, **shop))
    )
    replies = claude_reply(usage=counts, model=HAIKU, **blog), claude_reply(model="house-model", **blog)
    (folder / "s-2.jsonl").write_text(as_lines(claude_prompt(text="Write a post", **blog), *replies))
    server.cli("import", folder, "--workspace", "metered", check=True)
    token = server.token("reviewer-1", "reviewer", "metered")
    eventually(lambda: len(server.graphql("{ usage(by: MODEL) { key } }", token=token)["usage"]) == 3)
    return token


def test_a_partial_cost_says_what_it_leaves_out_and_that_prices_are_list_prices(open_console, token):
    view = open_console(token).list("usage")

    expect(view.region("Totals")).to_contain_text("Cost at list prices≥ $4.00Leaves out 1 request without a price")
    expect(view.main.get_by_role("note")).to_contain_text("house-model")
    view.button("Model").click()
    expect(view.main.get_by_role("row", name="house-model")).to_contain_text("Unknown")


def test_a_project_narrows_the_page_down_to_its_conversations(open_console, token):
    console = open_console(token)
    view = console.list("usage")

    view.region("Cost by day").get_by_role("link", name="shop").click()

    expect(view.region("Totals")).to_contain_text("Cost at list prices$3.00")
    conversations = view.region("Conversations by cost").get_by_role("row")
    expect(conversations).to_have_count(2)
    expect(conversations.last).to_contain_text("$3.00")
    view.link("Mend the cart").click()
    expect(console.heading).to_have_text("Mend the cart")
    expect(view.main).to_contain_text("$3.00")


def test_a_bar_narrows_the_page_to_its_day(open_console, token):
    view = open_console(token).list("usage", of="tokens", by="user")

    view.region("Tokens by day").locator("svg a").last.click()

    expect(view.region("Totals")).to_contain_text("Model requests2")


def test_a_range_without_usage_offers_all_time(open_console, token):
    view = open_console(token).list("usage", range="1h")

    view.button("Show all time").click()

    expect(view.region("Totals")).to_contain_text("Model requests3")


def test_the_overview_names_list_prices_for_a_partial_cost_and_opens_a_projects_usage(server, open_console, tmp_path):
    old = {"session": "s-1", "start": datetime.now(UTC) - timedelta(days=90)}
    call = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": "ls"}}
    priced = claude_reply(usage={"input_tokens": 1_000_000, "output_tokens": 0}, model=HAIKU, **old)
    priced["message"]["content"] = [call]
    (tmp_path / "s-1.jsonl").write_text(as_lines(priced, claude_reply(model="house-model", **old)))
    server.cli("import", tmp_path, "--workspace", "old", check=True)
    token = server.token("reviewer-1", "reviewer", "old")
    eventually(lambda: len(server.graphql("{ usage(by: MODEL) { key } }", token=token)["usage"]) == 2)
    console = open_console(token)

    overview = console.list("")
    expect(overview.region("Headlines")).to_contain_text("At list prices. Leaves out 1 request")
    overview.region("By project").get_by_role("link", name="≥ $1.00").click()
    expect(console.heading).to_have_text("Usage")

    expect(console.list("usage").region("Totals")).to_contain_text("≥ $1.00")
