"""The inbox and the outbox of alerts."""

from alembic import op

revision = "0025"
down_revision = "0024"

STATEMENTS = (
    """CREATE TABLE review_items (
        workspace TEXT NOT NULL,
        id UUID NOT NULL,
        kind TEXT NOT NULL,
        subject TEXT,
        fingerprint TEXT,
        family BYTEA NOT NULL,
        harm SMALLINT NOT NULL,
        status TEXT NOT NULL,
        occurrence_count INTEGER NOT NULL,
        first_at TIMESTAMPTZ NOT NULL,
        last_at TIMESTAMPTZ NOT NULL,
        decided_at TIMESTAMPTZ,
        is_announced BOOLEAN NOT NULL,
        PRIMARY KEY (workspace, id)
    )""",
    "CREATE INDEX review_items_ranked ON review_items (workspace, harm, last_at, id)",
    "CREATE INDEX review_items_by_status ON review_items (workspace, status, harm, last_at, id)",
    "CREATE INDEX review_items_by_kind ON review_items (workspace, kind, status, harm, last_at, id)",
    "CREATE INDEX review_items_by_family ON review_items (workspace, family, status)",
    """CREATE TABLE review_occurrences (
        workspace TEXT NOT NULL,
        evidence_id UUID NOT NULL,
        topic TEXT NOT NULL,
        item_id UUID NOT NULL,
        cause BYTEA NOT NULL,
        at TIMESTAMPTZ NOT NULL,
        project_key UUID,
        PRIMARY KEY (workspace, evidence_id, topic)
    )""",
    "CREATE INDEX review_occurrences_by_item ON review_occurrences (workspace, item_id, at, evidence_id)",
    "CREATE INDEX review_occurrences_by_cause ON review_occurrences (workspace, cause)",
    """CREATE INDEX review_occurrences_by_project ON review_occurrences (workspace, project_key, item_id)
       WHERE project_key IS NOT NULL""",
    """CREATE TABLE review_decisions (
        workspace TEXT NOT NULL,
        id UUID NOT NULL,
        item_id UUID NOT NULL,
        actor TEXT NOT NULL,
        status TEXT NOT NULL,
        note TEXT,
        salt BYTEA NOT NULL DEFAULT new_salt(),
        PRIMARY KEY (workspace, id)
    )""",
    "CREATE INDEX review_decisions_by_item ON review_decisions (workspace, item_id, id)",
    """CREATE TABLE review_queue (
        workspace TEXT NOT NULL,
        change BIGINT NOT NULL,
        id UUID NOT NULL,
        PRIMARY KEY (workspace, change, id)
    )""",
    # Calls need no place in the queue, as the follower starts at the beginning of their feed.
    """INSERT INTO review_queue SELECT DISTINCT workspace, 0, owner_id FROM findings
       WHERE fingerprint IS NOT NULL AND call_id IS NULL""",
    """CREATE TABLE tool_definitions (
        workspace TEXT NOT NULL,
        id UUID NOT NULL,
        user_name TEXT NOT NULL,
        client TEXT,
        conversation_id UUID,
        server TEXT,
        tool TEXT NOT NULL,
        lineage BYTEA NOT NULL,
        digest BYTEA NOT NULL,
        definition BYTEA,
        offered_at TIMESTAMPTZ NOT NULL,
        PRIMARY KEY (workspace, id)
    )""",
    "CREATE UNIQUE INDEX tool_definitions_by_lineage ON tool_definitions (workspace, lineage, digest)",
    """CREATE TABLE alert_events (
        workspace TEXT NOT NULL,
        id UUID NOT NULL,
        change BIGINT NOT NULL,
        type TEXT NOT NULL,
        kind TEXT NOT NULL,
        subject TEXT,
        harm SMALLINT NOT NULL,
        item_id UUID,
        evidence_id UUID NOT NULL,
        PRIMARY KEY (workspace, id)
    )""",
    "CREATE INDEX alert_events_feed ON alert_events (workspace, change, id)",
    "CREATE INDEX alert_events_by_evidence ON alert_events (workspace, evidence_id)",
    """CREATE TABLE alert_outbox (
        workspace TEXT NOT NULL,
        destination TEXT NOT NULL,
        event_id UUID NOT NULL,
        PRIMARY KEY (workspace, destination, event_id)
    )""",
    """CREATE TABLE alert_deliveries (
        workspace TEXT NOT NULL,
        id UUID NOT NULL,
        destination TEXT NOT NULL,
        type TEXT NOT NULL,
        event_ids UUID[] NOT NULL,
        event_count INTEGER NOT NULL,
        state TEXT NOT NULL,
        attempts INTEGER NOT NULL,
        attempted_at TIMESTAMPTZ,
        due_at TIMESTAMPTZ,
        answer TEXT,
        PRIMARY KEY (workspace, id)
    )""",
    "CREATE INDEX alert_deliveries_by_destination ON alert_deliveries (workspace, destination, id)",
    "CREATE INDEX alert_deliveries_due ON alert_deliveries (destination, due_at) WHERE due_at IS NOT NULL",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.execute(statement)
