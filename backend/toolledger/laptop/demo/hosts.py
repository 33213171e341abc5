"""How each client names its tools, and what its hooks send."""

import difflib
import json
import uuid
from abc import ABC, abstractmethod
from typing import ClassVar

from toolledger.common import clock
from toolledger.common.jsondoc import Json
from toolledger.laptop.demo import wires
from toolledger.laptop.demo.script import Step
from toolledger.laptop.demo.wires import Ask

Hook = tuple[str, Json]
"""An event's name and payload."""


class Host(ABC):
    client: ClassVar[str]
    wire: ClassVar[type[wires.Wire]]
    mcp_name: ClassVar[str] = "mcp__{}__{}"
    builtins: ClassVar[dict[str, str]]
    """Its tool for each kind of step. For any other kind, it runs a command."""
    path_key: ClassVar[str] = "file_path"
    edit_keys: ClassVar[tuple[str, str]] = ("old_string", "new_string")
    runs_scripts: ClassVar[bool] = False

    def __init__(self, root: str, session_id: str | None = None, agent_id: str | None = None) -> None:
        self.root, self.session_id, self.agent_id = root, session_id or str(uuid.uuid4()), agent_id

    def spell(self, step: Step) -> tuple[str, Json]:
        if step.kind == "mcp":
            return self.mcp_name.format(*step.subject.split(".")), step.arguments
        if step.kind not in self.builtins:
            command = {"read": "cat", "write": "tee"}.get(step.kind, "echo")
            return self.builtins["shell"], {"command": f"{command} {step.subject}"}
        old, new = step.arguments or ("", "")
        path = {self.path_key: f"{self.root}/{step.subject}"}
        inputs = {
            "shell": {"command": step.subject},
            "read": path,
            "edit": path | dict(zip(self.edit_keys, (old, new), strict=True)),
            "write": path | {"content": step.output},
            "skill": {"skill": step.subject},
            "agent": {"description": step.subject, "prompt": step.delegated and step.delegated.prompt},
        }
        return self.builtins[step.kind], inputs[step.kind]

    def wire_headers(self) -> dict[str, str]:
        return {}

    def mcp_meta(self, call_id: str, script_id: str | None) -> Json:
        return {}

    @abstractmethod
    def prompted(self, text: str) -> Hook: ...

    @abstractmethod
    def before(self, ask: Ask, step: Step) -> Hook: ...

    @abstractmethod
    def after(self, ask: Ask, step: Step, text: str, result: Json) -> Hook:
        """`result` is what the tap answered, for an MCP tool; a sub-agent's id, for a delegation."""

    def replied(self, text: str) -> Hook | None:
        return None

    def _event(self, name: str, **fields: Json) -> Hook:
        return name, {"hook_event_name": name, "session_id": self.session_id} | fields


class ClaudeCode(Host):
    client, wire = "claude-code", wires.Messages
    builtins: ClassVar = {kind: kind.title() for kind in ("read", "edit", "write", "skill", "agent")} | {
        "shell": "Bash"
    }

    def wire_headers(self) -> dict[str, str]:
        agent = {"x-claude-code-agent-id": self.agent_id} if self.agent_id else {}
        return {"user-agent": "claude-cli/2.1", "x-claude-code-session-id": self.session_id} | agent

    def mcp_meta(self, call_id: str, script_id: str | None) -> Json:
        return {"claudecode/toolUseId": call_id}

    def prompted(self, text: str) -> Hook:
        return self._event("UserPromptSubmit", prompt=text)

    def replied(self, text: str) -> Hook:
        return self._event("Stop", last_assistant_message=text)

    def before(self, ask: Ask, step: Step) -> Hook:
        return self._tool_event("PreToolUse", ask)

    def after(self, ask: Ask, step: Step, text: str, result: Json) -> Hook:
        took = round(step.seconds * 1000)
        if step.failed:
            return self._tool_event("PostToolUseFailure", ask, error=text, duration_ms=took)
        responses = {
            "shell": {"stdout": text, "stderr": "", "interrupted": False},
            "read": {"type": "text", "file": {"filePath": step.subject, "content": text}},
            "edit": {"filePath": step.subject},
            "write": {"type": "create", "filePath": step.subject, "content": text},
            "skill": {"success": True, "commandName": step.subject},
            "agent": {"status": "completed", "agentId": result, "content": [{"type": "text", "text": text}]},
        }
        response = responses.get(step.kind) or (json.dumps(result.get("structuredContent")) if step.result else text)
        return self._tool_event("PostToolUse", ask, tool_response=response, duration_ms=took)

    def _tool_event(self, name: str, ask: Ask, **fields: Json) -> Hook:
        agent = {"agent_id": self.agent_id} if self.agent_id else {}
        return self._event(name, tool_name=ask.name, tool_input=ask.input, tool_use_id=ask.id, **agent, **fields)


class Codex(ClaudeCode):
    client, wire, runs_scripts = "codex", wires.Responses, True  # type: ignore[assignment]
    builtins: ClassVar = {"shell": "Bash"}

    def spell(self, step: Step) -> tuple[str, Json]:
        if step.kind != "edit":
            return super().spell(step)
        old, new = (text.split("\n") for text in step.arguments)
        _, _, _, *lines = difflib.unified_diff(old, new, lineterm="")
        patch = ["*** Begin Patch", f"*** Update File: {step.subject}", "@@", *lines, "*** End Patch"]
        return "apply_patch", {"command": "\n".join(patch)}

    def wire_headers(self) -> dict[str, str]:
        return {"user-agent": "codex_exec/0.177", "originator": "codex_exec", "session-id": self.session_id}

    def mcp_meta(self, call_id: str, script_id: str | None) -> Json:
        return {"callId": call_id, "itemId": f"ctc_{script_id}", "sessionId": self.session_id}

    def after(self, ask: Ask, step: Step, text: str, result: Json) -> Hook:
        return self._tool_event("PostToolUse", ask, tool_response=result or text)


class OpenCode(Host):
    client, wire, mcp_name, path_key = "opencode", wires.Chat, "{}_{}", "filePath"
    builtins: ClassVar = {"shell": "bash", "read": "read", "edit": "edit"}
    edit_keys = ("oldString", "newString")

    def wire_headers(self) -> dict[str, str]:
        return {"user-agent": "opencode/1.19", "x-opencode-session-id": self.session_id}

    def prompted(self, text: str) -> Hook:
        output = {"parts": [{"type": "text", "text": text}]}
        return "chat.message", {"input": {"sessionID": self.session_id}, "output": output}

    def before(self, ask: Ask, step: Step) -> Hook:
        return "tool.execute.before", {"input": self._call(ask), "output": {"args": ask.input}}

    def after(self, ask: Ask, step: Step, text: str, result: Json) -> Hook:
        if step.failed:
            part = self._call(ask) | {"type": "tool", "state": {"status": "error", "input": ask.input, "error": text}}
            return "event", {"event": {"type": "message.part.updated", "properties": {"part": part}}}
        output = result or {"title": step.subject, "output": text, "metadata": {}}
        return "tool.execute.after", {"input": self._call(ask) | {"args": ask.input}, "output": output}

    def _call(self, ask: Ask) -> Json:
        return {"tool": ask.name, "sessionID": self.session_id, "callID": ask.id}


class GeminiCli(Host):
    client, wire, mcp_name = "gemini-cli", wires.GenerateContent, "mcp_{}_{}"
    builtins: ClassVar = {"shell": "run_shell_command", "read": "read_file", "edit": "replace"}

    def wire_headers(self) -> dict[str, str]:
        return {"user-agent": "GeminiCLI/0.72"}

    def prompted(self, text: str) -> Hook:
        return self._event("BeforeAgent", prompt=text)

    def replied(self, text: str) -> Hook:
        return self._event("AfterAgent", prompt_response=text)

    def before(self, ask: Ask, step: Step) -> Hook:
        return self._tool_event("BeforeTool", ask, step)

    def after(self, ask: Ask, step: Step, text: str, result: Json) -> Hook:
        error = {"error": {"message": text}} if step.failed else {}
        return self._tool_event("AfterTool", ask, step, tool_response={"llmContent": text} | error)

    def _tool_event(self, name: str, ask: Ask, step: Step, **fields: Json) -> Hook:
        if step.kind == "mcp":
            fields["mcp_context"] = dict(zip(("server_name", "tool_name"), step.subject.split("."), strict=True))
        now = clock.now().isoformat()
        return self._event(name, timestamp=now, tool_name=ask.name, tool_input=ask.input, **fields)


class Pi(Host):
    client, wire, path_key = "pi", wires.Chat, "path"
    builtins: ClassVar = {"shell": "bash", "read": "read", "edit": "edit"}
    edit_keys = ("oldText", "newText")

    def prompted(self, text: str) -> Hook:
        return self._event("input", text=text)

    def before(self, ask: Ask, step: Step) -> Hook:
        return self._event("tool_call", toolCallId=ask.id, toolName=ask.name, input=ask.input)

    def after(self, ask: Ask, step: Step, text: str, result: Json) -> Hook:
        outcome = {"content": [{"type": "text", "text": text}], "isError": step.failed}
        return self._event("tool_result", toolCallId=ask.id, toolName=ask.name, input=ask.input, **outcome)

    def _event(self, name: str, **fields: Json) -> Hook:
        return name, {"event": {"type": name} | fields, "ctx": {"sessionId": self.session_id}}
