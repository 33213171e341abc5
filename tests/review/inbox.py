"""A workspace's inbox, as a reviewer reads it."""

import secrets

from tests.api.agents import Workspace
from tests.support.processes import eventually
from tests.support.streams import request_to
from toolledger.common.principal import TOKEN_HEADER

_REQUESTS = "{ requests { nodes { id } } }"
_BEHIND = """SELECT FROM (SELECT change, id FROM tool_calls WHERE workspace = $1
        UNION ALL SELECT change, id FROM removed_calls WHERE workspace = $1
        UNION ALL SELECT change, id FROM review_queue WHERE workspace = $1) AS changed
    WHERE NOT EXISTS (SELECT FROM follower_places AS done WHERE (follower, workspace) = ('review', $1)
                      AND (done.change, done.id) >= (changed.change, changed.id))"""


class Inbox(Workspace):
    def run(self, command="ls", says="ok", user="dev-1", **fields):
        """A shell call with both of its hooks, so that it is judged."""
        call = {"tool_use_id": f"toolu_{secrets.token_hex(8)}", "tool_input": {"command": command}} | fields
        self.hook("PreToolUse", user, **call)
        self.hook("PostToolUse", user, tool_response={"stdout": says}, **call)

    def ask_model(self, text, session="session-1", user="dev-1", headers=None, **members):
        """A request at the gateway, whose provider is a closed port."""
        count = len(self.ask(_REQUESTS)["requests"]["nodes"])
        path, body = request_to("anthropic")
        own = {"x-claude-code-session-id": session, "x-api-key": "any"} | (headers or {})
        body |= {"messages": [{"role": "user", "content": text}], **members}
        self.server.http.post(
            path, json=body, headers=own | {TOKEN_HEADER: self.server.token(user, workspace=self.name)}
        )
        eventually(lambda: len(self.ask(_REQUESTS)["requests"]["nodes"]) > count)

    def settle(self):
        eventually(lambda: not self.server.sql(_BEHIND, self.name))

    def items(self, fields="id kind status occurrenceCount", status=None, **where):
        self.settle()
        query = f"""query($status: ReviewStatus, $where: ReviewItemFilter) {{
            reviewItems(status: $status, filter: $where) {{ nodes {{ {fields} }} }} }}"""
        return self.ask(query, status=status, where=where)["reviewItems"]["nodes"]

    def standings(self, **where):
        return [tuple(item.values()) for item in self.items("kind status occurrenceCount", **where)]

    def review(self, item, status, note=None):
        mutation = """mutation($id: ID!, $status: ReviewStatus!, $note: String) {
            review(id: $id, status: $status, note: $note) { status } }"""
        assert self.ask(mutation, id=item["id"], status=status, note=note) == {"review": {"status": status}}

    def events(self, fields="type kind"):
        self.settle()
        events = self.ask(f"{{ alertEvents(first: 500) {{ events {{ {fields} }} }} }}")["alertEvents"]["events"]
        return [tuple(event.values()) for event in events]
