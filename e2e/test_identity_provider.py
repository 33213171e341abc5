"""Signing in through oidc-provider, a real OpenID provider that is installed with the console's packages."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from e2e.pages import Console, ListPage
from tests.support.oidc import SETTINGS
from tests.support.processes import free_port

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
SECRET = {"OIDC_SECRET": "with +/%: and a space"}
ALSO_PAYMENTS = '\n[[auth.oidc.grants]]\nrole = "admin"\nworkspace = "payments"\nvalues = ["security"]\n'


@contextmanager
def identity_provider(port, server, method):
    script = [HERE / "identity_provider.mjs", str(port), f"{server.url}/auth/callback", method]
    command = [sys.executable, HERE.parent / "scripts/npm.py", "--node", *script]
    with subprocess.Popen(command, env=os.environ | SECRET, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "listening\n" in process.stdout
            yield
        finally:
            process.terminate()


@pytest.mark.parametrize("method", ["client_secret_basic", "client_secret_post", "none"])
def test_a_user_of_two_workspaces_signs_in_switches_and_has_a_sign_in_ended(base_url, request, page, method):
    if base_url:
        pytest.skip("needs a server of its own")
    port = free_port()
    config = SETTINGS.format(issuer=f"http://localhost:{port}") + ALSO_PAYMENTS
    if method == "none":
        config = config.replace('client_secret_env = "OIDC_SECRET"', "")
    server = request.getfixturevalue("start_server")(config, env=SECRET)
    console, view = Console(page, server.url), ListPage(page)

    with identity_provider(port, server, method):
        page.goto(f"{server.url}/admin/tool-calls")
        page.get_by_role("link", name="Sign in").click()
        page.get_by_label("User").fill("reviewer-1")
        view.button("Continue").click()
        expect(console.heading).to_have_text("Tool calls")

    expect(console.workspace).to_contain_text("default")
    console.switch_to("payments")
    console.go_to("Sign-ins")
    expect(view.cell(0, "Signed in by")).to_have_text("Identity provider")
    view.rows.filter(has_text="reviewer-1@example.com").get_by_role("button", name="End").click()
    view.button("End sign-in").click()
    expect(console.heading).to_have_text("Sign in")
    view.link("Go on in the workspace default").click()
    expect(console.heading).to_have_text("Overview")
    assert [fault for fault in console.faults if f"localhost:{port}" not in fault] == []
