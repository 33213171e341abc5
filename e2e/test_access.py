import os
import secrets
import subprocess
import sysconfig

import httpx
import pytest
from playwright.sync_api import expect

from e2e.pages import Console, View
from tests.support.processes import eventually
from tests.support.server import bearer


def test_an_admin_creates_and_revokes_a_token_and_both_are_audited(console, deployment):
    user = f"e2e-{secrets.token_hex(4)}"
    tokens, dialog = console.list("tokens", user=user), console.page.get_by_role("dialog")
    tokens.button("New token").click()
    dialog.get_by_label("User").fill(user)
    dialog.get_by_label("Role").select_option("REVIEWER")
    dialog.get_by_label("Days").fill("1")
    assert console.serious_accessibility_faults() == []
    tokens.button("Create token").click()
    token = dialog.get_by_role("code").inner_text()
    tokens.button("Done").click()

    def status():
        return httpx.get(f"{deployment.url}/admin/", headers=bearer(token), trust_env=False).status_code

    expect(tokens.cell(0, "Status")).to_have_text("Expires soon")
    assert status() == 200
    tokens.button("Revoke").click()
    tokens.button("Revoke token").click()
    expect(tokens.cell(0, "Status")).to_have_text("Revoked")
    assert status() == 401
    expect(console.list("audit").rows.filter(has_text=user)).to_have_count(2)


def test_a_reviewer_is_not_offered_the_admins_pages(open_console, deployment):
    with deployment.token("e2e-reviewer", "REVIEWER") as token:
        console = open_console(token)
        tokens = console.list("tokens")

        expect(tokens.main.get_by_role("alert")).to_contain_text("admin")
        expect(console.visit("connect").tab("Tokens")).to_have_count(0)


def test_a_revoked_viewer_is_sent_to_sign_in(open_console, deployment):
    with deployment.token("e2e-reviewer", "REVIEWER") as token:
        console = open_console(token)
        calls = console.list("tool-calls")

    calls.filter("Failed only").click()

    expect(console.heading).to_have_text("Sign in")


def test_a_link_signs_in_to_an_empty_console_that_says_how_to_connect(open_console, server, workspace):
    console = open_console(token=None)
    view = View(console.page)

    console.page.goto(server.sign_in_link(workspace))
    expect(view.main).to_contain_text("toolledger connect --data-dir")
    console.go_to("Artifacts")
    expect(console.heading).to_have_text("Artifacts")
    expect(view.main).to_contain_text("toolledger demo")

    view.button("Sign out").click()
    expect(console.heading).to_have_text("Sign in")


def test_an_invited_reviewer_gets_in_and_an_admin_ends_that(console, open_console):
    user = f"e2e-{secrets.token_hex(4)}"
    sign_ins, dialog = console.list("sign-ins", user=user), console.page.get_by_role("dialog")
    sign_ins.button("New invitation").click()
    dialog.get_by_label("User").fill(user)
    sign_ins.button("Create invitation").click()
    link = dialog.get_by_role("code").inner_text()
    sign_ins.button("Done").click()
    expect(sign_ins.cell(0, "Status")).to_have_text("Invited")
    guest = open_console(token=None)

    guest.page.goto(link)
    View(guest.page).button("Sign in").click()
    guest.settle()
    expect(guest.page.get_by_role("banner")).to_contain_text(f"{user}reviewer")
    console.page.reload()
    sign_ins.button("End").click()
    sign_ins.button("End sign-in").click()
    expect(sign_ins.cell(0, "Status")).to_have_text("Revoked")

    guest.menu("Findings").click()  # its code is not loaded yet
    expect(guest.heading).to_have_text("Sign in")


def test_live_leads_to_sign_in_once_the_sign_in_ends(open_console, deployment):
    with deployment.token("e2e-reviewer", "REVIEWER") as token:
        console = open_console(token)
        expect(console.list("tool-calls", live="true").button("Live connected")).to_be_visible()

    expect(console.heading).to_have_text("Sign in")


def test_each_tab_keeps_its_workspace(open_console, server, workspace):
    first = open_console(token=None)
    first.page.goto(server.sign_in_link())
    tokens = first.list("tokens", user=workspace)
    second = Console(first.page.context.new_page(), server.url)
    second.page.goto(server.sign_in_link(workspace))
    expect(second.workspace).to_contain_text(workspace)

    tokens.button("New token").click()
    first.page.get_by_role("dialog").get_by_label("User").fill(workspace)
    tokens.button("Create token").click()
    tokens.button("Done").click()

    assert [row[0] for row in server.sql("SELECT workspace FROM tokens WHERE user_name = $1", workspace)] == ["default"]
    for console, name in ((first, "default"), (second, workspace)):
        console.page.reload()
        expect(console.workspace).to_contain_text(name)
    first.switch_to(workspace)
    expect(first.menu("Findings")).to_have_attribute("href", f"/admin/@{workspace}/findings")


def test_a_preview_and_an_export_come_from_the_tabs_own_workspace(open_console, server, agent, workspace):
    agent.shell("ls", "only-here.txt")
    console = open_console(token=None)
    for link in (server.sign_in_link(), server.sign_in_link(workspace)):
        console.page.goto(link)

    calls = console.list("tool-calls", user=agent.user, live="true")

    assert agent.user in calls.export("CSV")
    agent.shell("pwd", "/only-here")
    call = calls.open_row("pwd")
    call.link("Open artifact").click()
    expect(call.preview).to_contain_text("/only-here")


def test_a_token_shows_its_label_and_last_use(console, agent):
    agent.shell("ls")
    tokens = console.list("tokens", user=agent.user)
    tokens.button("New token").click()
    console.page.get_by_role("dialog").get_by_label("User").fill(agent.user)
    console.page.get_by_label("Label").fill("build machine")
    tokens.button("Create token").click()
    tokens.button("Done").click()

    expect(tokens.cell(0, "Label")).to_have_text("build machine")
    expect(tokens.cell(0, "Last used")).to_have_text("None recorded")
    eventually(lambda: console.list("tokens", user=agent.user).cell(1, "Last used").locator("time").count())


def test_cancel_during_create_leaves_no_live_token(console):
    user, held = f"e2e-{secrets.token_hex(4)}", []
    tokens = console.list("tokens", user=user)
    tokens.button("New token").click()
    console.page.get_by_role("dialog").get_by_label("User").fill(user)
    console.page.route("**/graphql*", lambda route: held.append(route), times=1)

    tokens.button("Create token").click()
    tokens.button("Cancel").click()
    expect(console.page.get_by_role("dialog")).to_have_count(0)
    held[0].continue_()

    expect(tokens.cell(0, "Status")).to_have_text("Revoked")


def test_reloading_the_client_token_makes_no_other(open_console, server, workspace):
    console = open_console(token=None)
    console.page.goto(server.sign_in_link(workspace))
    console.page.goto(f"{server.url}/auth/token")
    View(console.page).button("Create a client token").click()
    expect(console.heading).to_have_text("Your client token")

    console.page.reload()

    expect(View(console.page).main).to_contain_text("No other was made")
    assert len(server.sql("SELECT 1 FROM tokens WHERE workspace = $1 AND kind = 'token'", workspace)) == 1


@pytest.mark.parametrize("role", ["admin", "reviewer"])
def test_the_connect_pages_command_works_as_copied(open_console, server, workspace, tmp_path, role):
    user, console = "dev o'seven", open_console(token=None)
    console.page.goto(server.cli("open", "--workspace", workspace, "--user", user, "--role", role).stdout.strip())
    view = console.detail("connect")
    if role == "reviewer":
        view.button("For a build job, create a token instead").click()
        expect(view.main.get_by_role("code").filter(has_text="--token").first).to_be_visible()
    console.page.get_by_label("Client", exact=True).select_option("codex")
    command = view.main.get_by_role("code").filter(has_text=" connect codex").inner_text()

    shell = {"HOME": str(tmp_path), "PATH": sysconfig.get_path("scripts") if role == "reviewer" else os.defpath}
    done = subprocess.run(command, shell=True, env=shell, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    assert f"reports to {server.url} as {user} in the workspace {workspace} " in done.stdout, done.stderr


def test_a_phone_shows_a_traces_times(open_console, agent):
    agent.shell("ls")
    agent.wait_for_counts()
    console = open_console(viewport={"width": 360, "height": 640})

    trace = console.detail(f"traces/{agent.last_call()['conversationId']}")

    expect(trace.main.get_by_role("table", name="Spans").locator("time").first).to_be_visible()


def test_a_phone_shows_every_column_and_a_dialogs_buttons(open_console, agent):
    console = open_console(viewport={"width": 360, "height": 480})
    audit = console.list("audit")
    expect(audit.rows.first.get_by_role("cell").filter(visible=True)).to_have_count(4)

    tokens = console.list("tokens", user=agent.user)
    expect(tokens.rows.get_by_text("Client")).to_be_visible()
    tokens.button("New token").click()

    for name in ("Cancel", "Create token"):
        expect(tokens.button(name)).to_be_in_viewport(ratio=1)
