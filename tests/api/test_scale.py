"""A page costs the same in a long list as in a short one."""

import json

import pytest
from sqlalchemy import event

from tests.api.agents import sighting
from toolledger.api.graph.context import Context
from toolledger.api.schema import build_schema
from toolledger.common.principal import Principal, Role

ROWS = 30_000
PAGE = """query ($where: ToolCallFilter, $after: String) { toolCalls(filter: $where, after: $after, first: 20) {
    nodes { id tool artifact { excerpt sizeBytes } } pageInfo { hasNextPage } } }"""
# A thousand rows share each moment.
COPIES = """INSERT INTO tool_calls SELECT (jsonb_populate_record(call, jsonb_build_object(
        'id', lpad(to_hex(1700000000000 + n / 1000), 12, '0') || '70008' || left(md5(n::text), 15),
        'tool', 'tool-' || n % 100, 'failed', n % 200 = 0, 'session_id', 'session-' || n % 20))).*
    FROM tool_calls AS call, generate_series(1, $2::int) AS n WHERE workspace = $1"""


def rows_read(plan):
    own = (plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)) * plan["Actual Loops"]
    return max([own, *map(rows_read, plan.get("Plans", []))])


@pytest.mark.timeout(600)
async def test_a_first_a_deep_and_a_filtered_page_read_only_their_own_rows_and_no_body(here):
    await here.record(sighting())
    here.server.sql(COPIES, here.name, ROWS)
    here.server.sql("ANALYZE tool_calls")
    sent, deep = [], f"{1700000000010:012x}70008".ljust(32, "8")
    event.listen(here.services.database.reader.sync_engine, "before_cursor_execute", lambda *a: sent.append(a[2:4]))
    viewer = Principal(here.name, "reviewer-1", Role.REVIEWER)

    for where in ({}, {"tool": "tool-7"}, {"failedOnly": True}, {"sessionId": "session-7"}):
        for after in (None, deep):
            result = await build_schema().execute(
                PAGE, {"where": where, "after": after}, Context(here.services, viewer)
            )
            assert result.errors is None
            assert result.data["toolCalls"]["pageInfo"]["hasNextPage"]

    assert len(sent) == 8
    for statement, parameters in sent:
        [(plans,)] = here.server.sql(f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}", *parameters)
        assert "artifact_payload" not in statement
        assert rows_read(json.loads(plans)[0]["Plan"]) < ROWS / 10
