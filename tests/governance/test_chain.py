import msgspec
import pytest

from tests.governance.proposals import chain_from, proposal, settings_from
from toolledger.common.principal import Role
from toolledger.common.sightings import Tool, Verdict
from toolledger.rules.clients import wire_tool
from toolledger.rules.scanning import Finding

SECRET = Finding("secret", "github-token", "high", "/command", True, "00")
EMAIL = Finding("pii_email", "email", "low", "/to", False)
BLOCKLIST = """
[tool_blocklist]
mode = "deny"
tools = ["drop_*"]
inputs = ['^rm -rf /$']
"""


async def test_an_ordinary_call_passes_every_policy_in_order():
    decision = await chain_from("").judge(proposal(findings=[EMAIL]))

    assert (decision.verdict, decision.policy, decision.reason) == (Verdict.ALLOW, None, None)
    assert decision.steps == tuple(
        (name, "pass") for name in ("secret_scan", "scope_check", "tool_blocklist", "rate_limit")
    )


@pytest.mark.parametrize(
    ("toml", "verdict"),
    [("", Verdict.WARN), ("secret_scan.mode = 'deny'", Verdict.DENY), ("secret_scan.mode = 'off'", Verdict.ALLOW)],
)
@pytest.mark.parametrize("findings", [[SECRET], None], ids=["found", "not scanned"])
async def test_a_credential_in_the_input_only_warns_unless_the_mode_says_otherwise(toml, verdict, findings):
    assert (await chain_from(toml).judge(proposal(findings=findings))).verdict is verdict


async def test_a_warning_lets_the_chain_go_on_and_a_deny_ends_it():
    chain = chain_from("scope_check.mode = 'off'" + BLOCKLIST)

    decision = await chain.judge(proposal(Tool("drop_table"), findings=[SECRET]))

    assert (decision.verdict, decision.policy) == (Verdict.DENY, "tool_blocklist")
    assert [step for _, step in decision.steps] == ["warn", "disabled", "fail", "skip"]
    assert "drop" not in decision.reason


async def test_a_late_report_turns_a_deny_into_a_warning_that_says_so():
    decision = await chain_from(BLOCKLIST).judge(proposal(Tool("drop_table"), findings=[SECRET], late=True))

    assert (decision.verdict, decision.policy) == (Verdict.WARN, "tool_blocklist")
    assert "would have been denied" in decision.reason


@pytest.mark.parametrize(("role", "verdict"), [(Role.CLIENT, Verdict.DENY), (Role.ADMIN, Verdict.ALLOW)])
async def test_only_an_admin_may_call_a_scoped_tool(role, verdict):
    chain = chain_from("scope_check = {mode = 'deny', tools = ['orders.*']}")

    assert (await chain.judge(proposal(role=role))).verdict is verdict


@pytest.mark.parametrize("glob", ["drop_*", "DROP_TABLE", "my_db.drop_*", "my_db/*", "my_db_drop_*", "mcp__my_db__*"])
@pytest.mark.parametrize(
    ("tool", "client"),
    [
        (Tool("drop_table", server="my_db"), "claude-code"),
        (Tool("my_db_drop_table"), "opencode"),
        (Tool("call", alias=Tool("drop_table", server="my_db")), "pi"),
    ],
)
async def test_a_glob_matches_a_tool_however_it_is_spelled(glob, tool, client):
    chain = chain_from(f"tool_blocklist.tools = ['{glob}']")

    assert (await chain.judge(proposal(tool, client=client))).policy == "tool_blocklist"
    assert (await chain.judge(proposal(Tool("backdrop_table", server="db"), client=client))).policy is None


@pytest.mark.parametrize(
    ("glob", "tool", "client", "matches"),
    [
        ("my-db.truncate", Tool("truncate", server="my_db"), "codex", True),
        ("my-db.*", Tool("truncate", server="my_db"), "codex", True),
        ("mcp__my_db__get_sum", Tool("get-sum", server="my-db"), None, True),
        ("db.example.com/*", Tool("truncate", server="db_example_com"), "claude-code", True),
        ("fs.files.read", Tool("files_read", server="fs"), "claude-code", True),
        ("my-db.truncate", Tool("db_truncate", server="my"), "gemini-cli", True),
        ("my-db.truncate", Tool("my-db-truncate"), "copilot", True),
        ("my-db.truncate", Tool("mcp_my-db_truncate"), "copilot", True),
        ("my-db.trunc*", Tool("truncate", server_is_unknown=True), "cursor", True),
        ("my-db.*", Tool("lookup", server_is_unknown=True), "cursor", False),
        ("my-db.truncate", Tool("truncate", server="plugin_data_tools_my-db"), "claude-code", True),
        ("linear.*", Tool("delete_issue", server="claude_ai_Linear"), "claude-code", True),
        ("db.*", Tool("truncate", server="my_db"), "claude-code", False),
        ("drop_*", Tool("eu__drop_table", server="db"), "claude-code", True),
        ("crm.delete", wire_tool(None, "delete", {}, namespace="crm"), None, True),
        ("crm.delete", wire_tool(None, "delete", {}, namespace="billing"), None, False),
        ("delete", wire_tool(None, "delete", {}, namespace="billing"), None, True),
        ("bash", Tool("run_shell_command"), "gemini-cli", True),
        ("bash", Tool("shell", server="docs"), "codex", False),
        ("orders.*", Tool("orders_list", server="shop"), "claude-code", False),
        ("orders.*", Tool("list", server="orders-archive"), "claude-code", False),
        ("drop_[a-c]", Tool("drop_b"), "pi", True),
    ],
)
async def test_a_glob_allows_for_what_each_client_does_to_a_name(glob, tool, client, matches):
    decision = await chain_from(f"tool_blocklist.tools = ['{glob}']").judge(proposal(tool, client=client))

    assert (decision.policy == "tool_blocklist") is matches


@pytest.mark.parametrize(
    ("value", "verdict"),
    [
        ({"command": "rm -rf /"}, Verdict.DENY),
        ({"command": ["bash", "-lc", "rm -rf /\n"]}, Verdict.DENY),
        ({"steps": [*["ls \0\ud83d"] * 2000, {"run": "rm -rf /"}]}, Verdict.DENY),
        ({"command": "rm -rf /tmp/build"}, Verdict.ALLOW),
        ({"command": "cd /srv\r\n  rm -rf /\nls"}, Verdict.DENY),
        ({"chars": "ls\rrm -rf /\r"}, Verdict.DENY),
        ({"command": "rm  -rf \\\n\t/"}, Verdict.DENY),
        ({"command": ["rm", "-rf", "/"]}, Verdict.DENY),
        ({"command": "rm", "args": ["-rf", "/"]}, Verdict.DENY),
        ({"command": ["rm", "-rf", "/", "--dry-run"]}, Verdict.ALLOW),
        ({"command": "echo rm -rf /\nls"}, Verdict.ALLOW),
        (None, Verdict.ALLOW),
    ],
)
async def test_input_patterns_are_searched_in_each_line_and_argument_array(value, verdict):
    decision = await chain_from(BLOCKLIST).judge(proposal(Tool("Bash", value)))

    assert decision.verdict is verdict
    assert "rm -rf" not in (decision.reason or "")


def test_the_payload_cap_has_a_default_and_a_floor():
    assert settings_from("").audit.payload_cap_bytes == 1024 * 1024
    assert settings_from("audit.payload_cap_bytes = 10").audit.payload_cap_bytes == 64 * 1024


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("tool_blocklist.inputs = ['fine', '(open']", r"inputs\[1\] '\(open' is not a valid.*tool_blocklist"),
        ("rate_limit.mode = 'block'", r"rate_limit\.mode"),
        ("rate_limit.max_calls = 0", r"rate_limit\.max_calls"),
        ("secret_scan.tools = []", "unknown field `tools`"),
    ],
)
def test_a_bad_setting_is_refused_by_name(toml, cause):
    with pytest.raises(msgspec.ValidationError, match=cause):
        settings_from(toml)


@pytest.mark.parametrize(
    ("arguments", "policy"),
    [('{"command": "rm -rf /"}', "tool_blocklist"), ('["rm", "-rf", "/"]', "tool_blocklist"), ('{"command', None)],
)
async def test_a_rule_sees_into_a_string_of_json(arguments, policy):
    chain = chain_from("tool_blocklist.inputs = ['^rm -rf /$']")

    assert (await chain.judge(proposal(Tool("call_tool", {"arguments": arguments})))).policy == policy
