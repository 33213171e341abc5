"""Where tables hold what a sender wrote. A call holds all of that in its sightings."""

from toolledger.record.ledger.labels import EVENT_LABELS, RequestLabels
from toolledger.record.ledger.revision import EVENTS, REQUESTS
from toolledger.store.tables.requests import BODY_COLUMNS
from toolledger.store.tables.usage import USAGE_GROUPS

LABEL_COLUMNS = {
    EVENTS: tuple(EVENT_LABELS),
    REQUESTS: (*RequestLabels._fields, "trace_id", "response_id"),
    USAGE_GROUPS: ("session_id", "model"),
}
PROSE_COLUMNS = {EVENTS: ("text_excerpt",), REQUESTS: ("prompt", "error")}
DIGEST_COLUMNS = {EVENTS: ("text_digest",), REQUESTS: (*BODY_COLUMNS, "turn"), "ai_request_nodes": ("messages",)}
"""Each holds digests end to end, and each digest is one reference to its body."""
