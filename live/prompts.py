"""Drives a client as an editor does, or at a terminal, so that a test sees and answers its permission prompt."""

import json
import os
import re
import termios
import time
from functools import partial
from select import select


class _Dialogue:
    def __init__(self, process):
        self._process = process

    def say(self, **message):
        print(json.dumps(message), file=self._process.stdin, flush=True)

    def __iter__(self):
        return (json.loads(line) for line in self._process.stdout if line.startswith("{"))


def _claude_code(laptop, approves):
    formats = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    with laptop.start(["-p", *formats, "--permission-prompt-tool", "stdio"]) as process:
        dialogue = _Dialogue(process)
        dialogue.say(type="user", message={"role": "user", "content": "Go."})
        for message in dialogue:
            if message["type"] == "result":
                return
            if message["type"] == "control_request":
                yield message
                approval = {"behavior": "allow", "updatedInput": message["request"]["input"]}
                answer = approval if next(approves) else {"behavior": "deny", "message": "No."}
                response = {"subtype": "success", "request_id": message["request_id"], "response": answer}
                dialogue.say(type="control_response", response=response)


def _over_acp(arguments, laptop, approves):
    with laptop.start(["--acp", *arguments]) as process:
        dialogue = _Dialogue(process)

        def call(id, method, **params):
            dialogue.say(jsonrpc="2.0", id=id, method=method, params=params)

        call("init", "initialize", protocolVersion=1, clientCapabilities={})
        for message in dialogue:
            if message.get("method") == "session/request_permission":
                yield message
                kind = "allow_once" if next(approves) else "reject_once"
                option = next(one["optionId"] for one in message["params"]["options"] if one["kind"] == kind)
                outcome = {"outcome": "selected", "optionId": option}
                dialogue.say(jsonrpc="2.0", id=message["id"], result={"outcome": outcome})
            elif message.get("id") == "init":
                call("new", "session/new", cwd=str(laptop.project), mcpServers=[])
            elif message.get("id") == "new":
                session = message["result"]["sessionId"]
                call("prompt", "session/prompt", sessionId=session, prompt=[{"type": "text", "text": "Go."}])
            elif message.get("id") == "prompt":
                return


def _pi(laptop, approves):
    with laptop.start([*laptop.arguments("", None)[:4], "--mode", "rpc"]) as process:
        dialogue = _Dialogue(process)
        dialogue.say(type="prompt", message="Go.")
        for message in dialogue:
            if message["type"] == "agent_end":
                return
            if message.get("method") == "confirm":
                yield message
                dialogue.say(type="extension_ui_response", id=message["id"], confirmed=next(approves))


def _copilot(laptop, approves):
    """Over its editors' protocol it declines a hook's question by itself."""
    keyboard, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (50, 160))
    laptop.env["TERM"] = "xterm-256color"
    with (
        open(keyboard, "r+b", buffering=0) as user,
        open(terminal, "rb"),
        laptop.start(["--allow-all", "-i", "Go."], terminal),
    ):
        screen = b""
        while b"Done." not in b"".join(path.read_bytes() for path in laptop.home.glob(".copilot/*/*/events.jsonl")):
            screen += user.read(65536) if select([user], [], [], 0.2)[0] else b""
            if question := re.search(rb"Hook permission request.*allow this tool call", screen, re.DOTALL):
                yield question[0].decode(errors="replace")
                time.sleep(1)  # it ignores keys that come at once
                while select([user], [], [], 0)[0]:
                    user.read(65536)
                user.write(b"1" if next(approves) else b"\x1b")
                screen = b""


def prompts_in(laptop, *turns, approves):
    """Plays the turns, and gives the text of each prompt that the client showed."""
    laptop.model.play(*turns)
    drive = {
        "claude-code": _claude_code,
        "gemini-cli": partial(_over_acp, ["--model", "gemini-3-flash-preview", "--approval-mode", "yolo"]),
        "pi": _pi,
        "copilot": _copilot,
    }[laptop.client]
    return [json.dumps(message) for message in drive(laptop, iter(approves))]
