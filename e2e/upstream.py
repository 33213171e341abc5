"""Stands in for the model providers and an MCP server, on loopback."""

import json
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from tests.support import gemini

CONFIG = """
[[routes]]
model = "gemini-*"
provider = "gemini"

[providers.anthropic]
base_url = "{url}"

[providers.gemini]
base_url = "{url}"

[mcp.servers.depot]
url = "{url}/mcp"

[governance.audit]
payload_cap_bytes = 65536

[governance.tool_blocklist]
mode = "deny"
tools = ["drop_*"]
"""


TOOLS = [{"name": "export", "inputSchema": {"type": "object"}}]


class Upstream:
    """Gives the answers that were queued, in order, to whatever asks."""

    def __init__(self):
        self._answers = answers = deque()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
                if asked.get("method") == "tools/list":
                    status, answer = 200, {"jsonrpc": "2.0", "id": asked["id"], "result": {"tools": TOOLS}}
                else:
                    status, answer = answers.popleft()
                body = json.dumps(answer, ensure_ascii=False).encode()
                self.send_response(status)
                self.send_header("content-type", "application/json")
                self.send_header("content-length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.config = CONFIG.format(url=f"http://127.0.0.1:{self._server.server_port}")
        self.keys = {"ANTHROPIC_API_KEY": "any", "GEMINI_API_KEY": "any"}

    def __enter__(self):
        Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def model_asks_for(self, model="claude-sonnet-4-5", **commands):
        """One shell call for each keyword, which is its tool_use_id."""
        calls = [{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": c}} for id, c in commands.items()]
        message = {"type": "message", "id": "msg_1", "role": "assistant", "model": model}
        usage = {"input_tokens": 1200, "output_tokens": 80}
        self._answers.append((200, message | {"content": calls, "stop_reason": "tool_use", "usage": usage}))

    def model_fails(self, status, message):
        self._answers.append((status, {"type": "error", "error": {"type": "api_error", "message": message}}))

    def gemini_says(self, text):
        self._answers.append((200, gemini.chunk({"text": text}, finish="STOP")))

    def tool_returns(self, result):
        self._answers.append((200, {"jsonrpc": "2.0", "id": 1, "result": result}))
