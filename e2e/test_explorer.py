from playwright.sync_api import expect


def write_query(page, text):
    """Typed over coloured text, the browser would add a style of its own, which the policy refuses."""
    editor = page.get_by_role("textbox", name="Query")
    editor.press("ControlOrMeta+a")
    editor.press("Backspace")
    page.keyboard.insert_text(text)


def test_the_explorer_completes_and_runs_a_query_without_outside_loads(console, agent):
    agent.shell("ls", "a.txt")
    page = console.page
    page.goto(f"{console.url}/graphql")

    write_query(page, "{ toolCa")
    page.keyboard.press("Control+Space")
    expect(page.get_by_role("option", name="toolCalls").and_(page.locator("li"))).to_be_visible()
    write_query(page, "query($user: String) { toolCalls(filter: {user: $user}) { nodes { inputSummary } } }")
    page.get_by_role("textbox", name="Variables").fill(f'{{"user": "{agent.user}"}}')
    page.get_by_role("button", name="Run").click()

    expect(page.get_by_role("figure", name="Answer")).to_contain_text('"ls"')
    page.get_by_role("button", name="ToolCallConnection!").first.click()
    expect(page.get_by_role("region", name="Schema")).to_contain_text("One page of a list.")
    assert console.serious_accessibility_faults() == []


def test_the_explorer_shows_why_a_query_is_refused(console):
    page = console.visit("explorer").page

    write_query(page, "{ toolCalls(first: 900) { nodes { id } } }")
    page.keyboard.press("ControlOrMeta+Enter")

    expect(page.get_by_role("alert")).to_contain_text("from 0 to 500")


def test_a_slash_typed_in_a_query_does_not_jump_to_the_search_box(console):
    page = console.visit("explorer").page
    write_query(page, "")

    page.keyboard.press("/")

    expect(page.get_by_role("textbox", name="Query")).to_have_text("/")
