"""What hooks leave unsaid, and what PostgreSQL cannot hold, from the route to the list."""

import asyncio
import hashlib

from tests.analysis.recorder import asks_for, said
from tests.api.agents import sighting
from tests.support.machine import Machine
from toolledger.common import jsondoc


def test_failed_calls_are_listed_whether_or_not_a_hook_fired(here, tmp_path):
    machine = Machine(tmp_path)
    machine.connect("claude-code", here.server, here.server.token(workspace=here.name))
    assert {"PostToolUse", "PostToolUseFailure"} <= machine.setting(".claude/settings.json", "hooks").keys()

    here.turn("Go", asks_for("t1"), asks_for("t2"), asks_for("t3"))
    here.hook("PostToolUseFailure", tool_use_id="t1", tool_input={"command": "t1"}, error="exit code 1")
    results = [
        {"type": "tool_result", "tool_use_id": id, "content": "said", "is_error": id != "t3"}
        for id in ("t1", "t2", "t3")
    ]
    here.turn(results, said("Done."))

    failed = here.calls("toolUseId state execution { outcome } artifact { provenance { source } }", failedOnly=True)

    assert {call.pop("toolUseId"): call for call in failed} == {
        "t1": {"state": "EXECUTED", "execution": {"outcome": "FAILED"}, "artifact": {"provenance": {"source": "HOOK"}}},
        "t2": {"state": "INTENDED", "execution": None, "artifact": {"provenance": {"source": "GATEWAY_HISTORY"}}},
    }


async def test_a_result_with_a_nul_is_committed_together_with_its_neighbours(here):
    values = [{"n": 1}, {"k\0": "a\0b \ud83d", "doc": "\\u0000"}, {"n": 3}]
    results = [{"content": [], "structuredContent": value} for value in values]

    ids = await asyncio.gather(*map(here.record, map(sighting, ["a", "b\0", "c"], [None] * 3, results)))

    calls = [here.call(id, "tool artifact { body digest }") for [id] in ids]
    assert [call["tool"] for call in calls] == ["a", "b\\u0000", "c"]
    for value, artifact in zip(values, (call["artifact"] for call in calls), strict=True):
        assert artifact["body"]["structured_content"] == value
        assert artifact["digest"] == hashlib.sha256(jsondoc.canonical(artifact["body"])).hexdigest()
    assert len(here.server.sql("SELECT DISTINCT change FROM tool_calls WHERE workspace = $1", here.name)) == 1
