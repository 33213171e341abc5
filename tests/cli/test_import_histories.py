"""A session that was both hooked and imported counts once, also where the hooks have no call ids."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.api.conftest import services  # noqa: F401
from tests.support import usage
from tests.support.histories import HOMES, hooks_of, restore
from tests.support.machine import Machine
from tests.support.usage import as_lines, stamp
from toolledger.capture.hooks import record_hook
from toolledger.common.principal import Principal, Role

CALLS_PROMPTS_REQUESTS = {"copilot": (16, 3, 19), "gemini-cli": (17, 3, 19), "opencode": (17, 4, 20), "pi": (15, 4, 18)}


class Developer(Machine):
    def __init__(self, home, server, workspace):
        super().__init__(home)
        self._server, self._workspace = server, workspace

    def report(self, client, event, payload):
        headers = self._server.headers(workspace=self._workspace) | {"x-hook-event": event}
        self._server.http.post(f"/hooks/{client}", json=payload, headers=headers).raise_for_status()

    def import_all(self):
        token = self._server.token(workspace=self._workspace)
        return self.run("import", "--all", "--url", self._server.url, "--token", token)

    def stored(self, column, table, where="TRUE"):
        statement = f"SELECT {column} FROM {table} WHERE workspace = $1 AND {where} ORDER BY id"
        return [value for (value,) in self._server.sql(statement, self._workspace)]

    def said(self, kind):
        return self.stored(
            "text_excerpt", "plugin_usage_events", f"kind = '{kind}' AND text_excerpt NOT LIKE 'Look ar%'"
        )


@pytest.fixture
def developer(tmp_path, server, workspace):
    return Developer(tmp_path, server, workspace)


@pytest.mark.parametrize("is_hooked", [False, True])
@pytest.mark.parametrize("client", HOMES)
def test_each_call_prompt_and_request_counts_once(developer, client, is_hooked):
    for event, payload in hooks_of(client) if is_hooked else ():
        developer.report(client, event, payload)
    restore(client, developer.home)

    assert "as listed above" not in developer.import_all()

    calls, events = developer.stored("change", "tool_calls"), developer.stored("id", "plugin_usage_events")
    requests = sum(developer.stored("cardinality(keys)", "usage_groups"))
    assert (len(calls), len(developer.said("prompt")), requests) == CALLS_PROMPTS_REQUESTS[client]
    assert len(developer.stored("skill", "plugin_usage_events", "skill IS NOT NULL")) == {"pi": 2, "opencode": 0}.get(
        client, 1
    )
    assert "(0 new to the ledger)" in developer.import_all()
    assert (developer.stored("change", "tool_calls"), developer.stored("id", "plugin_usage_events")) == (calls, events)


async def test_a_result_that_gemini_wrote_down_long_after_its_hook_is_the_same_call(developer, services, workspace):  # noqa: F811
    now, arguments = datetime.now(UTC), {"file_path": "a"}
    hook = json.dumps({"session_id": "g-1", "tool_name": "read_file", "tool_input": arguments, "tool_response": "one"})
    user, ended = Principal(workspace, "dev-1", Role.CLIENT), now - timedelta(minutes=10)
    await record_hook(services, user, "gemini-cli", hook.encode(), "AfterTool", ended)
    call = {"id": "c-1", "name": "read_file", "args": arguments, "status": "success", "timestamp": stamp(0, now)}
    answer = usage.gemini_reply(-1, start=ended) | {"toolCalls": [call]}
    developer.write(".gemini/tmp/shop/chats/session-1.jsonl", as_lines(usage.gemini_head(), answer))

    developer.import_all()

    assert developer.stored("tool_use_id", "tool_calls") == ["c-1"]


def test_geminis_hook_stands_for_all_replies_of_its_turn_and_of_no_other(developer):
    developer.report("gemini-cli", "BeforeAgent", {"session_id": "g-1", "prompt": "Go."})
    now = datetime.now(UTC)
    developer.report("gemini-cli", "AfterAgent", {"session_id": "g-1", "prompt_response": "On it.\nDone."})
    replies = {-60: "Before connect.", -0.002: "On it.", -0.001: "Done.", 1: "Unreported."}
    lines = (usage.gemini_reply(seconds, start=now) | {"content": text} for seconds, text in replies.items())
    developer.write(".gemini/tmp/shop/chats/session-1.jsonl", as_lines(usage.gemini_head(), *lines))

    developer.import_all()

    assert developer.said("reply") == ["Before connect.", "On it.\nDone.", "Unreported."]


def test_a_typed_template_stands_for_the_prompt_that_it_became(developer):
    now = datetime.now(UTC)
    developer.report("pi", "input", {"ctx": {"sessionId": "p-1"}, "event": {"text": "/review a.py"}})
    prompts = {-60: "Earlier.", 0: "Review a.py with care."}
    lines = (
        {"type": "message", "timestamp": stamp(seconds, now), "message": {"role": "user", "content": text}}
        for seconds, text in prompts.items()
    )
    developer.write(".pi/agent/sessions/shop/1_p-1.jsonl", as_lines(usage.pi_head(), *lines))

    developer.import_all()

    assert developer.said("prompt") == ["Earlier.", "/review a.py"]
