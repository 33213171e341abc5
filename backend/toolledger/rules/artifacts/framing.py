"""The lines that each client puts around a command's output for its model.

A command can print the same words. So they count only in that client's own tool, and only where it puts them.
"""

import re
from typing import NamedTuple

_CODEX_TOOLS = ("exec_command", "write_stdin", "shell", "shell_command", "local_shell", "apply_patch", "exec", "wait")

_REACH = 1000
_CODEX_HEADER = re.compile(
    r"(?:(?:Chunk ID:|Exit code:|Script) .*\n)*Wall time:? .*\n"
    r"(?:(?:Process|Original token|Total output) .*\n)*Output:\n?"
)
_CODEX_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.MULTILINE)
_CLAUDE_CODE_HEADER = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})(?:\n|\Z)")
_PI_TRAILER = re.compile(r"(?:\A|\n\n?)Command exited with code (-?\d{1,10})\Z")
_COPILOT_TRAILER = re.compile(r"(?:\A|\n)<(?:shellId: [^>\n]* completed|exited) with exit code (-?\d{1,10})>\Z")
_GEMINI_TRAILER = re.compile(
    r"(?:\nExit Code: (-?[1-9]\d{0,9}))?(?:\nSignal: \w+)?(?:\nBackground PIDs: .*)?(?:\nProcess Group PGID: \d+)?\Z"
)
_UNTRUSTED_OPEN, _UNTRUSTED_CLOSE = "<untrusted_context>\n", "\n</untrusted_context>"


class Framed(NamedTuple):
    output: str
    frame: str = ""
    """The client's own lines."""
    exit_code: int | None = None


def unframed(text: str, tool: str, *, failed: bool, client: str | None = None) -> Framed:
    """For the result of a builtin tool."""
    if tool in _CODEX_TOOLS and client in (None, "codex"):
        return of_codex(text)
    if tool == "run_shell_command":
        framed = of_gemini_cli(text)
        is_own_line = framed.exit_code is not None and not failed
        return of_gemini_cli(text, f"{framed.output}\nExit Code: {framed.exit_code}") if is_own_line else framed
    if tool.lower() in ("bash", "powershell", "read_bash") and client == "copilot":
        return of_copilot(text)
    if failed and tool in ("Bash", "PowerShell") and client in (None, "claude-code"):
        return of_claude_code(text)
    if failed and tool == "bash" and client in (None, "pi"):
        return of_pi(text)
    return Framed(text)


def of_codex(text: str) -> Framed:
    if not (header := _CODEX_HEADER.match(text, 0, _REACH)):
        return Framed(text)
    stated = _CODEX_EXIT.search(header[0])
    return Framed(text[header.end() :], header[0], int(stated[1]) if stated else None)


def codex_failed(framed: Framed) -> bool | None:
    """None where the header does not say. That of a script has a word in the place of a code."""
    if framed.exit_code is not None:
        return framed.exit_code != 0
    return {"Script completed": False, "Script failed": True}.get(framed.frame.partition("\n")[0])


def of_claude_code(text: str) -> Framed:
    header = _CLAUDE_CODE_HEADER.match(text)
    return Framed(text[header.end() :], header[0], int(header[1])) if header else Framed(text)


def of_pi(text: str) -> Framed:
    return _before(_PI_TRAILER, text)


def of_copilot(text: str) -> Framed:
    return _before(_COPILOT_TRAILER, text)


def _before(last_line: re.Pattern[str], text: str) -> Framed:
    trailer = last_line.search(text, max(0, len(text) - _REACH))
    return Framed(text[: trailer.start()], trailer[0], int(trailer[1])) if trailer else Framed(text)


def of_gemini_cli(text: str, printed: str = "") -> Framed:
    """It states no code for a success, so only `printed` tells a command's last line from the client's first."""
    text = without_wrapper(text)
    if not text.startswith("Output: "):
        return Framed(text)
    text, printed = text.removeprefix("Output: "), printed.rstrip()
    earliest = max(len(text) - _REACH, len(printed) if text.startswith(printed) else 0)
    trailer = _GEMINI_TRAILER.search(text, earliest)
    assert trailer
    return Framed(text[: trailer.start()], trailer[0], int(trailer[1]) if trailer[1] else None)


def without_wrapper(text: str) -> str:
    """Gemini CLI wraps what comes from outside, be it from a command or from an MCP server."""
    is_wrapped = text.startswith(_UNTRUSTED_OPEN) and text.endswith(_UNTRUSTED_CLOSE)
    return text[len(_UNTRUSTED_OPEN) : -len(_UNTRUSTED_CLOSE)] if is_wrapped else text
