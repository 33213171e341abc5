"""Seeding. Everything here goes through public routes, so it works on any deployment."""

import base64
import json
import secrets
from contextlib import contextmanager
from uuid import uuid4

import httpx

from tests.support.processes import eventually
from tests.support.server import bearer


def new_key():
    """An AWS access key id that has never been issued."""
    return "AKIA" + base64.b32encode(secrets.token_bytes(10)).decode()


def typed(kind, **fields):
    return {"content": [], "structuredContent": {"x-artifact-type": kind, **fields}}


class Deployment:
    def __init__(self, url, admin_token):
        self.url, self.admin_token = url, admin_token
        self._http = httpx.Client(base_url=url, headers=bearer(admin_token), timeout=120, trust_env=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._http.close()

    def graphql(self, query, **variables):
        answer = self._http.post("/graphql", json={"query": query, "variables": variables}).raise_for_status().json()
        assert "errors" not in answer, answer
        return answer["data"]

    @contextmanager
    def token(self, user, role):
        create = (
            "mutation($user: String!, $role: Role!) { createToken(user: $user, role: $role, days: 1) { id token } }"
        )
        issued = self.graphql(create, user=user, role=role)["createToken"]
        try:
            yield issued["token"]
        finally:
            self.graphql("mutation($id: ID!) { revokeToken(id: $id) }", id=issued["id"])

    @contextmanager
    def new_agent(self):
        user = f"e2e-{secrets.token_hex(4)}"
        with (
            self.token(user, "CLIENT") as token,
            httpx.Client(base_url=self.url, headers=bearer(token), timeout=120, trust_env=False) as http,
        ):
            yield Agent(self, user, http)


class Agent:
    """One session of Claude Code, as its hooks, its model requests and its MCP calls."""

    def __init__(self, deployment, user, http):
        self.user, self.session, self._deployment, self._http = user, str(uuid4()), deployment, http
        self._place = {}

    def hook(self, event, client="claude-code", **fields):
        # The standard library's encoder, as it can write lone surrogates.
        body = json.dumps({"session_id": self.session, "hook_event_name": event, **self._place, **fields})
        headers = {"content-type": "application/json"}
        return self._http.post(f"/hooks/{client}", content=body, headers=headers).raise_for_status().json()

    def work_in(self, name):
        """Starts a session in a project of its own, whose whole name it returns."""
        self.session, self._place = str(uuid4()), {"cwd": f"/home/{self.user}/{name}"}
        return self._place["cwd"]

    def prompt(self, text):
        self.hook("UserPromptSubmit", prompt=text)

    def reply(self, text):
        self.hook("Stop", last_assistant_message=text)

    def start(self, tool, tool_input, tool_use_id):
        return self.hook("PreToolUse", tool_name=tool, tool_input=tool_input, tool_use_id=tool_use_id)

    def run(self, tool, tool_input, result, tool_use_id=None, **fields):
        tool_use_id = tool_use_id or f"toolu_{uuid4().hex}"
        call = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": tool_use_id}
        self.hook("PostToolUse", **call, tool_response=result, **fields)

    def shell(self, command, output="", tool_use_id=None, **fields):
        self.run("Bash", {"command": command}, {"stdout": output, "stderr": ""}, tool_use_id, **fields)

    def edit(self, path, old, new):
        self.run("Edit", {"file_path": f"{self._place['cwd']}/{path}", "old_string": old, "new_string": new}, "Updated")

    def fail(self, command, error):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": f"toolu_{uuid4().hex}"}
        self.hook("PostToolUseFailure", **call, error=error)

    def ask_model(
        self, prompt, model="claude-sonnet-4-5", tools=({"name": "Bash", "input_schema": {"type": "object"}},)
    ):
        body = {"model": model, "max_tokens": 1024, "messages": [{"role": "user", "content": prompt}], "tools": tools}
        body["metadata"] = {"user_id": json.dumps({"session_id": self.session})}
        return self._http.post("/v1/messages", json=body, headers={"user-agent": "claude-cli/2.1.0"})

    def call_through_tap(self, tool, arguments):
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        headers = {"accept": "application/json, text/event-stream"}
        return self._http.post("/mcp/depot", json=body, headers=headers).raise_for_status().json()["result"]

    def last_call(self):
        query = """query($user: String!) { toolCalls(filter: {user: $user}, first: 1) {
            nodes { id conversationId requestId artifact { digest } } } }"""
        return self._deployment.graphql(query, user=self.user)["toolCalls"]["nodes"][0]

    def wait_for_files(self, count):
        """The lists of files, programs, hosts and packages trail the ledger by a few seconds."""
        query = "query($project: String!) { changedFiles(project: $project) { nodes { path } } }"
        eventually(
            lambda: len(self._deployment.graphql(query, project=self._place["cwd"])["changedFiles"]["nodes"]) == count
        )

    def wait_for_counts(self):
        """Lists of conversations and skills trail the ledger by a few seconds."""
        query = """query($user: String!) {
            toolCalls(filter: {user: $user}) { nodes { id } }
            conversations(filter: {user: $user}) { nodes { counts { calls } } } }"""

        def caught_up():
            data = self._deployment.graphql(query, user=self.user)
            return sum(row["counts"]["calls"] for row in data["conversations"]["nodes"]) == len(
                data["toolCalls"]["nodes"]
            )

        eventually(caught_up)
