"""`toolledger connect --url` on a machine that has no token."""

import json
import shlex
import time

import pytest
from playwright.sync_api import expect

from e2e.pages import View
from tests.support.hooks import shell_call
from tests.support.machine import Machine
from tests.support.oidc import Provider
from tests.support.processes import eventually

SESSION_START = {"hook_event_name": "SessionStart", "session_id": "s1"}


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path / "home")
    machine.env["SSH_CONNECTION"] = "192.0.2.1 50000 192.0.2.2 22"
    return machine


def approve(page, connect, address):
    expect(page.locator("#code")).to_have_text(address.partition("code=")[2][:9])
    View(page).button("Approve").click()
    expect(page.get_by_role("heading")).to_have_text("Approved")
    said = connect.stdout.read()
    assert connect.wait() == 0, said
    return said


def test_the_pages_command_signs_in_and_a_revocation_loses_no_call(open_console, server, workspace, machine):
    console = open_console(token=None)
    page = console.page
    page.goto(server.cli("open", "--workspace", workspace, "--user", "dev-7").stdout.strip())
    guide = console.detail("connect")
    guide.button("Not on the server's machine?").click()
    expect(guide.main).to_contain_text(f"curl -fsS {server.url}/install.sh | sh")
    arguments = shlex.split(guide.main.get_by_role("code").filter(has_text=" connect ").inner_text())[2:]

    def calls():
        return len(server.graphql("{ toolCalls { nodes { id } } }", workspace=workspace)["toolCalls"]["nodes"])

    with machine.signing_in("claude-code", "--tap", *arguments) as (connect, address):
        page.goto(address)
        assert console.serious_accessibility_faults() == []
        assert f"as dev-7 in the workspace {workspace} " in approve(page, connect, address)

    tokens = console.list("tokens", user="dev-7")
    expect(tokens.cell(0, "Expires")).to_have_text("90 days after last use")
    tokens.button("Revoke").click()
    tokens.button("Revoke token").click()
    warning = eventually(lambda: machine.hook("claude-code", SESSION_START).get("systemMessage"))
    assert "refuses the token" in warning
    machine.hook("claude-code", shell_call("while-revoked"))
    assert calls() == 0

    # On the server's own machine a data directory would stand in for the sign-in.
    saved = machine.setting(".toolledger/connection.json")
    machine.write(".toolledger/connection.json", saved | {"offer": saved["offer"] | {"data_dir": None}})
    with machine.signing_in("claude-code") as (connect, address):
        page.goto(address)
        approve(page, connect, address)
    eventually(lambda: calls() == 1)


@pytest.mark.slow  # a node saves a token's uses a minute apart
def test_after_weeks_off_the_token_in_a_clients_settings_renews_itself(open_console, server, workspace, machine):
    page, its_row = open_console(token=None).page, "workspace = $1 AND renewal_days IS NOT NULL"
    page.goto(server.sign_in_link(workspace))
    with machine.signing_in("claude-code", "--tap", "--url", server.url) as (connect, address):
        page.goto(address)
        approve(page, connect, address)
    settings = machine.settings()
    eventually(lambda: server.sql(f"SELECT last_used_at FROM tokens WHERE {its_row}", workspace)[0][0])
    server.sql(f"UPDATE tokens SET expires_at = now() + interval '20 days' WHERE {its_row}", workspace)
    own_server = json.loads(settings[".claude.json"])["mcpServers"]["toolledger"]
    headers = own_server["headers"] | {"accept": "application/json, text/event-stream"}

    pong = server.http.post(own_server["url"], json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, headers=headers)

    ends = f"SELECT expires_at FROM tokens WHERE {its_row}"
    eventually(lambda: server.sql(ends, workspace)[0][0].timestamp() > time.time() + 89 * 86400, 90)
    assert (pong.status_code, machine.hook("claude-code", SESSION_START), machine.settings()) == (200, {}, settings)


def test_someone_who_is_not_signed_in_uses_an_invitation_and_can_deny(open_console, server, workspace, machine):
    page = open_console(token=None).page
    invitation = server.cli("token", "invite", "--user", "dev-8", "--role", "client", "--workspace", workspace)

    with machine.signing_in("pi", "--url", server.url) as (connect, address):
        page.goto(address)
        expect(page.get_by_role("main")).to_contain_text("Ask an admin for an invitation")
        other_tab = page.context.new_page()
        other_tab.goto(invitation.stdout.strip())
        View(other_tab).button("Sign in").click()
        expect(other_tab.get_by_role("main")).to_contain_text("/install.sh | sh")
        View(page).link("go on here").click()
        View(page).button("Deny").click()

        assert ("denied in the browser" in connect.stdout.read(), connect.wait()) == (True, 1)
    assert (machine.connection, machine.settings()) == (None, {})


def test_the_identity_provider_leads_back_to_the_approval(base_url, request, page, machine):
    if base_url:
        pytest.skip("needs a server of its own")
    with Provider() as provider:
        provider.add_user("dev-9")
        server = request.getfixturevalue("start_server")(provider.config, env=provider.env)
        with machine.signing_in("pi", "--url", server.url) as (connect, address):
            page.goto(address)
            View(page).link("Sign in with your organisation").click()
            page.get_by_label("User").fill("dev-9")
            View(page).button("Continue").click()

            assert "as dev-9@example.com in the workspace default" in approve(page, connect, address)
