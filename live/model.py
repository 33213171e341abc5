"""A model on loopback that plays a script, on each client's wire, and a proxy that lets nothing out."""

import json
import secrets
from collections import deque
from enum import Enum, auto
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread, Timer
from typing import NamedTuple

from tests.support import streams
from tests.support.provider import ABORT, RESET, Provider

SILENCE_SECONDS = 10
"""Then the connection is reset, for the sake of clients whose patience cannot be shortened."""
_JSON = {"content-type": "application/json"}
_ERRORS = {429: ("rate_limit_error", "RESOURCE_EXHAUSTED"), 529: ("overloaded_error", "UNAVAILABLE")}


class Call(NamedTuple):
    name: str
    input: dict | str
    """Text for a tool that takes no JSON, such as Codex's apply_patch."""
    namespace: str | None = None


class Fault(Enum):
    CLOSED_STREAM = auto()
    RESET_STREAM = auto()
    DROPPED_BEFORE_ANSWER = auto()
    RATE_LIMITED = auto()
    OVERLOADED = auto()
    SILENT = auto()
    SILENT_MID_STREAM = auto()


class Model(Provider):
    """A turn is a call, a fault, or a function from the request's text to a call. After the last, it says "Done."."""

    def play(self, *turns):
        self.reset()
        self._turns = deque(turns)

    def turn_requests(self):
        return [request for request in self.received if _is_turn(request)]

    def answer_to(self, received):
        if received.method != "POST":
            return HTTPStatus.UPGRADE_REQUIRED, _JSON, [b"{}"]
        if "count_tokens" in received.path or ":countTokens" in received.path:
            return HTTPStatus.OK, _JSON, [b'{"input_tokens": 100, "totalTokens": 100}']
        turn = self._turns.popleft() if self._turns and _is_turn(received) else None
        if isinstance(turn, Fault):
            return _failing(received, turn)
        return _answer(received, turn(received.body.decode()) if callable(turn) else turn)


def _is_turn(received):
    """A client's own requests, as for a title, offer no tools."""
    return received.method == "POST" and bool(received.json().get("tools"))


def _wire_of(received):
    path = received.path.partition("?")[0]
    return {"messages": "anthropic", "responses": "responses"}.get(path.rpartition("/")[2], "gemini")


def _answer(received, call):
    wire, text = _wire_of(received), "On it." if call else "Done."
    calls = [(f"call_{secrets.token_hex(11)}", call.name, json.dumps(call.input))] if call else []
    if not (received.json().get("stream") or "alt=sse" in received.path):
        whole = streams.WHOLES[wire](text, *calls)
        return HTTPStatus.OK, _JSON, [_as_live(json.dumps(whole).encode(), call)]
    frames = _responses_stream(text, calls, call) if wire == "responses" else streams.STREAMS[wire](text, *calls)
    identity = secrets.token_hex(8).encode()
    return HTTPStatus.OK, {"content-type": "text/event-stream"}, [_as_live(frame, call, identity) for frame in frames]


def _as_live(part, call, identity=None):
    """Clients merge messages that share an id, and go on for as long as the model says that it wants a tool."""
    part = part.replace(b'"msg_1"', b'"msg_%s"' % (identity or secrets.token_hex(8).encode()))
    return part if call else part.replace(b'"stop_reason": "tool_use"', b'"stop_reason": "end_turn"')


def _responses_stream(text, calls, call):
    whole = streams.responses_whole(text, *calls, id=f"resp_{secrets.token_hex(8)}")
    whole["usage"]["total_tokens"] = 1120
    for item in whole["output"][1:]:
        item.update({"namespace": call.namespace} if call.namespace else {})
        if isinstance(call.input, str):
            del item["arguments"]
            item.update(type="custom_tool_call", input=call.input)
    events = [{"type": "response.created", "response": whole | {"status": "in_progress", "output": [], "usage": None}}]
    for index, item in enumerate(whole["output"]):
        place = {"output_index": index, "item": item}
        events += [{"type": f"response.output_item.{stage}"} | place for stage in ("added", "done")]
    return [streams.frame(event) for event in [*events, {"type": "response.completed", "response": whole}]]


def _failing(received, fault):
    status, headers, chunks = _answer(received, None)
    begun = chunks[: len(chunks) // 2]
    match fault:
        case Fault.CLOSED_STREAM:
            return status, headers, [*begun, RESET]
        case Fault.RESET_STREAM:
            return status, headers, [*begun, _pause(1), ABORT]
        case Fault.SILENT_MID_STREAM:
            return status, headers, [*begun, _pause(SILENCE_SECONDS), ABORT]
        case Fault.DROPPED_BEFORE_ANSWER:
            return None, {}, [ABORT]
        case Fault.SILENT:
            return None, {}, [_pause(SILENCE_SECONDS), ABORT]
    return _error(429 if fault is Fault.RATE_LIMITED else 529)


def _pause(seconds):
    over = Event()
    Timer(seconds, over.set).start()
    return over


def _error(status):
    kind, name = _ERRORS[status]
    error = {"type": kind, "status": name, "code": status, "message": "Try again."}
    return status, _JSON | {"retry-after": "1"}, [json.dumps({"type": "error", "error": error}).encode()]


class RefusingProxy(ThreadingHTTPServer):
    """It serves no method, so a client that reaches past loopback gets an error."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Refusal)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Refusal(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass
