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


def _put_into_words(draft: EditableNode, keywords: list[str]) -> Edit:
    removed = draft.take(*keywords)
    limits = [key for key, value in removed.items() if key in _SENTENCES and (key, value) not in _SAYS_NOTHING]
    for keyword in limits:
        draft.tell(_SENTENCES[keyword].format(quoted(removed[keyword])))
    told = f"; the description now tells of {listed(limits)}" if limits else ""
    return Edit(f"{listed(removed)} removed{told}", lossy=bool(limits))


def remove_unknown(draft: EditableNode) -> Edit:
    return _put_into_words(draft, detect.unknown_keywords(draft))


def remove_applicator(draft: EditableNode) -> Edit:
    if "prefixItems" in draft.schema:
        return flatten_tuple(draft, "prefixItems")
    return _put_into_words(draft, draft.present(*APPLICATORS))


def remove_malformed(draft: EditableNode) -> Edit:
    if isinstance(draft.value, dict):
        return Edit(f"{listed(draft.take(*detect.malformed_keywords(draft)))} removed", lossy=True)
    kind = type_named(draft.value)
    draft.become({"type": kind} if kind else {})
    return Edit(f"read as {quoted(draft.value)}", lossy=kind is None)


def replace_boolean(draft: EditableNode) -> Edit:
    if not draft.value:
        return draft.drop()
    draft.become({})
    return Edit("`true` became the empty schema")


def remove_additional_properties(draft: EditableNode) -> Edit:
    others = draft.schema.pop("additionalProperties")
    if others is True or others == {}:
        return Edit("removed; it allowed anything")
    draft.tell("No other keys." if others is False else f"Takes any key, with a value that matches {quoted(others)}.")
    if others and draft.depth == 0 and not draft.properties:
        return draft.encode("its keys are free")
    return Edit("moved to the description", lossy=True)


def replace_const(draft: EditableNode) -> Edit:
    value = draft.schema.pop("const")
    draft.take("enum")
    if is_number(value):
        draft.schema.update(type=type_of(value), minimum=value, maximum=value)
        return Edit("became equal bounds")
    if isinstance(value, bool):
        draft.schema["type"] = "boolean"
        draft.tell(f"Always {quoted(value)}.")
        return Edit("moved to the description", lossy=True)
    draft.schema.update(type=type_of(value), enum=[value])
    return Edit("became an enum of one value")


def replace_exclusive_bound(draft: EditableNode) -> Edit:
    is_lower = "exclusiveMinimum" in draft.schema
    inclusive, tighter, words = ("minimum", max, "Greater") if is_lower else ("maximum", min, "Less")
    bound: Json = draft.schema.pop("exclusiveMinimum" if is_lower else "exclusiveMaximum")
    if bound is True:  # Draft 4 spells it as a flag on the inclusive bound.
        bound = draft.schema.get(inclusive, False)
    if not is_number(bound) or not -1e308 < bound < 1e308:
        return Edit("removed; it set no bound")
    if draft.type == "integer":
        bound = math.floor(bound) + 1 if is_lower else math.ceil(bound) - 1
    else:
        draft.tell(f"{words} than {bound}.")
    if inclusive in draft.schema:
        bound = tighter(bound, draft.schema[inclusive])
    draft.schema[inclusive] = bound
    return Edit(f"became `{inclusive}: {bound}`", lossy=draft.type != "integer")


def rename_type(draft: EditableNode) -> Edit:
    name = draft.schema.pop("type")
    if known := _TYPE_ALIASES.get(str(name).lower()):
        draft.schema["type"] = known
        return Edit(f"{quoted(name)} became `{known}`")
    draft.tell(f"Of the type {quoted(name)}.")
    return Edit(f"{quoted(name)} moved to the description", lossy=True)


def add_items(draft: EditableNode) -> Edit:
    draft.schema["items"] = {}
    return Edit("`items` added")


def type_or_remove(draft: EditableNode, kind: str, *keywords: str) -> Edit:
    if draft.type:
        return Edit(f"{listed(draft.take(*keywords))} removed; it says nothing about a {draft.type}")
    draft.schema["type"] = kind
    return Edit(f"typed as {kind}")


def settle_required(draft: EditableNode) -> Edit:
    undefined = detect.undefined_required(draft)
    draft.schema["required"] = [name for name in draft.schema["required"] if name in draft.properties]
    draft.tell(f"Must have the keys {quoted(undefined)}.")
    if draft.depth == 0 and not draft.properties:
        return draft.encode("none of its required keys is declared")
    return Edit(f"{listed(undefined)} moved from `required` to the description", lossy=True)


def respell_enum(draft: EditableNode) -> Edit:
    members = [member for member in draft.members if member is not None]
    if not members:
        draft.become({**draft.take("title", "description"), "type": "null"})
        return Edit("became the type null")
    if len(members) < len(draft.members):
        draft.schema.update(enum=members, nullable=True)
        return Edit("null moved from the enum to `nullable`")
    kinds = {type_of(member) for member in members}
    if draft.type == "array" and "array" not in kinds:
        draft.schema["items"] = {"allOf": [draft.take("enum"), draft.schema.get("items", {})]}
        return Edit("the enum moved to the items")
    if kinds == {"integer"} and max(members) - min(members) + 1 == len(set(members)):
        draft.take("enum")
        draft.schema.update(type="integer", minimum=min(members), maximum=max(members))
        return Edit("consecutive integers became bounds")
    if kinds == {"boolean"} and len(set(members)) == 2:
        draft.take("enum")
        draft.schema["type"] = "boolean"
        return Edit("removed; it allowed both booleans")
    return _spell_as_strings(draft, members)


def _spell_as_strings(draft: EditableNode, members: list[Json]) -> Edit:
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

    schema = {**draft.take("title", "description", "nullable"), "type": "string", "enum": list(map(spelled, members))}
    if "default" in draft.schema and draft.schema["default"] in members:
        schema["default"] = spelled(draft.schema["default"])
    draft.become(schema)
    sent = list(map(str, stand_ins.values()))
    return Edit(f"{listed(sent)} sent as strings, and converted back in each call" if sent else "typed as string")


def infer_type(draft: EditableNode) -> Edit | None:
    for kind, keywords in KEYWORDS_OF.items():
        if draft.present(*keywords):
            draft.schema["type"] = kind
            return Edit(f"typed as {kind}")
    return draft.encode("it takes any value") if draft.provider == "vertex" else None


def make_root_an_object(draft: EditableNode) -> Edit:
    if not isinstance(draft.value, dict):
        draft.become({"type": "object"})
        return Edit("replaced by an object with no properties", lossy=True)
    if draft.present("type", "anyOf", "enum", "items"):
        return draft.wrap()
    draft.schema["type"] = "object"
    return Edit("typed as object")


def replace_empty_object(draft: EditableNode) -> Edit:
    if draft.depth > 0:
        return draft.encode("it declares no properties", lossy=bool(draft.present("minProperties", "maxProperties")))
    draft.dropped = True
    return Edit("`parameters` left out, as the tool takes none")


def describe_format(draft: EditableNode) -> Edit:
    name = draft.schema.pop("format")
    draft.tell(f"Format: {name}.")
    return Edit(f"the format {quoted(name)} moved to the description", lossy=True)
