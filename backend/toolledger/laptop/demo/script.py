"""What an agent does, in no client's spelling."""

from dataclasses import dataclass
from typing import Literal

from toolledger.common.jsondoc import Json


@dataclass(frozen=True, slots=True)
class Step:
    """One tool call."""

    kind: Literal["shell", "read", "edit", "write", "skill", "agent", "mcp"]
    subject: str
    """The command, path in the project, skill, sub-task or `server.tool`."""
    output: str = ""
    arguments: Json = None
    """An MCP tool's input; an edit's old and new text."""
    result: Json = None
    """An MCP tool's structured content."""
    failed: bool = False
    seconds: float = 0.05
    unasked: bool = False
    """The gateway never sees the model ask for it."""
    delegated: "Task | None" = None


@dataclass(frozen=True, slots=True)
class Turn:
    says: str
    steps: tuple[Step, ...]


@dataclass(frozen=True, slots=True)
class Task:
    prompt: str
    turns: tuple[Turn, ...]
    reply: str


def task(prompt: str, *turns: Turn, reply: str) -> Task:
    return Task(prompt, turns, reply)


def turn(says: str, *steps: Step) -> Turn:
    return Turn(says, steps)


def mcp(tool: str, arguments: Json, output: str, result: Json = None, *, failed: bool = False) -> Step:
    return Step("mcp", tool, output, arguments, result, failed)
