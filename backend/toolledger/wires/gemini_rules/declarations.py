"""Tools as declarations: reading them from each format, and the aliases that stand for refused names."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal, TypeAlias

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.hashing import hash_of
from toolledger.common.jsondoc import Json
from toolledger.wires.gemini_rules.node import type_of

Field: TypeAlias = Literal["parameters", "parametersJsonSchema"]

MAX_DECLARATIONS = 512
MAX_NAME = 128
SAFE_NAME = 64
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.:-]*")

_JSON_SCHEMA_KEYS = ("parametersJsonSchema", "parameters_json_schema")
_SCHEMA_KEYS = ("input_schema", "inputSchema", "parameters", *_JSON_SCHEMA_KEYS)
_GROUP_KEYS = ("tools", "result", "functionDeclarations", "function_declarations", "function", "functions")


@dataclass(slots=True)
class Declaration:
    name: str
    description: str
    schema: Json
    """None for a tool that declares no parameters."""
    field: Field
    position: int
    earlier: int
    """How many tools before this one have its name."""


def declarations_of(tools: Json, field: Field) -> list[Declaration]:
    if not isinstance(tools, list):
        raise BadInput(f"tools must be a list of {{name, description, input_schema}}, not JSON {type_of(tools)}")
    seen: Counter[str] = Counter()
    declarations = []
    for position, tool in enumerate(tools):
        if not isinstance(tool, dict):
            raise BadInput(f"tools[{position}] must be an object, not JSON {type_of(tool)}")
        name, description = tool.get("name"), tool.get("description")
        if not isinstance(name, str):
            raise BadInput(f"tools[{position}] has no name: `name` must be a string")
        key = next((key for key in _SCHEMA_KEYS if tool.get(key) is not None), None)
        own_field: Field = "parametersJsonSchema" if key in _JSON_SCHEMA_KEYS else field
        description = description if isinstance(description, str) else ""
        declarations.append(Declaration(name, description, tool.get(key), own_field, position, seen[name]))
        seen[name] += 1
    return declarations


def tools_in(document: Json) -> list[Json]:
    """The tools of a bare list, an MCP `tools/list` result, or an Anthropic, OpenAI or Gemini request."""
    if not isinstance(document, list) and _group_in(document) is None:
        raise BadInput("found no tools: expected a list of tools, or an object with `tools`")
    return _flattened(document)


def _group_in(value: Json) -> Json:
    groups = (value.get(key) for key in _GROUP_KEYS) if isinstance(value, dict) else ()
    return next((group for group in groups if isinstance(group, list | dict)), None)


def _flattened(value: Json) -> list[Json]:
    if isinstance(value, list):
        return [tool for member in value for tool in _flattened(member)]
    if (group := _group_in(value)) is not None:
        return _flattened(group)
    is_built_in = isinstance(value, dict) and value.keys().isdisjoint(("name", "description", *_SCHEMA_KEYS))
    return [] if is_built_in else [value]


def alias(declaration: Declaration) -> str:
    """An accepted name that is the same on every turn and node. Only a repeated name depends on more than the name."""
    stem = re.sub(r"[^A-Za-z0-9_.:-]", "_", declaration.name[:SAFE_NAME])
    stem = stem if NAME.fullmatch(stem) else f"_{stem}"
    digest = (fingerprint(declaration) if declaration.earlier else hash_of(declaration.name)).hex()[:10]
    return f"{stem[: SAFE_NAME - len(digest) - 1]}_{digest}"


def fingerprint(declaration: Declaration) -> bytes:
    return hash_of(declaration.name, declaration.description, jsondoc.canonical(declaration.schema))
