"""A model provider on loopback that gives scripted answers, and can misbehave."""

import json
import os
import queue
import socket
import struct
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

RESET = object()
"""Among an answer's chunks: drop the connection."""
ABORT = object()
"""Among an answer's chunks: drop the connection with a TCP reset, and no orderly close before it."""
HANG = object()
"""Among an answer's chunks: say nothing until the other side closes the connection."""


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    body: bytes
    closed: threading.Event = field(default_factory=threading.Event)

    def json(self):
        return json.loads(self.body)


class Provider(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def reset(self):
        self.answers, self.received = queue.SimpleQueue(), []

    def answer(self, value, status=200, headers=None):
        body = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.stream(body, status=status, headers={"content-type": "application/json"} | (headers or {}))

    def stream(self, *chunks, status=200, headers=None):
        """A `threading.Event` among the chunks holds the rest back until it is set. With no status, none is sent."""
        self.answers.put((status, {"content-type": "text/event-stream"} | (headers or {}), chunks))

    def answer_to(self, received):
        return self.answers.get_nowait()

    def handle_error(self, request, client_address):
        """A gateway may hang up."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        received = Received(self.command, self.path, headers, self.rfile.read(int(headers.get("content-length", 0))))
        self.server.received.append(received)
        status, headers, chunks = self.server.answer_to(received)
        if status:
            self.send_response(status)
            for name, value in (headers | {"transfer-encoding": "chunked"}).items():
                self.send_header(name, value)
            self.end_headers()
        for chunk in chunks:
            if chunk in (RESET, ABORT, HANG):
                self.close_connection = True
                return self._wait_for_close(received) if chunk is HANG else self._drop(abruptly=chunk is ABORT)
            if isinstance(chunk, threading.Event):
                chunk.wait(60)
            elif chunk:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        return self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST = do_DELETE = _serve

    def _drop(self, abruptly):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        if abruptly:
            os.close(self.connection.detach())
        else:
            self.connection.shutdown(socket.SHUT_RDWR)

    def _wait_for_close(self, received):
        try:
            self.connection.recv(1)
        finally:
            received.closed.set()

    def log_message(self, *_):
        pass
