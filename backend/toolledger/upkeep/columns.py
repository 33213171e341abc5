"""Where tables hold what a sender wrote. A call holds all of that in its marks."""

from toolledger.ledger.revision import EVENTS, REQUESTS
from toolledger.store.tables.requests import BODY_COLUMNS

LABEL_COLUMNS = {
    EVENTS: ("name", "session_id", "agent_id", "tool_use_id", "skill"),
    REQUESTS: (
        *("session_id", "agent_id", "parent_session_id", "trace_id", "path"),
        *("model", "served_model", "response_id", "stop_reason"),
    ),
}
PROSE_COLUMNS = {EVENTS: ("text_excerpt",), REQUESTS: ("prompt", "error")}
DIGEST_COLUMNS = {EVENTS: ("text_digest",), REQUESTS: (*BODY_COLUMNS, "turn"), "ai_request_nodes": ("messages",)}
"""Each holds digests end to end, and each digest is one reference to its body."""
