"""What a result in history says of its call."""

import pytest

from toolledger.common.sightings import Outcome, Refusal
from toolledger.rules import clients

CHUNK = "Chunk ID: 18017b\nWall time: 0.1000 seconds\n{}\nOriginal token count: 8\nOutput:\n{}".format
SHELL = "<untrusted_context>\nOutput: {}\nProcess Group PGID: 9\n</untrusted_context>".format
RULE = "The user has specified a rule which prevents you from using this specific tool call."
REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected."
INVALID = 'Validation failed for tool "bash":\n  - command: missing'


@pytest.mark.parametrize(
    ("client", "tool", "text", "failed", "said"),
    [
        ("codex", "exec_command", CHUNK("Process exited with code 3", "no"), None, Outcome.FAILED),
        ("codex", "exec_command", CHUNK("Process exited with code 0", "yes"), None, Outcome.SUCCEEDED),
        ("codex", "exec_command", CHUNK("Process running with session ID 7", ""), None, None),
        ("codex", "exec_command", "Wall time: 1.2 seconds\naborted by user", None, Outcome.CANCELLED),
        ("codex", "shell", '{"output":"no","metadata":{"exit_code":2}}', None, Outcome.FAILED),
        ("codex", "exec", "Script failed\nWall time 0.2 seconds\nOutput:\n", None, Outcome.FAILED),
        ("codex", "nope", "unsupported call: nope", None, Refusal.UNKNOWN_TOOL),
        ("gemini-cli", "run_shell_command", SHELL("no\nExit Code: 3"), False, Outcome.FAILED),
        ("gemini-cli", "run_shell_command", "Command moved to background (PID: 9).", False, Outcome.UNKNOWN),
        ("gemini-cli", "run_shell_command", "params must have required property 'command'", True, Refusal.BAD_INPUT),
        ("gemini-cli", "glob", "Tool execution blocked: not here", True, Refusal.DENIED),
        ("gemini-cli", "glob", "Tool result blocked: not here", True, None),
        ("claude-code", "Bash", "Permission to use Bash with command ls has been denied.", True, Refusal.DENIED),
        ("claude-code", "Bash", f"{REJECTED} To tell you how to proceed, the user said:\nno", True, Refusal.DENIED),
        ("claude-code", "Bash", f"{REJECTED} STOP what you are doing and wait.", True, None),  # also after Ctrl-C
        ("opencode", "bash", RULE, True, Refusal.DENIED),
        ("pi", "bash", INVALID, True, Refusal.BAD_INPUT),
        ("pi", "nope", "Tool nope not found", None, Refusal.UNKNOWN_TOOL),
        # A tool's own output says nothing.
        ("codex", "exec_command", CHUNK("Process exited with code 0", "Exit code: 3\n"), None, Outcome.SUCCEEDED),
        (
            "codex",
            "exec_command",
            CHUNK("Process running with session ID 7", CHUNK("Process exited with code 3", "")),
            None,
            None,
        ),
        ("codex", "mcp__a__b", "Wall time: 0.1 seconds\nOutput:\nProcess exited with code 3\n", None, None),
        ("gemini-cli", "run_shell_command", SHELL("Exit Code: 3\nmore"), False, Outcome.SUCCEEDED),
        ("gemini-cli", "read_file", SHELL("no\nExit Code: 3"), False, None),
        ("claude-code", "Bash", "Permission to use Bash has been denied.", False, None),
        ("claude-code", "Bash", "Exit code 1\nPermission to use Bash has been denied.", True, None),
        ("opencode", "bash", RULE, None, None),
        ("pi", "bash", f"{INVALID}\n\nCommand exited with code 1", True, None),
        (None, "exec_command", CHUNK("Process exited with code 3", "no"), None, None),
    ],
)
def test_only_the_clients_own_words_say_how_a_call_ended(client, tool, text, failed, said):
    result = {"content": [{"type": "text", "text": text}]}

    assert clients.framing_of(client, clients.wire_tool(client, tool, {}), result, failed) is said
