"""The detections that need more than a line. Each returns what is at fault, or nothing."""

import re

from toolledger.common.jsondoc import Json
from toolledger.wires.gemini_rules.node import (
    APPLICATORS,
    COMBINATORS,
    COUNTS,
    EXCLUSIVE_BOUNDS,
    FIELDS,
    NUMBERS,
    REFERENCES,
    VERTEX_FIELDS,
    Node,
    is_number,
)

_KNOWN = FIELDS | {"additionalProperties", "const", *REFERENCES, *COMBINATORS, *APPLICATORS, *EXCLUSIVE_BOUNDS}
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_KINDS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("format", "title", "description", "pattern"), str),
    **dict.fromkeys(("enum", "prefixItems"), list),
    "nullable": bool,
    "properties": dict,
    "items": (dict, list, bool),
    "additionalProperties": (dict, bool),
}


def unknown_keywords(node: Node) -> list[str]:
    own = VERTEX_FIELDS if node.provider == "vertex" else ()
    return [keyword for keyword in node.schema if keyword not in _KNOWN and keyword not in own]


def malformed_keywords(node: Node) -> list[str]:
    return [keyword for keyword, value in node.schema.items() if not _is_well_formed(keyword, value)]


def _is_well_formed(keyword: str, value: Json) -> bool:
    if keyword in COUNTS:
        # The official SDKs write 64-bit counts as strings of digits.
        return type(value) in (*NUMBERS, str) and re.fullmatch(r"[0-9]{1,18}(\.0+)?", str(value)) is not None
    if keyword in ("minimum", "maximum"):
        return is_number(value) and -1e308 < value < 1e308
    if keyword in ("required", "propertyOrdering"):
        return isinstance(value, list) and all(isinstance(name, str) for name in value)
    if keyword in ("anyOf", *COMBINATORS):
        return isinstance(value, list) and bool(value)
    return isinstance(value, _KINDS.get(keyword, object))


def is_malformed(node: Node) -> list[str] | bool:
    return malformed_keywords(node) or (node.depth > 0 and not isinstance(node.value, dict | bool))


def undefined_required(node: Node) -> list[str]:
    required, properties = node.schema.get("required"), node.properties
    if node.type != "object" or not isinstance(required, list):
        return []
    return [name for name in required if isinstance(name, str) and name not in properties]


def anyof_siblings(node: Node) -> list[str]:
    return [keyword for keyword in node.schema if keyword != "anyOf"] if "anyOf" in node.schema else []


def shares_structure_with_branches(node: Node) -> bool:
    """Each branch is judged alone, so one that leans on its parent cannot be mended where it stands."""
    return "anyOf" in node.schema and bool(node.present("type", "properties", "required", "items", "enum"))


def lacks_type(node: Node) -> bool:
    # Whether a reference or a combinator can stand for the type is the question of their own rules.
    stands_for_type = node.present("type", "anyOf", "$ref", "ref", *COMBINATORS)
    return node.depth > 0 and isinstance(node.value, dict) and not stands_for_type


def unsupported_format(node: Node) -> bool:
    return node.type == "string" and node.schema.get("format", "enum") not in ("enum", "date-time")


def odd_parameter_names(node: Node) -> list[str]:
    return [name for name in node.properties if not _IDENTIFIER.fullmatch(name)] if node.depth == 0 else []
