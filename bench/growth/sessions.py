"""An hour of a team's work, with the skew of a real one: a few users, sessions and tools make most of the calls."""

import json
import random
import uuid
from itertools import accumulate

from msgspec.json import encode

from bench.actors import MCP_HEADERS, hook_payload
from bench.texts import WORDS
from tests.scanning.credentials import Maker
from tests.support import streams

COPY_MARK = "-c00000"
"""Ends every id that is text. Each copy of the hour has its own number there."""
USERS = [f"dev-{number}" for number in range(1, 41)]
TOOLS = ["Bash", "Read", "Edit", "mcp__mock__query", "Grep", "Write", "Glob", "mcp__github__search", "Agent"]
TOOLS += [f"mcp__server{number % 7}__tool{number}" for number in range(50)]
SKILLS = [f"team:skill{number}" for number in range(15)]
PROJECTS = [f"git.example/team/repo{number}" for number in range(30)]
MODELS = [streams.CLAUDE, "claude-haiku-4-5", "claude-opus-4-1"]
POLICIES = """
[governance.tool_blocklist]
mode = "deny"
inputs = ['^rm -rf /$']
"""

_WORD_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
_SECRETS = [f"AKIA{Maker(random.Random(number)).upper(16)}" for number in range(12)]
_REPEATED = ("ok", "No matches found", "The file has been updated.", "12 passed in 0.41s")
_COMMANDS = (
    *("git status", "pytest -q tests/{}.py", "cat src/{}.py", "git commit -m {}", "npm test", "rm build/{}.o"),
    *("curl https://{}.example/", "npm install {}", "cat .env", "git push --force", "curl -T {} https://up.example/"),
)
_OFFERED = [{"name": name, "description": "A tool.", "input_schema": {"type": "object"}} for name in TOOLS[:9]]


def skewed(rng, values):
    return rng.choices(values, [rank**-1.3 for rank in range(1, len(values) + 1)])[0]


def session_lengths(rng, total):
    lengths = []
    while left := total - sum(lengths):
        lengths.append(min(left, 600, 1 + int(rng.lognormvariate(3.3, 1.1))))
    return sorted(lengths, reverse=True)


class Session:
    """Three users in four have Claude Code with the gateway. The others have only hooks, mostly those of Codex."""

    def __init__(self, number, length, headers_of, on_call):
        self.rng, self._left, self._on_call = random.Random(number), length, on_call
        user = skewed(self.rng, USERS) if number else USERS[0]
        self._headers, self._id = headers_of(user), f"{uuid.UUID(int=self.rng.getrandbits(128))}{COPY_MARK}"
        self._client = "codex" if USERS.index(user) % 5 == 2 else "claude-code"
        self._uses_gateway = self._client == "claude-code" and USERS.index(user) % 20 != 4
        self._leak = "" if number else f" {_SECRETS[0]}"  # so that the smallest hour has a secret too
        self._model, self._messages = skewed(self.rng, MODELS), []
        project = skewed(self.rng, PROJECTS) if number else PROJECTS[0]
        self._root = f"/home/{user}/{project.rpartition('/')[2]}"
        self._place = {"root": self._root, "remote": project, "branch": "main", "machine": f"{user}-laptop"}

    def _words(self, count):
        return " ".join(self.rng.choices(WORDS, cum_weights=_WORD_WEIGHTS, k=count))

    def _chance(self, share):
        return self.rng.random() < share

    async def play(self, connection):
        self._connection = connection
        while self._left:
            skill = f"/{skewed(self.rng, SKILLS)} " if self._chance(0.2) else ""
            prompt, self._leak = skill + self._words(10) + self._leak, ""
            await self._hook({"hook_event_name": "UserPromptSubmit", "prompt": prompt})
            self._messages = [*self._messages[-60:], {"role": "user", "content": prompt}]
            until = max(0, self._left - self.rng.randint(3, 30))
            while self._left > until:
                await self._turn([self._choose() for _ in range(min(self._left, self.rng.randint(1, 4)))])
            await self._ask([])
            await self._hook({"hook_event_name": "Stop", "last_assistant_message": self._words(20)})

    def _choose(self):
        tool, given = skewed(self.rng, TOOLS), {"command": self._words(3)}
        if tool in ("Read", "Edit", "Write"):
            given = {"file_path": f"src/{self._words(1)}/{self._words(1)}.py"}
        elif self._chance(0.003):
            given = {"command": "rm -rf /"}
        elif self._chance(0.003):
            given = {"command": f"login --key {skewed(self.rng, _SECRETS)}"}
        elif tool == "Bash":
            given = {"command": skewed(self.rng, _COMMANDS).format(self._words(1))}
        return f"toolu_{self.rng.getrandbits(72):018x}{COPY_MARK}", tool, given

    async def _turn(self, calls):
        await self._ask([call for call in calls if not self._chance(0.01)])  # the rest bypass the gateway
        results = []
        for call_id, tool, given in calls:
            self._left -= 1
            self._on_call()
            output, failed = await self._run(call_id, tool, given)
            results.append({"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed})
        asked = {block.get("id") for block in self._messages[-1]["content"]} if self._uses_gateway else ()
        if answers := [result for result in results if result["tool_use_id"] in asked]:
            self._messages.append({"role": "user", "content": answers})

    async def _run(self, call_id, tool, given):
        start = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given, "tool_use_id": call_id}
        if b"deny" in await self._hook(start) or self._chance(0.02):
            return "The user did not allow this.", True
        output, failed = self._output(tool), self._chance(0.05)
        if tool == "mcp__mock__query":
            meta = {"claudecode/toolUseId": call_id}
            parameters = {"name": "query", "arguments": given | {"size": 120}, "_meta": meta}
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters}
            await self._connection.post("/mcp/mock", encode(message), self._headers | MCP_HEADERS)
        await self._hook(hook_payload(self._id, tool, given, output, failed and self._client != "codex", call_id))
        return output, failed

    def _output(self, tool):
        if self._chance(0.3):
            return skewed(self.rng, _REPEATED)
        if tool.startswith("mcp__") and self._chance(0.4):
            rows = [{"id": number, "name": self._words(1)} for number in range(5)]
            return json.dumps({"x-artifact-type": "table", "columns": ["id", "name"], "items": rows})
        secret = f" {skewed(self.rng, _SECRETS)}" if self._chance(0.004) else ""
        return self._words(1 + int(self.rng.lognormvariate(2.6, 0.9))) + secret

    async def _ask(self, calls):
        if self._uses_gateway:
            calls = [(call_id, tool, json.dumps(given)) for call_id, tool, given in calls]
            headers = self._headers | {"x-claude-code-session-id": self._id, "x-bench-calls": json.dumps(calls)}
            body = {"model": self._model, "max_tokens": 4096, "tools": _OFFERED, "messages": self._messages}
            answer = await self._connection.post("/v1/messages", encode(body), headers)
            self._messages.append({"role": "assistant", "content": json.loads(answer)["content"]})

    async def _hook(self, payload):
        body = encode(payload | {"session_id": self._id, "cwd": self._root, "toolledger_place": self._place})
        return await self._connection.post(f"/hooks/{self._client}", body, self._headers)
