"""Usage from the clients' own records, and sums of all usage. The recount that is due (see 0014) fills those."""

from alembic import op

revision = "0022"
down_revision = "0021"

_SUMS = """user_name TEXT, client TEXT, model TEXT, project TEXT,
    input_tokens BIGINT, output_tokens BIGINT, cache_read_tokens BIGINT, cache_write_tokens BIGINT,
    cost_microdollars BIGINT, priced_requests BIGINT, unpriced_requests BIGINT, unmetered_requests BIGINT"""

STATEMENTS = (
    """CREATE FUNCTION usage_key(workspace TEXT, user_name TEXT, id TEXT) RETURNS BIGINT LANGUAGE sql IMMUTABLE
       RETURN ('x' || encode(substring(uuid_send(name_key(workspace || chr(10) || user_name || chr(10) || id)) FOR 8),
                             'hex'))::bit(64)::bigint""",
    """CREATE TABLE usage_groups (
        workspace TEXT NOT NULL,
        id UUID NOT NULL,
        user_name TEXT NOT NULL,
        client TEXT NOT NULL,
        session_id TEXT NOT NULL,
        conversation_id UUID NOT NULL,
        model TEXT,
        has_response_ids BOOLEAN NOT NULL,
        keys BIGINT[] NOT NULL,
        offsets_ms INTEGER[] NOT NULL,
        input_tokens INTEGER[] NOT NULL,
        output_tokens INTEGER[] NOT NULL,
        cache_read_tokens INTEGER[] NOT NULL,
        cache_write_tokens INTEGER[] NOT NULL,
        cost_microdollars BIGINT[] NOT NULL,
        salt BYTEA NOT NULL DEFAULT new_salt(),
        PRIMARY KEY (workspace, id)
    )""",
    """CREATE INDEX usage_groups_by_conversation_id ON usage_groups (workspace, conversation_id, id)
       WHERE conversation_id IS NOT NULL""",
    "CREATE INDEX usage_groups_by_key ON usage_groups USING gin (keys) WITH (fastupdate = off)",
    """CREATE INDEX ai_requests_by_usage_key ON ai_requests (workspace, usage_key(workspace, user_name, response_id))
       WHERE response_id IS NOT NULL""",
    """CREATE TABLE relayed_usage (
        workspace TEXT NOT NULL,
        key BIGINT NOT NULL,
        conversation_id UUID NOT NULL,
        request_id UUID NOT NULL,
        PRIMARY KEY (workspace, key)
    )""",
    "CREATE INDEX relayed_usage_by_request ON relayed_usage (workspace, conversation_id, request_id)",
    f"""CREATE TABLE conversation_usage (
        workspace TEXT NOT NULL,
        conversation_id UUID NOT NULL,
        start BIGINT NOT NULL,
        {_SUMS}
    )""",
    "CREATE INDEX conversation_usage_by_conversation ON conversation_usage (workspace, conversation_id, start)",
    "CREATE INDEX conversation_usage_by_start ON conversation_usage (workspace, start) WHERE start >= 0",
    f"""CREATE TABLE period_usage (
        workspace TEXT NOT NULL,
        grain SMALLINT NOT NULL,
        minutes SMALLINT NOT NULL,
        start BIGINT NOT NULL,
        key UUID NOT NULL,
        {_SUMS},
        PRIMARY KEY (workspace, grain, minutes, start, key)
    ) WITH (fillfactor = 90)""",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
