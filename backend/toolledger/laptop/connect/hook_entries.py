"""A hook as each client's settings spell it, for a user's files and for the system's."""

from collections.abc import Iterable

from toolledger.common.jsondoc import Json

ALWAYS_SUCCEEDS = " || true"
"""For a client that stops the call when its hook fails, as it does once the program is gone."""

Hooks = dict[str, Json]
"""One entry for each event."""


def grouped(command: str, events: Iterable[str], **more: str) -> Hooks:
    """In the form that Claude Code defined."""
    return {event: {"hooks": [{"type": "command", "command": command, **more}]} for event in events}


def command_of(entry: Json) -> str:
    hook = entry.get("hooks", [entry])[0]
    return str(hook.get("command") or hook["bash"])
