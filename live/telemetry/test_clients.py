"""The clients' own telemetry, as the manual sets it up: alone, and beside hooks and the gateway."""

import json

import pytest

from live.clients import ClaudeCode, Codex, Copilot, GeminiCli

pytestmark = pytest.mark.parametrize(
    "new_laptop", [ClaudeCode, Codex, GeminiCli, Copilot], ids=lambda kind: kind.client, indirect=True
)
SWITCHES = {
    "claude-code": {
        "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
        "CLAUDE_CODE_ENHANCED_TELEMETRY_BETA": "1",
        "OTEL_LOGS_EXPORTER": "otlp",
        "OTEL_TRACES_EXPORTER": "otlp",
        "OTEL_LOG_TOOL_DETAILS": "1",
        "OTEL_LOG_TOOL_CONTENT": "1",
        "OTEL_LOG_USER_PROMPTS": "1",
    },
    "gemini-cli": {
        "GEMINI_TELEMETRY_ENABLED": "true",
        "GEMINI_TELEMETRY_TARGET": "local",
        "GEMINI_TELEMETRY_OTLP_PROTOCOL": "http",
        "GEMINI_TELEMETRY_TRACES_ENABLED": "true",
    },
    "copilot": {"COPILOT_OTEL_ENABLED": "true", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true"},
}


def send_telemetry(laptop, server, workspace):
    bearer = f"Bearer {server.token(workspace=workspace)}"
    if laptop.client == "codex":
        exporter = f'endpoint = "{server.url}/otlp/v1/logs", protocol = "binary", headers.authorization = "{bearer}"'
        with (laptop.home / ".codex/config.toml").open("a") as config:
            config.write(f"\n[otel]\nlog_user_prompt = true\nexporter.otlp-http = {{ {exporter} }}\n")
        return
    laptop.env |= SWITCHES[laptop.client] | {
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"{server.url}/otlp",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
        "OTEL_EXPORTER_OTLP_HEADERS": f"authorization={bearer}",
    }


@pytest.mark.parametrize("way", [None, "--no-gateway", "--gateway"], ids=["alone", "hooks", "gateway"])
def test_each_call_is_one_row(laptop, server, workspace, calls, way):
    if way:
        laptop.join(server, workspace, way)
    send_telemetry(laptop, server, workspace)
    twice = laptop.shell("echo $((6 * 7))0001")

    session = laptop.ask(twice, twice, laptop.shell("echo failing; exit 3"), prompt="Count twice.")

    found = calls()
    assert [(call["ran"], call["failed"]) for call in found] == [("YES", False), ("YES", False), ("YES", True)]
    assert {(call["client"], call["sessionId"]) for call in found} == {(laptop.client, session)}
    assert all("TELEMETRY" in call["seen"] and ("HOOK" in call["seen"]) == bool(way) for call in found)
    assert "6 * 7" in json.dumps(found[0]["input"])
    assert "420001" in json.dumps(found[1]["artifact"])
