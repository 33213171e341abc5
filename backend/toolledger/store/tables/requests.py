"""Gateway requests. Their bodies are in `artifact_payloads`, a message at a time."""

from enum import StrEnum
from uuid import UUID

from sqlalchemy import Index, text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Big, Label, OptionalBig, OptionalLabel, Salt, Workspace, list_index

_REQUESTS = "ai_requests"
_NODES = "ai_request_nodes"
_DIGEST_BYTES = 32

BODY_COLUMNS = (
    "request_digest",
    "system_digest",
    "tools_digest",
    "offered_digest",
    "prepared_digest",
    "response_digest",
)
"""Each holds one reference to a body, as does each digest in `turn` and in a node's `messages`."""

STILL_RUNNING = ("queued", "in_progress")
"""The stop reasons of a background response whose end has not been seen."""


class Status(StrEnum):
    COMPLETED = "completed"
    FAILED = "failed"  # the provider answered with an error, or could not be reached
    INTERRUPTED = "interrupted"  # one side stopped before the end
    REJECTED = "rejected"  # the gateway did not send it


class Purpose(StrEnum):
    TURN = "turn"
    SIDE = "side"  # such as a title, a compaction or an embedding
    PROBE = "probe"  # counts tokens, or asks for one


class RequestRow(SQLModel, table=True):
    __tablename__ = _REQUESTS
    __table_args__ = (
        *(list_index(_REQUESTS, name, unbounded=True) for name in ("session_id", "model")),
        *(list_index(_REQUESTS, name) for name in ("user_name", "client", "provider", "conversation_id")),
        *(list_index(_REQUESTS, name) for name in ("thread", "trace_id", "node", "continued_as")),
        list_index(_REQUESTS, "status", where="status <> 'completed'"),
    )

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    """Holds the time at which the request began."""
    user_name: Label
    client: OptionalLabel
    session_id: OptionalLabel
    agent_id: OptionalLabel
    parent_session_id: OptionalLabel
    thread: Label
    """A hash of how the conversation began. Sub-agents and compacted histories are threads of one conversation."""
    conversation_id: UUID
    trace_id: OptionalLabel
    wire: Label
    provider: Label
    path: Label
    model: OptionalLabel
    """As the client asked for it."""
    served_model: OptionalLabel
    response_id: OptionalLabel
    continued_as: bytes | None
    """A hash of the response's id, where a later request may name that in the place of the history."""
    purpose: Label
    streamed: bool
    prompt: OptionalLabel
    """The start of the last thing that the user wrote. That of a conversation's first turn serves as its title."""
    brings_notice: bool | None
    """Its newest user message is one that the client wrote by itself."""

    status: Label
    http_status: int | None
    stop_reason: OptionalLabel
    error: OptionalLabel
    tool_call_count: int
    message_count: int
    secret_count: int
    """Secrets in what is new in the request, and in the response."""

    input_tokens: OptionalBig
    """Neither read from the provider's cache nor written to it. All counts are null where the provider gave none."""
    output_tokens: OptionalBig
    cache_read_tokens: OptionalBig
    cache_write_tokens: OptionalBig
    reasoning_tokens: OptionalBig
    """A part of `output_tokens`."""
    cost_microdollars: OptionalBig
    first_byte_ms: float | None
    latency_ms: float

    request_bytes: Big
    request_sha256: bytes
    request_missing: OptionalLabel
    """A `ledger.stored_sightings.Missing`."""
    request_digest: bytes | None
    """The members other than system prompt, tools and messages; or the excerpt of a body that is too large."""
    system_digest: bytes | None
    tools_digest: bytes | None
    node: bytes | None
    """The chain of messages up to the end of the model's last turn."""
    turn: bytes | None
    """The digests of the messages after those, end to end."""
    markers: bytes | None
    """Cache markers, which are kept out of the messages: JSON, a list of [message, block, marker]."""
    offered_digest: bytes | None
    """`tools`, and those that messages declare."""
    prepared_digest: bytes | None
    prepared_sha256: bytes | None
    """Of the body that went to the provider."""
    response_bytes: OptionalBig
    response_sha256: bytes | None
    response_missing: OptionalLabel
    response_digest: bytes | None
    """The response, or its excerpt."""
    salt: Salt


class NodeRow(SQLModel, table=True):
    """A run of one user's messages that follows those of `parent`. It stays while a request or a child points to it."""

    __tablename__ = _NODES
    __table_args__ = (Index(f"{_NODES}_by_parent", "workspace", "parent", postgresql_where=text("parent IS NOT NULL")),)

    workspace: Workspace
    key: bytes = Field(primary_key=True)
    """A hash of the user and of every message up to the node's end."""
    parent: bytes | None
    messages: bytes
    salt: Salt


def digests_in(packed: bytes | None) -> list[bytes]:
    return [packed[start : start + _DIGEST_BYTES] for start in range(0, len(packed), _DIGEST_BYTES)] if packed else []
