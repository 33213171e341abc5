"""What vantage points tell the ledger. Values here are as the sender gave them: not yet scanned."""

from datetime import datetime
from enum import IntEnum, StrEnum
from typing import Literal
from uuid import UUID

from msgspec import Struct

from toolledger.common.jsondoc import Json
from toolledger.common.places import Place

EXECUTION_STAMP = "toolledger/execution_id"
"""The key in a tool result's `_meta` under which a server's vantage point names its execution."""


class Kind(StrEnum):
    INTENT = "intent"  # the model asked for the call
    START = "start"  # the call was about to run; in a transcript, it has no result
    RUN = "run"  # the call ran
    REFUSAL = "refusal"  # the call ended without running
    HISTORY = "history"  # a later request handed the model its result


class Vantage(StrEnum):
    IN_PROCESS = "in_process"
    PROXY = "proxy"
    HOOK = "hook"
    TRANSCRIPT = "transcript"
    GATEWAY = "gateway"
    TELEMETRY = "telemetry"


class Outcome(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    UNKNOWN = "unknown"


class Basis(IntEnum):
    """What a server's vantage point had to go by for a call's outcome. It may learn more later; lower is better."""

    RESULT = 0
    STATUS = 1  # of a task, without its result
    CANCELLATION = 2  # the client's wish
    ERROR = 3  # of the protocol, which is also how servers acknowledge a cancellation
    SILENCE = 4


class Channel(IntEnum):
    """Telemetry may tell of one call once in each of these ways. Lower is better."""

    SPAN = 0
    OPEN_INFERENCE = 1
    LOG_RECORD = 2
    MCP_CLIENT = 3
    MCP_SERVER = 4

    @property
    def is_mcp(self) -> bool:
        return self in (Channel.MCP_CLIENT, Channel.MCP_SERVER)


class Refusal(StrEnum):
    """Why a call did not run, where none of our policies stopped it."""

    DENIED = "denied"  # by the client, its user or another of its hooks
    BAD_INPUT = "bad_input"
    UNKNOWN_TOOL = "unknown_tool"
    NOT_ACCEPTED = "not_accepted"  # its MCP server could not be reached, or turned the request down
    INCOMPLETE = "incomplete"  # the model never finished asking, or the client dropped it before it began


class Verdict(StrEnum):
    ALLOW = "allow"
    WARN = "warn"
    ASK = "ask"  # the client was told to ask its user
    DENY = "deny"

    @property
    def severity(self) -> int:
        return _VERDICTS.index(self)


_VERDICTS = tuple(Verdict)


class Decision(Struct, frozen=True, array_like=True):
    """The governance chain's answer for one call. Its text never quotes the call."""

    verdict: Verdict
    policy: str | None = None
    reason: str | None = None
    steps: tuple[tuple[str, str], ...] = ()
    """Each policy in order, with pass, warn, ask, fail, disabled or skip."""
    late: bool = False
    """It was reached where it could no longer stop the call."""


Hints = tuple[bool | None, bool | None, bool | None]
HINT_NAMES = ("readOnlyHint", "destructiveHint", "openWorldHint")
"""The annotations of an MCP tool that bear on its effects, in the order of `Hints`."""


class Tool(Struct, frozen=True):
    """A tool and its input, freed of one client's spelling."""

    name: str
    """The tool's own name, without the prefix that a client gives MCP tools."""
    input: Json = None
    server: str | None = None
    """None for a builtin tool, or where the client gives no sign of a server."""
    alias: "Tool | None" = None
    """The form to compare with other vantage points, where this one names the tool or spells the input differently."""
    runs_script: bool = False
    """Other tools are called from inside it, as in Codex's `exec` and Pi's `codemode`."""
    server_is_unknown: bool = False
    """It is an MCP tool, and the client does not say whose."""


class Sighting(Struct, kw_only=True):
    """One vantage point's view of one tool call."""

    kind: Kind
    vantage: Vantage
    at: datetime
    """For an intent, when the model finished writing it; for a run, when it ended."""
    tool: Tool
    delivery: bytes
    """Equal for repeated deliveries of this sighting. A server's or transcript's start shares it with its ending."""
    client: str | None = None
    session_id: str | None = None
    thread: str | None = None
    """Names the conversation where no session is known: a hash of how it began, or telemetry's trace."""
    trace_id: str | None = None
    place: Place | None = None
    hints: Hints | None = None
    """What the server said of the tool, where this vantage point saw it listed."""

    call_id: str | None = None
    """The client's or provider's id for the call: `tool_use_id`."""
    execution_id: str | None = None
    """Our own stamp, minted at the server or read back from a result."""
    item_id: str | None = None
    """A second id by which inner calls may name this one."""
    parent_id: str | None = None
    """The call id, item id or execution id of the call that this one ran inside or overflowed from."""
    agent_id: str | None = None
    """The sub-agent that made the call."""
    handle: bytes | None = None
    """A keyed hash by which the tap finds this start again."""
    lacks_input: bool = False
    """It ends a call that began at another node, so its input is only the stored copy of its start's."""
    spawned_agent_id: str | None = None
    """The agent id or session id of the sub-agent that this call started."""

    request_id: UUID | None = None
    """The gateway request that an intent or a history result belongs to."""
    position: int = 0
    """An intent's place among its response's calls."""
    incomplete: bool = False
    """The stream ended before the intent did; its input is the text that had arrived."""

    decision: Decision | None = None
    result: Json = None
    """An MCP CallToolResult, for runs and history. A refusal's is the reason that was given."""
    refusal: Refusal | None = None
    outcome: Outcome = Outcome.UNKNOWN
    is_framed: bool = False
    """History's outcome is what the client wrote around the result, and not only the wire's mark for an error."""
    by_provider: bool = False
    """History's result came in the response, from the provider that ran the tool."""
    basis: Basis = Basis.RESULT
    started_at: datetime | None = None
    """When the call began, where one report tells both its start and its end."""
    duration_ms: float | None = None
    overflowed: bool = False
    """The result is a pointer; the whole of it is in a call that names this execution as its parent."""
    retained: bool = False
    """The model got a pointer instead of this result, so it is kept whole whatever its size."""
    cut_parts: tuple[Literal["input", "result"], ...] = ()
    """These were past a limit. What could be read of them is here, and is not kept as their body."""
    partial_parts: tuple[Literal["input", "result"], ...] = ()
    """Its sender shortened these, or left them out. Any whole copy is shown instead."""
    channel: Channel = Channel.SPAN
    span_id: str | None = None
    parent_span_id: str | None = None
    """For an MCP request, or a span with a call id: the span from within which it was made."""
    input_scan: object = None
    """The scan that the ledger made to judge the input. Only the ledger reads it."""

    def refuse(self, refusal: Refusal | None) -> None:
        """Say that this result is no tool's, but the reason why the call did not run."""
        self.refusal = refusal
        if refusal and self.kind is Kind.RUN:
            self.kind, self.duration_ms = Kind.REFUSAL, None


class EventKind(StrEnum):
    PROMPT = "prompt"
    NOTICE = "notice"  # a message in the user's name that nobody typed
    REPLY = "reply"
    TOOL = "tool"
    SESSION = "session"
    SUBAGENT = "subagent"
    OTHER = "other"


class HookEvent(Struct, kw_only=True):
    """One report from a client's hook, or one entry of its transcript."""

    name: str
    """The client's own name for the event."""
    kind: EventKind
    at: datetime
    client: str
    vantage: Vantage = Vantage.HOOK
    session_id: str | None = None
    agent_id: str | None = None
    call_id: str | None = None
    text: str | None = None
    """The user's prompt or the agent's reply."""
    skill: str | None = None
    """The skill that this event invoked."""
    place: Place | None = None
    sighting: Sighting | None = None
    delivery: bytes | None = None
    """Like a sighting's; None where a repeated delivery cannot be told from a new event."""
