"""Lines of the clients' records, shaped as the real clients write them."""

import json
import secrets
from datetime import UTC, datetime, timedelta

SONNET, HAIKU = "claude-sonnet-4-5-20250929", "claude-haiku-4-5-20251001"
START = datetime(2026, 3, 7, 10, 0, tzinfo=UTC)


def stamp(seconds, start=START):
    return (start + timedelta(seconds=seconds)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def response_id():
    return f"msg_{secrets.token_hex(12)}"


def as_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def claude_prompt(seconds=0, *, session="s-1", start=START, text="Go.", **more):
    head = {"type": "user", "sessionId": session, "uuid": secrets.token_hex(16), "timestamp": stamp(seconds, start)}
    return head | {"cwd": "/home/dev/shop", "message": {"role": "user", "content": text}} | more


def claude_reply(seconds=1, *, id=None, session="s-1", model=SONNET, output=10, usage=None, start=START, **more):
    """By default 100 tokens in and 10 out, which is 450 microdollars on Sonnet and 150 on Haiku."""
    counts = {"input_tokens": 100, "output_tokens": output} if usage is None else usage
    message = {"id": id or response_id(), "model": model, "usage": counts, "content": [{"type": "text", "text": "Ok."}]}
    return claude_prompt(seconds, session=session, start=start) | {"type": "assistant", "message": message} | more


def codex_line(seconds, envelope, start=START, **payload):
    return {"timestamp": stamp(seconds, start), "type": envelope, "payload": payload}


def codex_counts(input, cached, output):
    return {"input_tokens": input, "cached_input_tokens": cached, "output_tokens": output}


def codex_totals(seconds, totals, last, start=START):
    info = {"total_token_usage": codex_counts(*totals), "last_token_usage": codex_counts(*last)}
    return codex_line(seconds, "event_msg", start, type="token_count", info=info)


def gemini_head(session="g-1", **more):
    return {"sessionId": session, "projectHash": "af82", "startTime": stamp(0), "kind": "main"} | more


def gemini_reply(seconds=1, *, id=None, start=START, **tokens):
    counts = {"input": 1100, "output": 20, "cached": 1000, "thoughts": 0, "tool": 0} | tokens
    head = {"id": id or secrets.token_hex(16), "timestamp": stamp(seconds, start), "type": "gemini", "content": "Ok."}
    return head | {"tokens": counts, "model": "gemini-2.5-flash"}


def pi_head(session="p-1"):
    return {"type": "session", "version": 3, "id": session, "timestamp": stamp(0), "cwd": "/home/dev/shop"}


def pi_reply(seconds=1, *, model=SONNET, cost=0.5, **more):
    usage = {"input": 100, "output": 10, "cacheRead": 0, "cacheWrite": 0, "cost": {"total": cost}}
    message = {"role": "assistant", "provider": "anthropic", "model": model, "usage": usage, "stopReason": "stop"}
    message |= {"responseId": response_id()} | more
    return {"type": "message", "id": secrets.token_hex(4), "timestamp": stamp(seconds), "message": message}


def opencode_reply(seconds=1, *, session="ses_1", start=START, **tokens):
    at = int(start.timestamp() + seconds) * 1000
    counts = {"input": 100, "output": 10, "reasoning": 0, "cache": {"read": 0, "write": 0}} | tokens
    message = {"id": f"msg_{secrets.token_hex(8)}", "sessionID": session, "role": "assistant", "cost": 0.5}
    message |= {"modelID": SONNET, "providerID": "anthropic", "path": {"cwd": "/home/dev/shop"}}
    return message | {"tokens": counts, "time": {"created": at - 900, "completed": at}}
