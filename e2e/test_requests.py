from playwright.sync_api import expect


def test_a_request_lists_each_call_with_its_state_and_artifact(console, upstream, agent):
    upstream.model_asks_for(toolu_ran="make test", toolu_skipped="make deploy")
    agent.ask_model("Test and deploy")
    agent.shell("make test", "12 passed", "toolu_ran")
    requests = console.list("requests", user=agent.user)
    expect(requests.cell(0, "Tool calls")).to_have_text("2")

    request = requests.open_row()

    calls = request.region("Tool calls").get_by_role("row")
    expect(calls.filter(has_text="make deploy")).to_contain_text("May have run")
    expect(calls.filter(has_text="make test")).to_contain_text("Ran")
    expect(request.region("Artifacts of the session")).to_contain_text("12 passed")
    expect(request.figure("Request body")).to_contain_text("Test and deploy")
    expect(request.figure("Response body")).to_contain_text("toolu_skipped")
    calls.get_by_role("link", name="Tool result").click()
    expect(request.preview).to_contain_text("12 passed")


def test_a_gemini_hit_is_marked_at_its_node_beside_the_rewrite(console, upstream, agent):
    plain = {"type": "object", "properties": {"city": {"type": "string"}}}
    refused = {"type": "object", "properties": {"tags": {"type": "array"}}}
    upstream.gemini_says("Done.")
    tools = [{"name": "weather", "input_schema": plain}, {"name": "label", "input_schema": refused}]
    agent.ask_model("Label it", "gemini-2.5-pro", tools).raise_for_status()

    schemas = console.list("requests", user=agent.user, provider="gemini").open_row().region("Tool schemas")

    expect(schemas.get_by_role("cell").filter(has_text='"tags"').first.get_by_role("note")).to_contain_text(
        "Gemini refuses"
    )
    expect(schemas.get_by_role("insertion").first).to_contain_text('"items"')
    schemas.get_by_role("button", name="weather").click()
    console.page.reload()
    expect(schemas.get_by_role("heading", name="weather")).to_be_visible()
    expect(schemas.get_by_role("note")).to_have_count(0)


def test_a_failed_request_over_the_cap_says_both(console, upstream, agent):
    upstream.model_fails(529, "Overloaded")
    agent.ask_model("word " * 20_000 + "the last words")

    request = console.list("requests", user=agent.user, failedOnly="true").open_row("Failed 529")

    expect(request.main.get_by_role("alert")).to_contain_text("Overloaded")
    expect(request.region("Request body")).to_contain_text("payload_cap_bytes")


def test_each_hit_is_shown_for_namesakes_long_schemas_and_a_tool_that_is_left_out(console, upstream, agent):
    def tool(name, **properties):
        return {"name": name, "input_schema": {"type": "object", "properties": properties}}

    many = {f"field{number}": {"type": "string"} for number in range(600)}
    tools = [
        tool("label", city={"type": "string"}),
        tool("label", tags={"type": "array"}),
        tool("long", **many, last={"type": "array"}),
        {"name": "web_search", "type": "web_search_20250305"},
    ]
    upstream.gemini_says("Done.")
    agent.ask_model("Label it", "gemini-2.5-pro", tools).raise_for_status()
    schemas = console.list("requests", user=agent.user).open_row().region("Tool schemas")

    def choose(name):
        schemas.get_by_role("button").filter(has=console.page.get_by_text(name, exact=True)).click()
        expect(schemas.locator("[aria-current=true]").get_by_text(name, exact=True)).to_be_visible()

    choose("label")
    expect(schemas).to_contain_text('"city"')
    expect(schemas.get_by_role("note")).to_have_count(0)
    choose("label (2)")
    expect(schemas.locator('[data-pointer="/properties/tags"]').first).to_contain_text("Gemini refuses")
    choose("long")
    expect(schemas.locator('[data-pointer="/properties/last"]').first).to_contain_text("Gemini refuses")
    choose("web_search")
    expect(schemas.get_by_role("note")).to_contain_text("Left out: web_search_20250305 is one of Anthropic's own")
