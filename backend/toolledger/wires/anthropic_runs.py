"""Runs of deltas, folded into one event each. Under load they arrive by the hundred, and most of each is framing."""

import re

_HEAD = (
    r"event(?<!.event)(?<!.\nevent): content_block_delta\n"
    r'data: \{"type": ?"content_block_delta", ?"index": ?(?:0|[1-9][0-9]{0,5}), ?"delta": ?\{"type": ?'
    r'(?:"text_delta", ?"text"|"input_json_delta", ?"partial_json"|"thinking_delta", ?"thinking"): ?"'
)
_FRAGMENT = r'[^"\\\x00-\x1f]*+(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})[^"\\\x00-\x1f]*+)*+'
_END = r'"\} *+\} *+\n\n'  # Anthropic pads its events with spaces
_RUN = re.compile(rf"({_HEAD})({_FRAGMENT}{_END}(?:\1{_FRAGMENT}{_END})++)")


def folded(frames: bytes) -> bytes:
    """Whole frames, which add up to the same response afterwards. Any of an unusual form stay as they are."""
    try:
        return _RUN.sub(_one_event, frames.decode()).encode()
    except UnicodeDecodeError:
        return frames


def _one_event(run: re.Match[str]) -> str:
    head, rest = run.groups()
    return head + re.sub(rf"(?s){_END}.{{{len(head)}}}", "", rest)
