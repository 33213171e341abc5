"""One user of MCP servers, with raw requests or the official client, and the ledger as that user's admin sees it."""

import json
import os
import re
import sys
from base64 import b64decode
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.processes import eventually
from tests.support.server import TOOLLEDGER

SHOP = str(Path(__file__).parents[1] / "support" / "shop.py")
STAMP = "toolledger/execution_id"
UPSTREAM_KEY = "key-of-the-mcp-server"
ERAS = ("legacy", "auto")

_ROWS = """{ toolCalls(first: 100) { nodes { id state tool server client input toolUseId sessionId traceId parentId
    runEvidence correlation decision { verdict } execution { id source outcome durationMs } sightings { kind vantage }
    artifact { type body uri digest rowCount retained bodyMissing findings { scanner pointer } } } } }"""


def call(tool="echo", id=1, meta=None, **arguments):
    params = {"name": tool, "arguments": arguments} | ({"_meta": meta} if meta else {})
    return {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}


def answer(text="done", id=1, **more):
    return {"jsonrpc": "2.0", "id": id, "result": {"content": [{"type": "text", "text": text}]} | more}


def event(message, id=None):
    return (f"id: {id}\n" if id else "").encode() + f"event: message\ndata: {json.dumps(message)}\n\n".encode()


def messages_in(text):
    return [json.loads(data) for data in re.findall(r"(?m)^data: (.+)$", text)]


def uri_in(text):
    return re.search(r"toolledger://tool-artifacts/art_[0-9a-f]{64}", text)[0]


class Agent:
    def __init__(self, server, workspace, user="dev-1", role="client"):
        self.server, self.workspace = server, workspace
        self.token = server.token(user, role, workspace)
        self.headers = {"authorization": f"Bearer {self.token}", "accept": "application/json, text/event-stream"}

    def post(self, message, to="scripted", **headers):
        return self.server.http.post(f"/mcp/{to}", json=message, headers=self._with(headers))

    def stream(self, message, to="scripted", method="POST", **headers):
        return self.server.http.stream(method, f"/mcp/{to}", json=message, headers=self._with(headers))

    def _with(self, headers):
        return self.headers | {name.replace("_", "-"): value for name, value in headers.items()}

    @asynccontextmanager
    async def client(self, to, **options):
        async with (
            httpx2.AsyncClient(headers=self.headers, timeout=120, trust_env=False) as http,
            Client(streamable_http_client(f"{self.server.url}/mcp/{to}", http_client=http), **options) as client,
        ):
            yield client

    def variables(self, home):
        return {"HOME": str(home), "TOOLLEDGER_URL": self.server.url, "TOOLLEDGER_TOKEN": self.token}

    def local(self, how, home, variables=None, **options):
        """The official client on the shop over stdio, recorded by the wrapper, the SDK or both."""
        command = [sys.executable, SHOP, *(["--record"] if "sdk" in how else [])]
        if "wrap" in how:
            command = [*TOOLLEDGER, "mcp", "wrap", "--name", "local" if how == "wrap" else "shop", "--", *command]
        env = {"PATH": os.environ["PATH"]} | (variables or self.variables(home))
        return Client(StdioServerParameters(command=command[0], args=command[1:], env=env), **options)

    def rows(self, count=None):
        """Oldest first. Given a count, it waits until there are that many."""
        if count is not None:
            eventually(lambda: len(self.rows()) >= count)
        return self.server.graphql(_ROWS, workspace=self.workspace)["toolCalls"]["nodes"][::-1]

    def outcomes(self, count=None):
        """Given a count, it waits until that many calls have ended."""
        if count is not None:
            eventually(lambda: sum(bool(row["execution"]) for row in self.rows()) >= count)
        return [row["execution"] and row["execution"]["outcome"] for row in self.rows()]

    def read(self, uri, http=None):
        path, pages = f"/api/workspaces/{self.workspace}/tool-artifacts/{uri.rpartition('/')[2]}", []
        while not pages or not pages[-1]["eof"]:
            offset = pages[-1]["next_offset"] if pages else 0
            pages.append((http or self.server.http).get(path, params={"offset": offset}, headers=self.headers).json())
        return b"".join(b64decode(page["data_base64"]) for page in pages)
