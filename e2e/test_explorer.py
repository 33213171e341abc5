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


def test_the_operation_at_the_cursor_runs_and_outlasts_a_visit_elsewhere(console):
    page = console.visit("explorer").page
    write_query(page, "query One { one: __typename }\nquery Two { two: __typename }")

    page.get_by_role("button", name="Run Two").click()
    expect(page.get_by_role("figure", name="Answer")).to_contain_text("two")
    console.go_to("Connect a client")
    expect(console.heading).to_have_text("Connect a client")
    page.go_back()

    expect(page.get_by_role("textbox", name="Query")).to_contain_text("query Two")


def test_each_error_has_its_position(console):
    page = console.visit("explorer").page

    write_query(page, "{\nnope\nneither }")
    page.keyboard.press("ControlOrMeta+Enter")

    expect(page.get_by_role("alert")).to_contain_text(["Line 2, column 1", "Line 3, column 1"])


def test_the_editors_search_is_readable_in_the_dark(open_console):
    console = open_console(color_scheme="dark").visit("explorer")

    console.page.get_by_role("textbox", name="Query").press("ControlOrMeta+f")

    for control in (console.page.get_by_role("textbox", name="Find", exact=True), console.page.get_by_text("next")):
        expect(control.first).to_have_css("background-color", "rgb(24, 24, 27)")
        expect(control.first).to_have_css("color", "rgb(244, 244, 245)")
