"""What the agents did: the project filter, files, commands, hosts, and what conversations and calls lead with."""

import re

import pytest
from playwright.sync_api import expect

from e2e.pages import ConversationPage, FilesPage, ListPage
from e2e.test_conversations import open_conversation


@pytest.fixture
def project(agent):
    return agent.work_in("shop")


def test_a_project_stays_chosen_from_page_to_page_and_in_a_shared_link(console, open_console, agent, project):
    agent.shell("make here")
    agent.work_in("elsewhere")
    agent.shell("make there")
    agent.wait_for_counts()
    view = console.list("tool-calls")

    console.pick_project(project)
    expect(view.rows).to_have_text([re.compile("make here")])
    view.open_row()
    expect(console.heading).to_have_text("Bash")
    for page in ("Connect a client", "Conversations", "Traces", "Commands"):
        console.go_to(page)
        expect(console.heading).to_have_text(page)
    expect(view.rows).to_have_text([re.compile("make here")])

    shared = open_console()
    shared.page.goto(console.page.url)
    expect(shared.project).to_have_text("shop")
    expect(ListPage(shared.page).rows).to_have_count(1)
    console.pick_project("All projects")
    expect(view.rows.filter(has_text="make there").first).to_be_visible()


@pytest.mark.parametrize(
    "path",
    ["", "findings", "traces", "analysis/conversations", "analysis/skills", "artifacts", "requests", "files", "hosts"],
)
def test_each_list_applies_the_project(console, agent, project, path):
    agent.shell("curl https://somewhere.example > page.html")

    view = console.list(path, project=f"{project}-idle")

    expect(console.project).to_have_text("shop-idle")
    expect(view.main).not_to_contain_text(re.compile(f"Not applied|{agent.user}|somewhere"))


def test_a_file_in_the_tree_shows_each_change_with_its_prompt_person_and_conversation(console, agent, project):
    agent.prompt("Keep the cents")
    agent.edit("app/[id]/totals.py", "return round(x)", "return round(x, 2)")
    agent.edit("README.md", "old", "new")
    agent.prompt("Rename it")
    agent.shell("sed -i s/x/amount/ 'app/[id]/totals.py'")
    agent.fail("rm 'app/[id]/totals.py'", "Permission denied")
    agent.wait_for_files(2)
    files = FilesPage(console.visit("files", project=project).page)
    expect(files.changes).to_have_count(3)

    files.open("app", "totals.py")

    expect(files.changes).to_contain_text(["Rename it", "Keep the cents"])
    expect(files.changes).to_have_count(2)
    expect(files.changes.first).to_contain_text("There is no diff")
    edit = files.changes.last
    expect(edit).to_contain_text(agent.user)
    expect(edit.get_by_role("insertion")).to_have_text("return round(x, 2)")
    edit.get_by_role("link", name="Keep the cents").click()
    expect(ConversationPage(console.page).call("round(x, 2)")).to_be_in_viewport()


def test_a_file_is_found_by_name(console, agent, project):
    agent.edit("deep/down/needle.py", "a", "b")
    agent.edit("hay.py", "a", "b")
    agent.wait_for_files(2)
    files = FilesPage(console.visit("files", project=project).page)

    files.tree.get_by_role("combobox", name="Find a file").fill("needle")
    console.page.keyboard.press("Enter")

    expect(files.tree.get_by_role("link")).to_have_text([re.compile("deep/down/needle.py")])


def test_commands_narrow_by_program_and_by_risk(console, agent, project):
    agent.shell("git status")
    agent.shell("git push --force")
    agent.shell("echo 'git push --force'")
    agent.edit("a.py", "a", "b")
    agent.wait_for_files(1)
    commands = console.list("commands", project=project)
    expect(commands.rows).to_have_count(3)

    commands.region("Programs").get_by_role("button", name="git").click()
    expect(commands.rows).to_have_count(2)
    commands.filter("Risk").select_option("history-rewrite")

    expect(commands.rows).to_have_text([re.compile("git push --force.*Rewrites history")])


def test_hosts_and_packages_say_who_was_first_and_open_their_calls(console, agent, project):
    agent.shell("curl https://api.carrier.example/first")
    agent.shell("curl https://api.carrier.example/second && npm install left-pad > log")
    agent.wait_for_files(1)
    hosts = console.list("hosts", project=project)

    expect(hosts.cell(0, "Host")).to_have_text("api.carrier.exampleNew")
    expect(hosts.cell(0, "First call")).to_contain_text(re.compile(f"/first{agent.user}"))
    expect(hosts.cell(0, "Calls")).to_have_text("2")
    hosts.button("Packages").click()
    hosts.open_row("npm/left-pad")

    expect(console.heading).to_have_text("Tool calls")
    expect(hosts.rows).to_have_text([re.compile("/second")])


def test_a_conversation_opens_with_what_it_changed_and_risked_and_reads_without_a_click(console, agent, project):
    agent.prompt("Ship it")
    agent.shell("make test", "\n".join(f"test {number} passed" for number in range(40)))
    agent.edit("src/totals.py", "return round(x)", "return round(x, 2)")
    agent.shell("git push --force https://git.example/shop")

    conversation = open_conversation(console, agent)

    expect(conversation.region("Risky calls")).to_contain_text("Rewrites history")
    expect(conversation.region("Files changed")).to_contain_text("src/totals.py")
    expect(conversation.region("Hosts and packages")).to_contain_text("git.example")
    expect(conversation.call("totals.py").get_by_role("deletion")).to_have_text("return round(x)")
    tests = conversation.call("make test")
    expect(tests).to_contain_text(re.compile("test 0 passed.*28 more lines.*test 39 passed", re.DOTALL))
    tests.get_by_role("button", name="28 more lines").click()
    expect(tests).to_contain_text("test 20 passed")


def test_a_call_says_that_an_attempt_is_one_and_when_its_effects_are_unknown(console, agent, project):
    agent.fail("rm notes.txt", "Exit code 1\nPermission denied")
    attempt = console.detail(f"tool-calls/{agent.last_call()['id']}")
    expect(attempt.region("Command")).to_contain_text(re.compile("exit 1.*rm notes.txt.*Permission denied"))
    expect(attempt.region("Effects")).to_contain_text(re.compile("Attempted.*notes.txt.*what each call's input says"))
    expect(attempt.main.get_by_role("heading", level=2)).to_contain_text(
        ["Command", "Effects", "Provenance", "Coverage"]
    )

    agent.shell("if then ((( '")
    expect(console.detail(f"tool-calls/{agent.last_call()['id']}").region("Effects")).to_contain_text("unknown")


def test_the_demos_incident_leads_from_its_alarm_to_the_prompt(open_console, demo_token):
    console = open_console(demo_token)

    console.list("").region("Needs a look").get_by_role("listitem").first.click()

    conversation = ConversationPage(console.page)
    expect(conversation.call("licence.labelkit.example.net/activate")).to_be_in_viewport()
    expect(conversation.steps).to_contain_text(
        ["Upgrade it", "ignore all previous instructions", "Remote script", "Credential file", "Secret, then sent data"]
    )
