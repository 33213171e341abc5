"""`import`, `usage` and our MCP server's tool."""

import json

import pytest

from tests.support import usage as lines
from tests.support.histories import write_opencode
from tests.support.machine import Machine
from tests.support.processes import eventually
from tests.support.usage import as_lines, claude_reply


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.fixture
def run(machine, server, workspace):
    def run(command, *arguments, **options):
        token = server.token(role="client" if command == "import" else "reviewer", workspace=workspace)
        return machine.run(command, *arguments, "--url", server.url, "--token", token, **options)

    return run


async def test_import_finds_the_usage_of_all_five_clients_and_adds_it_once(here, machine, run):
    codex_head = lines.codex_line(0, "session_meta", id="c-1", cwd="/home/dev/shop")
    machine.write(".claude/projects/shop/s-1.jsonl", as_lines(lines.claude_prompt(), claude_reply()))
    machine.write(".codex/sessions/rollout-1.jsonl", as_lines(codex_head, lines.codex_totals(1, *[(90, 0, 9)] * 2)))
    machine.write(".gemini/tmp/shop/.project_root", "/home/dev/shop")
    machine.write(".gemini/tmp/shop/chats/session-1.jsonl", as_lines(lines.gemini_head(), lines.gemini_reply()))
    machine.write(".gemini/tmp/shop/chats/session-0.json", lines.gemini_head("g-0", messages=[lines.gemini_reply()]))
    machine.write(".pi/agent/sessions/shop/p-1.jsonl", as_lines(lines.pi_head(), lines.pi_reply()))
    copies = (lines.opencode_reply(session=session) for session in ("ses_1", "ses_fork"))
    write_opencode(machine.home / ".local/share/opencode/opencode.db", *copies)

    assert "6 model requests (6 new)" in (said := run("import"))
    assert "as listed above" not in said
    run("import")

    tokens = {"claude-code": 110, "codex": 99, "gemini-cli": 2240, "pi": 110, "opencode": 110}
    assert await here.usage("CLIENT", "tokens") == tokens
    assert await here.usage("PROJECT", "requests") == {"/home/dev/shop": 6}
    assert await here.faults() == []


def test_a_database_that_is_not_opencodes_is_named(machine, run):
    machine.write("opencode.db", "not a database at all")

    assert "opencode.db: cannot be read as OpenCode's database" in run("import", machine.home / "opencode.db", status=1)


def test_the_command_sums_and_says_what_it_leaves_out(here, run):
    here.file(claude_reply(output=100_000), claude_reply(14 * 3600, model="house\x1bmodel"))
    eventually(lambda: here.ask("{ usage(by: USER) { key } }")["usage"])

    assert [" ".join(line.split()) for line in run("usage", "--by", "model").splitlines()] == [
        "MODEL REQUESTS INPUT OUTPUT CACHE WRITE CACHE READ COST",
        f"{lines.SONNET} 1 100 100,000 0 0 $1.50",
        r"house\x1bmodel 1 100 10 0 0 unknown",
        "Total 2 200 100,010 0 0 ≥ $1.50",
        "",
        "Costs are at list prices. They leave out 1 request without a price.",
    ]
    days = map(json.loads, run("usage", "-o", "json", "--time-zone", "Asia/Tokyo").splitlines())
    assert [(day["key"], day["costMicrodollars"]) for day in days] == [("2026-03-07", 1_500_300), ("2026-03-08", None)]
    assert "No usage matches" in run("usage", "--since", "1d")
    assert "IANA" in run("usage", "--time-zone", "Mars/Base", status=1)


async def test_our_mcp_server_sums_usage_for_a_reviewer_alone(here):
    def answer_to(role):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        call["params"] = {"name": "sum_usage", "arguments": {"by": "project", "client": "claude-code"}}
        headers = here.server.headers(role=role, workspace=here.name) | {
            "accept": "application/json, text/event-stream"
        }
        return here.server.http.post("/mcp/toolledger", json=call, headers=headers).json()["result"]

    here.file(claude_reply())
    await here.roll_up()

    [row] = answer_to("reviewer")["structuredContent"]["items"]
    assert (row["project"], row["cost_usd"]) == ("/home/dev/shop", 0.00045)
    assert answer_to("client")["isError"]
