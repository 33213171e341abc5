"""Counting windows afresh from the ledger."""

from typing import Any

from toolledger.record.followers.rollup.counts import CALL_TOTALS, EVENT_TOTALS, REQUEST_TOTALS, USAGE_TOTALS
from toolledger.record.followers.rollup.sql import each, in_window, probe, project_of, rendered, summed
from toolledger.record.followers.rollup.usage_records import RECORDS_IN_WINDOW
from toolledger.store.tables.rollups import COUNTS

SLICE_COLUMNS = f"owner, slice, user_name, skill, project, tools, risks, {each('{}')}"

_INVOKED_EARLIER = "skill IS NOT NULL AND plugin_usage_events.id <= ai_requests.id"
_SKILL_OF_REQUEST = f"""(
    SELECT skill FROM {probe("plugin_usage_events", "windows.conversation_id", _INVOKED_EARLIER, newest=True)})"""
_WITHOUT_CONVERSATION = in_window(
    "tool_calls", "user_name", "conversation_id IS NULL AND windows.conversation_id IS NULL"
)


_OF_CALL = "project, tool, risks"
_OF_OTHERS = f"{project_of('windows.conversation_id')} AS project, NULL::text AS tool, NULL::text[] AS risks"


def _counted(rows: str, totals: dict[str, Any], *, skill: str = "skill", groups: str = _OF_OTHERS) -> str:
    values = (f"({rendered(totals[name]) if name in totals else 'NULL'})::bigint AS {name}" for name in COUNTS)
    return f"""SELECT slice_of(id) AS slice, {skill} AS skill, {groups}, {", ".join(values)}
               FROM {rows} GROUP BY 1, 2, 3, 4, 5"""


def _calls_by(names: str, column: str) -> str:
    """An object of the group's calls by name. `names` is an array for each of its rows."""
    return f"calls_by_name(jsonb_agg(jsonb_build_array({names}, calls)) FILTER (WHERE {column} IS NOT NULL))"


FRESH_SLICES = f"""
SELECT owner, slice, user_name, skill, project, {_calls_by("ARRAY[tool]", "tool")} AS tools,
    {_calls_by("risks", "risks")} AS risks, {summed()}
FROM windows, LATERAL (
    {_counted(in_window("tool_calls"), CALL_TOTALS, groups=_OF_CALL)}
    UNION ALL {_counted(_WITHOUT_CONVERSATION, CALL_TOTALS, groups=_OF_CALL)}
    UNION ALL {_counted(in_window("plugin_usage_events"), EVENT_TOTALS)}
    UNION ALL {_counted(RECORDS_IN_WINDOW, USAGE_TOTALS, skill=_SKILL_OF_REQUEST)}
    UNION ALL {_counted(in_window("ai_requests"), REQUEST_TOTALS, skill=_SKILL_OF_REQUEST)}) AS counted
GROUP BY 1, 2, 3, 4, 5"""
"""The rows of `slice_facts` for `windows`."""
