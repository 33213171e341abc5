"""A request's tools: as offered beside as sent, judged on read by today's rules."""

from contextlib import suppress
from typing import Any

import strawberry

from toolledger.api.graph.fields import column
from toolledger.api.graph.scalars import JSON
from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json, printable
from toolledger.common.jsonfields import member, string
from toolledger.store.tables.requests import RequestRow
from toolledger.wires import gemini
from toolledger.wires.dialogue import Declaration
from toolledger.wires.gemini_rules import Change, Hit, Provider, RewrittenTool, Verdicts, check_each, rewrite_tools
from toolledger.wires.table import WIRES
from toolledger.wires.translation import why_left_out

_SCHEMA_KEYS = ("input_schema", "parameters", "parametersJsonSchema", "parameters_json_schema")
_GOOGLE: dict[str, Provider] = {"gemini": "gemini", "vertex": "vertex"}


@strawberry.type(description="A place where a tool breaks one of Gemini's rules for function declarations.")
class GeminiRuleHit:
    row: strawberry.Private[Hit]

    rule: str = column("The rule's id.")
    tool: str = column("The tool's name, as offered.")
    pointer: str = column("JSON Pointer of the offending schema node.")
    message: str = column("What is wrong there.")


@strawberry.type(description="One edit that makes a tool acceptable to Gemini.")
class ToolSchemaChange:
    row: strawberry.Private[Change]

    rule: str = column("The rule that calls for it.")
    pointer: str = column("JSON Pointer of the node in the prepared schema.")
    message: str = column("What was done.")
    lossy: bool = column("Whether the model is told less, or held to less, than the client meant.")


@strawberry.type(description="One tool, as the client offered it and as it went to the provider.")
class ToolSchemaPair:
    name: str = strawberry.field(description="As offered; as prepared for one that only a message defines.")
    prepared_name: str | None = strawberry.field(description="Null for a tool that was not sent.")
    description: str | None = strawberry.field(description="The tool's description.")
    offered: JSON | None = strawberry.field(description="The input schema; the whole entry for a tool without one.")
    prepared: JSON | None = strawberry.field(description="Likewise. Null if it was not sent, as with a deferred tool.")
    rewritten: bool = strawberry.field(description="Whether the gateway changed its name or schema, or left it out.")
    changes: list[ToolSchemaChange] = strawberry.field(description="What the gateway changed, and what that loses.")
    gemini_hits: list[GeminiRuleHit] = strawberry.field(
        description="Computed on read; empty unless the request went to Gemini or Vertex."
    )
    gemini_warnings: list[GeminiRuleHit] = strawberry.field(description="Likewise, for rules that are disputed.")


def pairs_of(row: RequestRow, offered: bytes | None, prepared: bytes | None) -> list[ToolSchemaPair]:
    tools = WIRES[row.wire].read_tools(jsondoc.loads(offered or b"[]"))
    # Vertex also serves Claude, on Anthropic's own wire.
    is_translated = row.wire == "anthropic" and row.provider in _GOOGLE and row.path.startswith("/v1/messages")
    provider = _GOOGLE.get(row.provider) if is_translated or row.wire == "gemini" else None
    functions = [tool for tool in tools if provider and string(tool.value, "name") and not why_left_out(tool.value)]
    values = [tool.value for tool in functions]
    # By the tool itself, as two may have one name.
    verdicts = dict(zip(map(id, functions), check_each(values, provider), strict=True)) if provider else {}

    def pair(
        tool: Declaration, sent: Declaration | None, changes: tuple[Change, ...] = (), **own: Any
    ) -> ToolSchemaPair:
        schemas = {"offered": _schema_of(tool.value), "prepared": sent and _schema_of(sent.value)} | own
        description = string(_function_of(tool.value), "description")
        differs = is_translated and sent and (sent.name != tool.name or schemas["offered"] != schemas["prepared"])
        verdict = verdicts.get(id(tool), Verdicts((), ()))
        return ToolSchemaPair(
            name=printable(tool.name),
            prepared_name=printable(sent.name) if sent else None,
            description=description and printable(description),
            rewritten=bool(changes or differs),
            changes=[ToolSchemaChange(row=change) for change in changes],
            gemini_hits=[GeminiRuleHit(row=hit) for hit in verdict.hits],
            gemini_warnings=[GeminiRuleHit(row=hit) for hit in verdict.warnings],
            **schemas,
        )

    if not (is_translated and provider):
        return [pair(tool, tool if prepared else None) for tool in tools]
    sent = {tool.name: tool for tool in gemini.WIRE.read_tools(jsondoc.loads(prepared or b"[]"))}
    rewrites: dict[int, RewrittenTool] = {}
    with suppress(BadInput):  # the request was then rejected, and says why
        rewrites = dict(zip(map(id, functions), rewrite_tools(values, provider).of_each_offered, strict=True))
    pairs, unpaired = [], dict(sent)
    for tool in tools:
        own = rewrites.get(id(tool))
        if type(tool.value) is dict and (reason := why_left_out(tool.value)):
            pairs.append(pair(tool, None, (Change("left-out", "", reason, lossy=True),)))
        elif own and (partner := sent.get(own.name)):
            unpaired.pop(own.name, None)
            pairs.append(pair(tool, partner, own.changes, prepared=partner.value.get("parameters", {})))
        else:
            pairs.append(pair(tool, None))
    return pairs + [pair(tool, tool, offered=None) for tool in unpaired.values()]


def _function_of(tool: Json) -> Json:
    return member(tool, "function") or tool


def _schema_of(tool: Json) -> Json:
    return next((schema for key in _SCHEMA_KEYS if (schema := member(_function_of(tool), key)) is not None), tool)
