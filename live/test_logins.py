"""Whose key reaches the provider."""

import pytest

from live.clients import Codex
from live.laptop import OWN_KEY, SERVERS_KEY
from toolledger.laptop.spool.offer import start_of


def test_the_developers_own_key_passes_through_and_our_token_does_not(laptop, server, workspace, model):
    laptop.join(server, workspace, "--gateway")

    laptop.ask()

    [request] = model.turn_requests()
    assert OWN_KEY in str(request.headers)
    assert start_of(laptop.connection.token) not in f"{request.path} {request.headers}"


@pytest.mark.parametrize("new_laptop", [Codex], indirect=True)
def test_codex_without_a_login_runs_on_the_servers_key(laptop, server, workspace, model):
    (laptop.home / ".codex/auth.json").unlink()
    laptop.join(server, workspace, "--gateway")

    laptop.ask()

    assert model.turn_requests()[0].headers["authorization"] == f"Bearer {SERVERS_KEY}"
    assert laptop.app_server("account/read")["account"] == {"type": "apiKey"}, "or it would ask to sign in"
