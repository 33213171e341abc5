"""Makes traffic for the API's tests, and asks about it."""

import json
import secrets
import string
import zlib
from contextlib import contextmanager
from datetime import UTC, datetime

from websockets.sync.client import connect

from toolledger.common.principal import Principal, Role
from toolledger.common.sightings import Kind, Outcome, Sighting, Tool, Vantage
from toolledger.record.ledger import Report

VANTAGES = {Kind.INTENT: Vantage.GATEWAY, Kind.HISTORY: Vantage.GATEWAY}


def text_result(text):
    return {"content": [{"type": "text", "text": text}]}


def table_result(rows, title="Orders"):
    table = {"x-artifact-type": "table", "title": title, "columns": list(rows[0]), "rows": rows}
    return {"content": [], "structuredContent": table}


def github_token():
    alphabet = string.digits + string.ascii_uppercase + string.ascii_lowercase
    core = "".join(secrets.choice(alphabet) for _ in range(30))
    return "ghp_" + core + "".join(alphabet[zlib.crc32(core.encode()) // 62**n % 62] for n in range(5, -1, -1))


def sighting(tool="Bash", input=None, result="ok", *, kind=Kind.RUN, server=None, **fields):
    """By default a hook's report of a successful run, with ids of its own."""
    defaults = {
        "vantage": VANTAGES.get(kind, Vantage.HOOK),
        "at": datetime.now(UTC),
        "delivery": secrets.token_bytes(16),
        "client": "claude-code",
        "session_id": "session-1",
        "call_id": f"toolu_{secrets.token_hex(8)}",
    }
    if kind in (Kind.RUN, Kind.HISTORY):
        defaults |= {"result": text_result(result) if isinstance(result, str) else result, "outcome": Outcome.SUCCEEDED}
    return Sighting(
        kind=kind, tool=Tool(tool, {"command": "ls"} if input is None else input, server), **defaults | fields
    )


class Workspace:
    """Records through a ledger of its own on the server's database, and reads over HTTP."""

    def __init__(self, server, services, name):
        self.server, self.services, self.name = server, services, name

    async def record(self, *sightings, user="dev-1"):
        """Returns the id of each sighting's call."""
        receipt = await self.services.ledger.record(Principal(self.name, user, Role.CLIENT), Report(sightings), size=0)
        return [str(placed.call_id) for placed in receipt.sightings]

    def headers(self, role="reviewer", user=None):
        return self.server.headers(user or f"{role}-1", role, self.name)

    def get(self, path, role="reviewer", user=None, **params):
        return self.server.http.get(path, params=params or None, headers=self.headers(role, user))

    def post(self, query, role="reviewer", /, **variables):
        headers = self.headers(role) | {"content-type": "application/json"}
        request = json.dumps({"query": query, "variables": variables})  # httpx cannot send a lone surrogate
        return self.server.http.post("/graphql", content=request, headers=headers)

    def ask(self, query, **variables):
        answer = self.post(query, **variables).json()
        assert "errors" not in answer, answer
        return answer["data"]

    def error(self, query, **variables):
        [error] = self.post(query, **variables).json()["errors"]
        return error["message"]

    def calls(self, fields="id", **where):
        query = f"query($where: ToolCallFilter) {{ toolCalls(filter: $where, first: 500) {{ nodes {{ {fields} }} }} }}"
        return self.ask(query, where=where)["toolCalls"]["nodes"]

    def ids(self, **where):
        return [call["id"] for call in self.calls(**where)]

    def call(self, call_id, fields):
        return self.ask(f"query($id: ID!) {{ toolCall(id: $id) {{ {fields} }} }}", id=call_id)["toolCall"]

    def hook(self, event="PostToolUse", user="dev-1", **fields):
        payload = {
            "hook_event_name": event,
            "session_id": "session-1",
            "tool_name": "Bash",
            "tool_use_id": f"toolu_{secrets.token_hex(8)}",
            "tool_input": {"command": "ls"},
            "tool_response": {"stdout": "ok"},
        }
        response = self.server.http.post(
            "/hooks/claude-code", json=payload | fields, headers=self.headers("client", user)
        )
        assert response.status_code == 200, response.text

    def erase(self, call_id):
        """Leaves the trace that an erasure leaves in the change feed."""
        self.server.sql(
            """WITH gone AS (DELETE FROM tool_calls WHERE (workspace, id) = ($1, $2))
               INSERT INTO removed_calls (workspace, id, change) VALUES ($1, $2, pg_current_xact_id()::text::bigint)""",
            self.name,
            call_id,
        )

    @contextmanager
    def subscribe(self, query, headers=None, **variables):
        """Gives the socket and a function that returns the next event's data."""
        url = self.server.url.replace("http", "ws") + "/graphql"
        options = {"subprotocols": ["graphql-transport-ws"], "proxy": None}
        with connect(url, additional_headers=self.headers() if headers is None else headers, **options) as socket:
            socket.send(json.dumps({"type": "connection_init"}))
            assert json.loads(socket.recv(30))["type"] == "connection_ack"
            socket.send(
                json.dumps({"type": "subscribe", "id": "1", "payload": {"query": query, "variables": variables}})
            )
            yield socket, lambda: json.loads(socket.recv(30))["payload"]
