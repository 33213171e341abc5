"""Rewrites of one node's own keywords."""

import math

from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json
from toolledger.wires.gemini_rules import detect
from toolledger.wires.gemini_rules.arguments import StandIn, unmarked
from toolledger.wires.gemini_rules.editing import Edit, EditableNode, listed, quoted
from toolledger.wires.gemini_rules.node import APPLICATORS, KEYWORDS_OF, is_number, type_named, type_of
from toolledger.wires.gemini_rules.unions import flatten_tuple

_TYPE_ALIASES = {
    **dict.fromkeys(("int", "int32", "int64", "long"), "integer"),
    **dict.fromkeys(("float", "double", "decimal"), "number"),
    **dict.fromkeys(("str", "text"), "string"),
    **dict.fromkeys(("list", "tuple"), "array"),
    **dict.fromkeys(("dict", "map"), "object"),
    "bool": "boolean",
    "none": "null",
}
_SENTENCES = {
    "multipleOf": "A multiple of {}.",
    "uniqueItems": "No item may repeat.",
    "contains": "Has an item that matches {}.",
    "minContains": "At least {} such items.",
    "maxContains": "At most {} such items.",
    "additionalItems": "Further items match {}.",
    "unevaluatedItems": "Further items match {}.",
    "propertyNames": "Keys match {}.",
    "patternProperties": "Values, by the pattern of their key: {}.",
    "unevaluatedProperties": "Other keys' values match {}.",
    "dependencies": "Some keys need more: {}.",
    "dependentRequired": "Some keys need others: {}.",
    "dependentSchemas": "Some keys need more: {}.",
    "contentEncoding": "Encoded as {}.",
    "contentMediaType": "Of the media type {}.",
    "$dynamicRef": "Matches {}.",
    "not": "Does not match {}.",
    "if": "If it matches {}:",
    "then": "then it matches {};",
    "else": "otherwise it matches {}.",
}
"""How a keyword that limits values is put into words. Any other keyword is an annotation."""
_SAYS_NOTHING = (("uniqueItems", False), ("propertyNames", {"type": "string"}))


def _put_into_words(node: EditableNode, keywords: list[str]) -> Edit:
    removed = node.take(*keywords)
    limits = [key for key, value in removed.items() if key in _SENTENCES and (key, value) not in _SAYS_NOTHING]
    for keyword in limits:
        node.tell(_SENTENCES[keyword].format(quoted(removed[keyword])))
    told = f"; the description now tells of {listed(limits)}" if limits else ""
    return Edit(f"{listed(removed)} removed{told}", lossy=bool(limits))


def remove_unknown(node: EditableNode) -> Edit:
    return _put_into_words(node, detect.unknown_keywords(node))


def remove_applicator(node: EditableNode) -> Edit:
    if "prefixItems" in node.schema:
        return flatten_tuple(node, "prefixItems")
    return _put_into_words(node, node.present(*APPLICATORS))


def remove_malformed(node: EditableNode) -> Edit:
    if isinstance(node.value, dict):
        return Edit(f"{listed(node.take(*detect.malformed_keywords(node)))} removed", lossy=True)
    kind = type_named(node.value)
    node.become({"type": kind} if kind else {})
    return Edit(f"read as {quoted(node.value)}", lossy=kind is None)


def replace_boolean(node: EditableNode) -> Edit:
    if not node.value:
        return node.drop()
    node.become({})
    return Edit("`true` became the empty schema")


def remove_additional_properties(node: EditableNode) -> Edit:
    others = node.schema.pop("additionalProperties")
    if others is True or others == {}:
        return Edit("removed; it allowed anything")
    node.tell("No other keys." if others is False else f"Takes any key, with a value that matches {quoted(others)}.")
    if others and node.depth == 0 and not node.properties:
        return node.encode("its keys are free")
    return Edit("moved to the description", lossy=True)


def replace_const(node: EditableNode) -> Edit:
    value = node.schema.pop("const")
    node.take("enum")
    if is_number(value):
        node.schema.update(type=type_of(value), minimum=value, maximum=value)
        return Edit("became equal bounds")
    if isinstance(value, bool):
        node.schema["type"] = "boolean"
        node.tell(f"Always {quoted(value)}.")
        return Edit("moved to the description", lossy=True)
    node.schema.update(type=type_of(value), enum=[value])
    return Edit("became an enum of one value")


def replace_exclusive_bound(node: EditableNode) -> Edit:
    is_lower = "exclusiveMinimum" in node.schema
    inclusive, tighter, words = ("minimum", max, "Greater") if is_lower else ("maximum", min, "Less")
    bound: Json = node.schema.pop("exclusiveMinimum" if is_lower else "exclusiveMaximum")
    if bound is True:  # Draft 4 spells it as a flag on the inclusive bound.
        bound = node.schema.get(inclusive, False)
    if not is_number(bound) or not -1e308 < bound < 1e308:
        return Edit("removed; it set no bound")
    if node.type == "integer":
        bound = math.floor(bound) + 1 if is_lower else math.ceil(bound) - 1
    else:
        node.tell(f"{words} than {bound}.")
    if inclusive in node.schema:
        bound = tighter(bound, node.schema[inclusive])
    node.schema[inclusive] = bound
    return Edit(f"became `{inclusive}: {bound}`", lossy=node.type != "integer")


def rename_type(node: EditableNode) -> Edit:
    name = node.schema.pop("type")
    if known := _TYPE_ALIASES.get(str(name).lower()):
        node.schema["type"] = known
        return Edit(f"{quoted(name)} became `{known}`")
    node.tell(f"Of the type {quoted(name)}.")
    return Edit(f"{quoted(name)} moved to the description", lossy=True)


def add_items(node: EditableNode) -> Edit:
    node.schema["items"] = {}
    return Edit("`items` added")


def type_or_remove(node: EditableNode, kind: str, *keywords: str) -> Edit:
    if node.type:
        return Edit(f"{listed(node.take(*keywords))} removed; it says nothing about a {node.type}")
    node.schema["type"] = kind
    return Edit(f"typed as {kind}")


def settle_required(node: EditableNode) -> Edit:
    undefined = detect.undefined_required(node)
    node.schema["required"] = [name for name in node.schema["required"] if name in node.properties]
    node.tell(f"Must have the keys {quoted(undefined)}.")
    if node.depth == 0 and not node.properties:
        return node.encode("none of its required keys is declared")
    return Edit(f"{listed(undefined)} moved from `required` to the description", lossy=True)


def respell_enum(node: EditableNode) -> Edit:
    members = [member for member in node.members if member is not None]
    if not members:
        node.become({**node.take("title", "description"), "type": "null"})
        return Edit("became the type null")
    if len(members) < len(node.members):
        node.schema.update(enum=members, nullable=True)
        return Edit("null moved from the enum to `nullable`")
    kinds = {type_of(member) for member in members}
    if node.type == "array" and "array" not in kinds:
        node.schema["items"] = {"allOf": [node.take("enum"), node.schema.get("items", {})]}
        return Edit("the enum moved to the items")
    if kinds == {"integer"} and max(members) - min(members) + 1 == len(set(members)):
        node.take("enum")
        node.schema.update(type="integer", minimum=min(members), maximum=max(members))
        return Edit("consecutive integers became bounds")
    if kinds == {"boolean"} and len(set(members)) == 2:
        node.take("enum")
        node.schema["type"] = "boolean"
        return Edit("removed; it allowed both booleans")
    return _spell_as_strings(node, members)


def _spell_as_strings(node: EditableNode, members: list[Json]) -> Edit:
    taken = {member for member in members if isinstance(member, str)}
    stand_ins: dict[bytes, StandIn] = {}

    def spelled(member: Json) -> str:
        if isinstance(member, str) and member:
            return member
        spelling = jsondoc.canonical(unmarked(member))
        if spelling not in stand_ins:
            text = "(empty)" if member == "" else spelling.decode()
            while text in taken:
                text += "_"
            taken.add(text)
            stand_ins[spelling] = StandIn(text)
            stand_ins[spelling].original = member
        return stand_ins[spelling]

    schema = {**node.take("title", "description", "nullable"), "type": "string", "enum": list(map(spelled, members))}
    if "default" in node.schema and node.schema["default"] in members:
        schema["default"] = spelled(node.schema["default"])
    node.become(schema)
    sent = list(map(str, stand_ins.values()))
    return Edit(f"{listed(sent)} sent as strings, and converted back in each call" if sent else "typed as string")


def infer_type(node: EditableNode) -> Edit | None:
    for kind, keywords in KEYWORDS_OF.items():
        if node.present(*keywords):
            node.schema["type"] = kind
            return Edit(f"typed as {kind}")
    return node.encode("it takes any value") if node.provider == "vertex" else None


def make_root_an_object(node: EditableNode) -> Edit:
    if not isinstance(node.value, dict):
        node.become({"type": "object"})
        return Edit("replaced by an object with no properties", lossy=True)
    if node.present("type", "anyOf", "enum", "items"):
        return node.wrap()
    node.schema["type"] = "object"
    return Edit("typed as object")


def replace_empty_object(node: EditableNode) -> Edit:
    if node.depth > 0:
        return node.encode("it declares no properties", lossy=bool(node.present("minProperties", "maxProperties")))
    node.dropped = True
    return Edit("`parameters` left out, as the tool takes none")


def describe_format(node: EditableNode) -> Edit:
    name = node.schema.pop("format")
    node.tell(f"Format: {name}.")
    return Edit(f"the format {quoted(name)} moved to the description", lossy=True)
