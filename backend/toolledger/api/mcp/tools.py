"""The tools of our own server. Each has a struct of arguments, from which its schema and its checks come."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import msgspec

from toolledger.api.graph.context import Context
from toolledger.api.mcp import ledger_tables, reader, usage_table
from toolledger.api.mcp.reader import ToolOutput
from toolledger.common.errors import ToolledgerError
from toolledger.common.jsondoc import Json
from toolledger.wires.mcp.messages import error_result


class Tool(NamedTuple):
    arguments: type[msgspec.Struct]
    """Its docstring describes the tool to the model."""
    run: Callable[[Context, Any], Awaitable[ToolOutput]]


TOOLS = {
    "tool_artifact_read": Tool(reader.Read, reader.read),
    "search_tool_calls": Tool(ledger_tables.Search, ledger_tables.tool_calls),
    "list_tool_calls": Tool(ledger_tables.ListCalls, ledger_tables.tool_calls),
    "list_artifacts": Tool(ledger_tables.ListArtifacts, ledger_tables.artifacts),
    "sum_usage": Tool(usage_table.SumUsage, usage_table.usage),
}


def listing() -> list[Json]:
    return [_described(name, tool) for name, tool in TOOLS.items()]


def _described(name: str, tool: Tool) -> Json:
    """The schemas are flat, with no union or reference, so that every provider takes them."""
    schema = msgspec.json.schema(tool.arguments)["$defs"][tool.arguments.__name__]
    return {
        "name": name,
        "description": " ".join(schema["description"].split()),
        "inputSchema": {key: schema[key] for key in ("type", "properties", "required") if schema[key]},
        "annotations": {"readOnlyHint": True, "openWorldHint": False},
    }


async def run(tool: Tool, context: Context, arguments: Json) -> ToolOutput:
    if type(arguments) is dict:  # models send null for what they mean to leave out
        arguments = {name: value for name, value in arguments.items() if value is not None}
    try:
        return await tool.run(context, msgspec.convert(arguments or {}, tool.arguments, strict=False))
    except (msgspec.ValidationError, UnicodeError) as error:
        return ToolOutput(error_result(f"Invalid arguments: {error}"))
    except ToolledgerError as error:
        return ToolOutput(error_result(f"{error} ({error.status})"))
