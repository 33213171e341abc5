"""Real clients' traffic reads as the same conversation, whichever places saw it."""

import pytest

from tests.support.replay import CAPTURES, Player, name_of, truth_of
from toolledger.common.ids import conversation_id

SCENARIOS = [capture for capture in CAPTURES if capture.stem in ("resume", "subagent", "code_mode", "skill_slash")]
QUERY = """query($id: ID!) { conversation(id: $id) {
    title counts { bypassed }
    steps { nodes { ...Told steps { nodes { ...Told } } } } } }
    fragment Told on Step { kind text call { toolUseId } }"""


@pytest.fixture
def read_as(server, upstreams):
    def read_as(capture, workspace, *vantages):
        upstreams.reset()
        workspace += "-".join(vantages)
        Player([server], upstreams, server.token(workspace=workspace)).play(capture, vantages)
        named = {"id": str(conversation_id("dev-1", truth_of(capture)["session_id"]))}
        return server.graphql(QUERY, named, workspace=workspace)["conversation"]

    return read_as


def texts(conversation, kind):
    return [step["text"].strip() for step in conversation["steps"]["nodes"] if step["kind"] == kind]


@pytest.mark.parametrize("capture", SCENARIOS, ids=name_of)
def test_a_capture_shows_each_prompt_reply_and_call_once(read_as, workspace, capture):
    hooks, both = read_as(capture, workspace, "hook"), read_as(capture, workspace, "hook", "gateway", "mcp")

    assert texts(both, "PROMPT") == texts(hooks, "PROMPT") != []
    assert both["title"] == hooks["title"]
    assert len(texts(both, "REPLY")) >= len(texts(both, "PROMPT"))
    assert both["counts"] == {"bypassed": 0}
    steps, truth = both["steps"]["nodes"], truth_of(capture)["calls"]
    folded = [inner for step in steps for inner in step["steps"]["nodes"] if inner["call"]]
    assert len([step for step in steps if step["call"]]) == len([call for call in truth if not call["parent"]])
    assert len(folded) == len([call for call in truth if call["parent"]])


def test_a_call_that_gemini_clis_hooks_miss_opens_no_second_conversation(read_as, server, workspace):
    [capture] = [capture for capture in CAPTURES if capture.match("gemini-cli/builtin_failure.*")]

    steps = read_as(capture, workspace, "hook", "gateway")["steps"]["nodes"]

    assert len([step for step in steps if step["call"]]) == len(truth_of(capture)["calls"])
    listed = server.graphql("{ conversations { nodes { id } } }", workspace=f"{workspace}hook-gateway")
    assert len(listed["conversations"]["nodes"]) == 1
