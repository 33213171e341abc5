"""Connecting and disconnecting cost a developer none of their sessions."""

import pytest

from live.clients import Codex


def test_sessions_are_listed_and_resumed_before_during_and_after(laptop, server, workspace, model):
    def continue_latest():
        model.play()
        return laptop.session_of(laptop.continue_arguments("Go on."))

    def remembers(session, word):
        return laptop.ask(session=session) == session and f"echo {word}" in model.turn_requests()[0].body.decode()

    def relayed():
        return len(server.graphql("{ requests { nodes { id } } }", workspace=workspace)["requests"]["nodes"])

    before = laptop.ask(laptop.mark("before"))

    laptop.join(server, workspace, "--gateway")
    assert continue_latest() == before
    assert remembers(before, "before")
    during = laptop.ask(laptop.mark("during"))
    assert (while_connected := relayed()) >= 4

    laptop.leave()
    assert continue_latest() == during
    assert remembers(during, "during")
    assert remembers(before, "before")
    assert relayed() == while_connected


@pytest.mark.parametrize("new_laptop", [Codex], indirect=True)
@pytest.mark.parametrize("command", ["connect", "disconnect"])
def test_codex_gets_back_the_sessions_of_the_former_provider(laptop, server, workspace, model, command):
    def listed():
        return {thread["id"] for thread in laptop.app_server("thread/list", sourceKinds=["exec"])["data"]}

    older, own = laptop.ask(), (laptop.home / ".codex/config.toml").read_text()
    provider = f'[model_providers.toolledger]\nname = "toolledger"\nbase_url = "{model.url}/v1"\n'
    laptop.write(".codex/config.toml", f'model_provider = "toolledger"\n{own}{provider}')
    hidden = laptop.ask(session=laptop.ask(laptop.mark("hidden")))
    laptop.write(".codex/config.toml", own)
    assert listed() == {older}

    laptop.join(server, workspace, "--gateway") if command == "connect" else laptop.run("disconnect", "codex")

    assert listed() == {older, hidden}
    assert laptop.app_server("thread/resume", threadId=hidden)["modelProvider"] == "openai"
    assert laptop.ask(session=hidden) == hidden
    assert "echo hidden" in model.turn_requests()[0].body.decode()
