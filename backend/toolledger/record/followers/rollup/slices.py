"""Counting windows afresh from the ledger."""

from typing import Any

from toolledger.record.followers.rollup.counts import CALL_TOTALS, EVENT_TOTALS, REQUEST_TOTALS, USAGE_TOTALS
from toolledger.record.followers.rollup.sql import each, in_window, probe, rendered, summed
from toolledger.record.followers.rollup.usage_records import RECORDS_IN_WINDOW
from toolledger.store.tables.rollups import COUNTS

SLICE_COLUMNS = f"owner, slice, user_name, skill, tools, {each('{}')}"

_INVOKED_EARLIER = "skill IS NOT NULL AND plugin_usage_events.id <= ai_requests.id"
_SKILL_OF_REQUEST = f"""(
    SELECT skill FROM {probe("plugin_usage_events", "windows.conversation_id", _INVOKED_EARLIER, newest=True)})"""
_WITHOUT_CONVERSATION = in_window(
    "tool_calls", "user_name", "conversation_id IS NULL AND windows.conversation_id IS NULL"
)


def _counted(rows: str, totals: dict[str, Any], *, skill: str = "skill", tool: str = "NULL::text") -> str:
    values = (f"({rendered(totals[name]) if name in totals else 'NULL'})::bigint AS {name}" for name in COUNTS)
    return f"""SELECT slice_of(id) AS slice, {skill} AS skill, {tool} AS tool, {", ".join(values)}
               FROM {rows} GROUP BY 1, 2, 3"""


FRESH_SLICES = f"""
SELECT owner, slice, user_name, skill, jsonb_object_agg(tool, calls) FILTER (WHERE tool IS NOT NULL) AS tools,
    {summed()}
FROM windows, LATERAL (
    {_counted(in_window("tool_calls"), CALL_TOTALS, tool="tool")}
    UNION ALL {_counted(_WITHOUT_CONVERSATION, CALL_TOTALS, tool="tool")}
    UNION ALL {_counted(in_window("plugin_usage_events"), EVENT_TOTALS)}
    UNION ALL {_counted(RECORDS_IN_WINDOW, USAGE_TOTALS, skill=_SKILL_OF_REQUEST)}
    UNION ALL {_counted(in_window("ai_requests"), REQUEST_TOTALS, skill=_SKILL_OF_REQUEST)}) AS counted
GROUP BY 1, 2, 3, 4"""
"""The rows of `slice_facts` for `windows`."""
