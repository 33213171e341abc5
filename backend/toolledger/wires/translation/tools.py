"""Which of the offered tools Gemini is told of, and how it may choose among them."""

from collections.abc import Iterator

from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.wires.gemini_rules import MAX_DECLARATIONS, RewrittenTools
from toolledger.wires.translation.messages import Request, blocks_of

_MODES = {"auto": "AUTO", "any": "ANY", "tool": "ANY", "none": "NONE"}


def why_left_out(tool: dict[str, Json]) -> str | None:
    """Why an offered tool can never be declared to Gemini, if so."""
    if tool.get("type") in (None, "custom") or "input_schema" in tool:
        return None
    return f"`{tool['type']}` is one of Anthropic's own tools, which has no schema and which Gemini cannot run"


def tools_to_declare(request: Request) -> list[Json]:
    offered = request.tools or []
    forced = request.tool_choice.name if request.tool_choice else None
    own = [tool for tool in offered if why_left_out(tool) is None]
    for tool in offered:
        # Answering without the only tool that was asked for would pass a guess off as that tool's result.
        if (reason := why_left_out(tool)) and (not own or tool.get("name") == forced):
            raise BadInput(reason)
    # Anthropic's own search would load the deferred tools; without it they must all be there.
    loads_all = any(str(tool.get("type")).startswith("tool_search_tool") for tool in offered)
    changes = dict(_changes(request))
    defined = {name: tool for name, tool in changes.items() if isinstance(tool, dict) and not why_left_out(tool)}

    def is_loaded(tool: dict[str, Json]) -> bool:
        name = str(tool.get("name"))
        default = loads_all or name == forced or not tool.get("defer_loading")
        return name not in defined and bool(changes.get(name, default))

    return [*filter(is_loaded, own), *defined.values()]


def _changes(request: Request) -> Iterator[tuple[str, bool | dict[str, Json]]]:
    """In order, each tool that the conversation loads (True), removes (False) or defines."""
    defined = set()
    for message in request.messages:
        for block in blocks_of(message.content):
            kind, tool, content = block.get("type"), block.get("tool"), block.get("content")
            if kind in ("tool_addition", "tool_removal") and isinstance(tool, dict):
                definition = tool.get("definition")
                if isinstance(definition, dict):
                    defined.add(str(definition.get("name")))
                    yield str(definition.get("name")), definition
                else:
                    yield str(tool.get("name")), kind == "tool_addition"
            inner = content if kind == "tool_result" and isinstance(content, list) else []
            names = [each.get("tool_name") for each in inner if isinstance(each, dict)]
            for name in [block.get("name")] if kind == "tool_use" else names:
                if isinstance(name, str) and name not in defined:
                    yield name, True


def tool_fields(request: Request, tools: RewrittenTools) -> dict[str, Json]:
    choice = request.tool_choice
    if choice and choice.type == "tool" and all(tool.offered_name != choice.name for tool in tools.tools):
        raise BadInput(f"tool_choice names {choice.name!r}, which is not among the tools")
    if len(tools.tools) > MAX_DECLARATIONS:
        raise BadInput(f"Gemini takes {MAX_DECLARATIONS} tools at most, and this request loads {len(tools.tools)}")
    if not tools.tools:
        return {}
    fields: dict[str, Json] = {"tools": [{"functionDeclarations": [tool.declaration for tool in tools.tools]}]}
    if choice:
        allowed = {"allowedFunctionNames": [tools.name_for(choice.name)]} if choice.type == "tool" else {}
        fields["toolConfig"] = {"functionCallingConfig": {"mode": _MODES[choice.type], **allowed}}
    return fields
