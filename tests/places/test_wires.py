"""Where the gateway learns a place without hooks."""

import json

import pytest

from tests.analysis.conftest import here, server, upstreams  # noqa: F401
from toolledger.common.places import Place
from toolledger.rules.clients.places import place_told

CWD = "/home/zoë/my app"


@pytest.mark.parametrize("ascii_only", [True, False])
@pytest.mark.parametrize(
    "told",
    [
        f"# Environment\n - Primary working directory: {CWD}\n - Is a git repository: true",
        f"<env>\n  Working directory: {CWD}\n  Workspace root folder: /\n</env>",
        f"<environment_context>\n  <cwd>{CWD}</cwd>\n  <shell>bash</shell>",
        f"<cwd>\n{CWD}\n</cwd>",
        f"Current working directory: {CWD}",
        f"- **Workspace Directories:**\n  - {CWD}\n  - /other",
    ],
)
def test_each_clients_way_of_telling_its_model_where_it_works_is_read(told, ascii_only):
    parts = [b'"Stay in the working directory: never leave it."', json.dumps(told, ensure_ascii=ascii_only).encode()]

    assert place_told(parts) == Place(cwd=CWD)


async def test_without_hooks_a_session_is_where_its_requests_say(here):  # noqa: F811
    here.server.http.headers["user-agent"] = "claude-cli/2.1.0"
    asked = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": "touch a"}}
    here.turn(f"<env>\nWorking directory: {CWD}\n</env>", asked)
    here.turn("Hello", {"type": "text", "text": "Hi"}, session="other")
    attempts = here.calls("project attempted")
    here.turn([{"type": "tool_result", "tool_use_id": "toolu_1", "content": ""}], {"type": "text", "text": "Done"})

    requests = here.ask("query($p: String) { requests(filter: {project: $p}) { nodes { sessionId } } }", p=CWD)

    assert attempts == [{"project": CWD, "attempted": True}]
    assert len(here.ids(project=CWD, file="a")) == 1
    assert requests["requests"]["nodes"] == [{"sessionId": "session-1"}] * 2
