"""Every rule. The rewriter tries them from the top, so those that reshape a node come before those that tidy it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from toolledger.wires.gemini_rules import detect, keywords, unions
from toolledger.wires.gemini_rules.declarations import MAX_DECLARATIONS, MAX_NAME, NAME, SAFE_NAME, Declaration, alias
from toolledger.wires.gemini_rules.editing import Edit, EditableNode
from toolledger.wires.gemini_rules.node import (
    APPLICATORS,
    COMBINATORS,
    EXCLUSIVE_BOUNDS,
    MAX_NESTING,
    REFERENCES,
    Node,
    Provider,
)

Scope: TypeAlias = dict[Provider, Literal["settled", "disputed"]]
Fault: TypeAlias = list[str] | bool
"""The names at fault, which fill the `{}` of the message, or only whether the rule is broken."""

BOTH: Scope = {"gemini": "settled", "vertex": "settled"}
DISPUTED: Scope = {"gemini": "disputed", "vertex": "disputed"}
SETTLED_ON_GEMINI: Scope = {"gemini": "settled", "vertex": "disputed"}
SETTLED_ON_VERTEX: Scope = {"gemini": "disputed", "vertex": "settled"}


@dataclass(frozen=True, slots=True)
class DeclarationRule:
    """Holds whichever field carries the schema."""

    id: str
    scope: Scope
    message: str
    detect: Callable[[Declaration], Fault]
    rewrite: Callable[[Declaration], str] | None


@dataclass(frozen=True, slots=True)
class SchemaRule:
    id: str
    scope: Scope
    message: str
    detect: Callable[[Node], Fault]
    rewrite: Callable[[EditableNode], Edit | None] | None
    also_rewrites: Callable[[Node], bool] | None = None
    """Nodes that need the rewrite on either provider, though they break no rule themselves."""
    binds_json_schema: bool = False
    """Whether it holds for `parametersJsonSchema` too."""


DUPLICATE_NAME = DeclarationRule(
    "duplicate-name", BOTH, "another tool has the same name", lambda tool: tool.earlier == 1, alias
)

RULES: tuple[DeclarationRule | SchemaRule, ...] = (
    DeclarationRule(
        "name-pattern",
        BOTH,
        "a name starts with a letter or `_`, and holds only letters, digits and `_ . : -`",
        lambda tool: not NAME.fullmatch(tool.name),
        alias,
    ),
    DeclarationRule(
        "name-too-long", BOTH, f"the name is over {MAX_NAME} characters", lambda tool: len(tool.name) > MAX_NAME, alias
    ),
    DeclarationRule(
        "name-over-64",
        DISPUTED,
        f"a name over {SAFE_NAME} characters may be refused",
        lambda tool: SAFE_NAME < len(tool.name) <= MAX_NAME,
        alias,
    ),
    DUPLICATE_NAME,
    DeclarationRule(
        "too-many-declarations",
        BOTH,
        f"a request can declare {MAX_DECLARATIONS} tools at most",
        lambda tool: tool.position == MAX_DECLARATIONS,
        None,
    ),
    SchemaRule(
        "boolean-schema",
        BOTH,
        "`true` or `false` cannot stand for a schema",
        lambda node: node.depth > 0 and isinstance(node.value, bool),
        keywords.replace_boolean,
    ),
    SchemaRule(
        "malformed-value", DISPUTED, "{} has the wrong kind of value", detect.is_malformed, keywords.remove_malformed
    ),
    SchemaRule(
        "ref-keyword",
        SETTLED_ON_GEMINI,
        "{} is not supported: referenced schemas must be written out",
        lambda node: node.present(*REFERENCES),
        unions.inline_reference,
    ),
    SchemaRule(
        "oneof-allof",
        DISPUTED,
        "{} is in no published schema, and may be refused",
        lambda node: node.present(*COMBINATORS),
        unions.replace_combinator,
    ),
    SchemaRule(
        "type-array",
        BOTH,
        "`type` is a list, where one name belongs",
        lambda node: isinstance(node.schema.get("type"), list),
        unions.split_type_list,
    ),
    SchemaRule(
        "type-invalid",
        BOTH,
        "`type` is none of string, number, integer, boolean, array, object and null",
        lambda node: node.type is None and not isinstance(node.schema.get("type", []), list),
        keywords.rename_type,
    ),
    SchemaRule(
        "const-keyword", BOTH, "{} is not supported", lambda node: node.present("const"), keywords.replace_const
    ),
    SchemaRule(
        "anyof-with-siblings",
        {"vertex": "settled"},
        "`anyOf` must stand alone, but has {} beside it",
        detect.anyof_siblings,
        unions.push_siblings,
        also_rewrites=detect.shares_structure_with_branches,
    ),
    SchemaRule(
        "tuple-items",
        BOTH,
        "`items` is a list, where one schema belongs",
        lambda node: isinstance(node.schema.get("items"), list),
        unions.flatten_tuple,
    ),
    SchemaRule(
        "other-applicator",
        DISPUTED,
        "{} is in no published schema, and may be refused",
        lambda node: node.present(*APPLICATORS),
        keywords.remove_applicator,
    ),
    SchemaRule("unknown-keyword", BOTH, "no field is named {}", detect.unknown_keywords, keywords.remove_unknown),
    SchemaRule(
        "exclusive-bound",
        BOTH,
        "{} is not supported: bounds are inclusive",
        lambda node: node.present(*EXCLUSIVE_BOUNDS),
        keywords.replace_exclusive_bound,
    ),
    SchemaRule(
        "additional-properties",
        {"gemini": "settled"},
        "{} is not supported, whatever its value",
        lambda node: node.present("additionalProperties"),
        keywords.remove_additional_properties,
    ),
    SchemaRule(
        "enum-empty-list",
        DISPUTED,
        "the enum has no members",
        lambda node: node.schema.get("enum") == [],
        EditableNode.drop,
    ),
    SchemaRule(
        "enum-value-not-string",
        BOTH,
        "every member of an enum must be a string",
        lambda node: not all(isinstance(member, str) for member in node.members),
        keywords.respell_enum,
    ),
    SchemaRule(
        "enum-on-non-string",
        SETTLED_ON_GEMINI,
        "`enum` needs the type string",
        lambda node: "enum" in node.schema and node.is_not("string"),
        keywords.respell_enum,
    ),
    SchemaRule(
        "enum-empty-string",
        SETTLED_ON_GEMINI,
        "a member of an enum cannot be empty",
        lambda node: "" in node.members,
        keywords.respell_enum,
    ),
    SchemaRule(
        "object-keyword-on-non-object",
        SETTLED_ON_GEMINI,
        "{} needs the type object",
        lambda node: node.is_not("object") and node.present("properties", "required"),
        lambda node: keywords.type_or_remove(node, "object", "properties", "required"),
    ),
    SchemaRule(
        "items-on-non-array",
        BOTH,
        "`items` needs the type array",
        lambda node: "items" in node.schema and node.is_not("array"),
        lambda node: keywords.type_or_remove(node, "array", "items"),
    ),
    SchemaRule(
        "array-without-items",
        BOTH,
        "an array needs `items`",
        lambda node: node.type == "array" and "items" not in node.schema,
        keywords.add_items,
    ),
    SchemaRule(
        "required-undefined",
        SETTLED_ON_GEMINI,
        "`required` names {}, which is not among this object's properties",
        detect.undefined_required,
        keywords.settle_required,
    ),
    SchemaRule(
        "unsupported-format",
        {"gemini": "disputed"},
        "a string format other than `enum` or `date-time` may be refused",
        detect.unsupported_format,
        keywords.describe_format,
    ),
    SchemaRule("missing-type", SETTLED_ON_VERTEX, "the schema has no `type`", detect.lacks_type, keywords.infer_type),
    SchemaRule(
        "root-not-object",
        SETTLED_ON_VERTEX,
        "the parameters must have the type object",
        lambda node: node.depth == 0 and node.is_not("object"),
        keywords.make_root_an_object,
        binds_json_schema=True,
    ),
    SchemaRule(
        "empty-object-properties",
        {"gemini": "disputed"},
        "an object with no properties may be refused",
        lambda node: node.type == "object" and not node.properties,
        keywords.replace_empty_object,
    ),
    SchemaRule(
        "nesting-too-deep",
        DISPUTED,
        f"a schema nested over {MAX_NESTING} levels may be refused",
        lambda node: node.depth == MAX_NESTING and any(node.children()),
        lambda node: node.encode("it is nested too deeply"),
    ),
    # No refusal is known, and an alias would part a parameter from the descriptions that name it.
    SchemaRule(
        "parameter-name", DISPUTED, "{} is not an identifier of up to 64 characters", detect.odd_parameter_names, None
    ),
)

DECLARATION_RULES = tuple(rule for rule in RULES if isinstance(rule, DeclarationRule))
SCHEMA_RULES = tuple(rule for rule in RULES if isinstance(rule, SchemaRule))
